"""Algorithms for rewards that an adversary chooses."""
