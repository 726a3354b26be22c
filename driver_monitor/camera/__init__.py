"""Sources of grey frames."""
