"""k-armed bandits for Gymnasium. Importing this package registers the environments."""

import lazy_loader

from gym_bandits.envs.registration import register_all as _register_all

# The public names are in __init__.pyi. Each is imported on first use, so importing this is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

_register_all()
