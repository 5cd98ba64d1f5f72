"""k-armed bandits for Gymnasium. Importing this package registers the environments."""

from pathlib import Path as _Path

import lazy_loader

from gym_bandits.envs.registration import register_all as _register_all

__version__ = "0.2.0"

# The source has agents/ beside this folder. An sdist, or Git on Windows, drops the link to it.
if not (_here := _Path(__file__).parent).joinpath("agents").is_dir():
    __path__.append(str(_here.parent))

# The public names are in __init__.pyi. Each is imported on first use, so importing this is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

_register_all()
