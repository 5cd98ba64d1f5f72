"""Where a module comes from, and the one rule for which code is the user's own.

Own code travels to workers by value, and is hashed in full. A package is only named.
"""

import contextlib
import functools
import importlib
import importlib.util
import os
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

# These are packages however they came, even as a bare folder on PYTHONPATH.
_BUILT_ON = {
    *("gym_bandits", "gymnasium", "llvmlite", "numba", "numpy", "polars", "scipy"),
    *("sb3_contrib", "stable_baselines3", "torch"),
}
_SITES = {"site-packages", "dist-packages"}
_DISTRIBUTIONS = {"gym_bandits": "gymnasium-bandits", "stable_baselines3": "stable-baselines3"}


def module_of(value: Any) -> ModuleType | None:
    if isinstance(value, ModuleType):
        return value
    return sys.modules.get(getattr(value, "__module__", None) or "")


def is_own(module: ModuleType, authors: Iterable[Any] = ()) -> bool:
    """Whether it is the user's code: not installed, and not in another project's checkout.

    A checkout is the user's if it holds the working folder, the script, or one of `authors`: the
    classes or functions that make the agent and the bandit. An editable install is a checkout.
    """
    if is_installed(module):
        return False
    if (checkout := checkout_of(module)) is None:
        return True
    modules = filter(None, [sys.modules.get("__main__"), *map(module_of, authors)])
    places = [Path.cwd(), *(_path(each) for each in modules if not is_installed(each))]
    return any(place.resolve().is_relative_to(checkout.resolve()) for place in places if place)


def is_installed(module: ModuleType) -> bool:
    """Whether it is part of Python, or of a package that an installer put anywhere."""
    if module.__name__ == "__main__":
        return False
    path, package = _path(module), module.__name__.partition(".")[0]
    if path is None or package in _BUILT_ON or path.suffix in (".so", ".pyd"):
        return True
    return not _SITES.isdisjoint(path.parts) or _was_installed(package, _root(module, path))


def checkout_of(module: ModuleType) -> Path | None:
    """The project's folder, if the module was imported from a project's source."""
    path = _path(module)
    is_script = vars(module).get("__spec__") is None  # or named as `file.py:Class`
    if path is None or is_script or not _SITES.isdisjoint(path.parts):
        return None
    root = _root(module, path)
    return next(filter(_is_project, [root, root.parent] if root.name == "src" else [root]), None)


def _path(module: ModuleType) -> Path | None:
    folders = vars(module).get("__path__", ())
    file = vars(module).get("__file__") or next((f"{each}/__init__.py" for each in folders), None)
    return Path(file).absolute() if file else None


def _root(module: ModuleType, path: Path) -> Path:
    """The entry of `sys.path` that it came from."""
    depth = module.__name__.count(".") + (path.stem == "__init__")
    return path.parents[min(depth, len(path.parents) - 1)]


def _is_project(folder: Path) -> bool:
    return any((folder / name).is_file() for name in ("pyproject.toml", "setup.py"))


@functools.cache
def _was_installed(package: str, root: Path) -> bool:
    """Whether an installer's record in the folder claims it. A user's files may lie beside it."""
    if root == Path(os.__file__).parent:
        return True
    built = () if _is_project(root) else root.glob("*.egg-info")  # building leaves one in a project
    for folder in [*root.glob("*.dist-info"), *built]:
        read = metadata.Distribution.at(folder).read_text
        files = f"{read('RECORD') or ''}\n{read('top_level.txt') or ''}".splitlines()
        names = {file.split("/")[0].split(".")[0] for file in files}
        if package in names or folder.name.lower().startswith(f"{package.lower()}-"):
            return True
    return False


def versions_of(*packages: str) -> dict[str, str]:
    """Those that can be imported, by the names under which they are published."""
    found = {_DISTRIBUTIONS.get(package, package): _version(package) for package in packages}
    return {name: version for name, version in found.items() if version}


@functools.cache
def _version(package: str) -> str | None:
    if package != "gym_bandits":  # whose metadata may be older than a checkout's source
        with contextlib.suppress(metadata.PackageNotFoundError):
            return metadata.version(_DISTRIBUTIONS.get(package, package))
    if importlib.util.find_spec(package) is None:
        return None
    return str(getattr(importlib.import_module(package), "__version__", "unknown"))
