"""Algorithms for fixed arms that use a posterior."""
