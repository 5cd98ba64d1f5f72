"""Generic RL learners as agents, and bandit agents and environments as RL tools."""

import lazy_loader

# The tools in __init__.pyi import Stable-Baselines3, so they are loaded on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
