"""Divergences, posteriors and special functions."""
