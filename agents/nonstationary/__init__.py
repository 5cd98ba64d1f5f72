"""Algorithms for arms that change."""
