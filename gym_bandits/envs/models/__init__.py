"""Reward models and adversaries."""
