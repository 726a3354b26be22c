"""A local web page for aiming the camera."""
