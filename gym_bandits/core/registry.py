"""Finding agents and bandits by name, ours and anyone's."""

import hashlib
import importlib
import os
import sys
import traceback
from collections.abc import Callable
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from gym_bandits.core import checks
from gym_bandits.errors import InputError


class Registry:
    """The built-in catalogue of one kind, and the entry points of the group named after it."""

    def __init__(self, kind: str, package: str) -> None:
        self.kind, self.package = kind, package

    @property
    def built_in(self) -> dict[str, Any]:
        catalogue: dict[str, Any] = importlib.import_module(self.package).CATALOGUE
        return catalogue

    def names(self) -> list[str]:
        """Entry points are read, but not loaded: a broken one harms only those who ask for it."""
        published = sorted(entry_points(group=self.package).names)
        return list(dict.fromkeys([*self.built_in, *published]))

    def find(self, name: str) -> Callable[..., Any]:
        """The class or factory behind a name, a `module:Class` or a `file.py:Class`."""
        target = name if ":" in name else self.built_in.get(name) or self._published(name)
        return locate(target) if isinstance(target, str) else target

    def _published(self, name: str) -> str:
        points = entry_points(group=self.package, name=name)
        targets = sorted({"".join(point.value.partition("[")[0].split()) for point in points})
        if len(targets) > 1:
            raise InputError(
                f"Several packages publish an {self.kind} named {name!r}. "
                f"Name the one that you mean: {' or '.join(targets)}."
            )
        if targets:
            return targets[0]
        if name.endswith(".py"):
            raise InputError(f"Name the class too, as in {name + ':MyClass'!r}.")
        raise checks.unknown(self.kind, name, self.names())


AGENTS = Registry("agent", "gym_bandits.agents")
BANDITS = Registry("environment", "gym_bandits.envs")


def locate(target: str) -> Callable[..., Any]:
    source, _, name = target.rpartition(":")
    try:
        module = _load_file(Path(source)) if source.endswith(".py") else _import(source)
        found: Any = module
        for part in name.split("."):
            found = getattr(found, part, None)
    except (Exception, SystemExit) as error:  # a script may parse arguments or exit on import
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f" ({at.filename}, line {at.lineno})" for at in frames if at.name == "<module>"]
        raise InputError(
            f"Cannot load {target!r}: {type(error).__name__}: {error}{''.join(lines[-1:])}. "
            "Check the path or the package, and that it can be imported."
        ) from error
    if not callable(found):
        classes = [key for key, value in vars(module).items() if isinstance(value, type)]
        raise checks.unknown(f"class in {source}:", name, classes)
    return found  # type: ignore[no-any-return]


def _import(name: str) -> ModuleType:
    """Also from the working folder, which a console script does not have on its path."""
    if not name.startswith("gym_bandits."):
        _reach(Path.cwd())
    return importlib.import_module(name)


def _reach(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _load_file(path: Path) -> ModuleType:
    source = path.read_bytes()
    # An edited file is a new module, so nothing of the old one is mistaken for it.
    name = "plugin_" + hashlib.sha256(os.fsencode(path.resolve()) + source).hexdigest()[:16]
    if name not in sys.modules:
        _reach(path.resolve().parent)
        _reach(Path.cwd())  # a file in a package imports its siblings by the package's name
        sys.modules[name] = module = ModuleType(name)
        module.__file__ = str(path.resolve())
        try:
            exec(compile(source, module.__file__, "exec"), vars(module))  # an import, minus .pyc
        except BaseException:
            del sys.modules[name]
            raise
        cloudpickle.register_pickle_by_value(module)  # worker processes cannot import it
    return sys.modules[name]
