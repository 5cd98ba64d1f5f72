"""Bandit theory as pure, vectorised functions.

Outside a theorem's conditions, a function raises `InputError` and says which one fails.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
