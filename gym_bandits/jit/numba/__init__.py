"""The only code that imports Numba."""
