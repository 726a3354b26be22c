"""From landmarks to the probabilities of seven emotions."""
