"""Fitting the forest."""
