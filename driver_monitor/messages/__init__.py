"""The message, its publisher and its subscriber."""
