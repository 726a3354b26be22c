"""Fitting and exporting the networks. Only this folder needs torch."""
