"""Scripts that make the shipped models' training data, and the demo clip."""
