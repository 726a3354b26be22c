"""What is known of the driver over time."""
