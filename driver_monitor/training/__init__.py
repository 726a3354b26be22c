"""Fitting and judging the models. The daemon imports none of this."""
