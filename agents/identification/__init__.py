"""Algorithms that look for the best arm, whatever they earn meanwhile."""
