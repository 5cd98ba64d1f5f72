"""Algorithms for fixed arms that use no prior."""
