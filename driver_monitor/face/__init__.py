"""Finding, fitting and following the driver's face."""
