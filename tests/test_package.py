import doctest
import importlib
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import gym_bandits

ROOT = Path(__file__).parents[1]
FOLDERS = {file.parent.relative_to(ROOT) for file in ROOT.glob("gym_bandits/**/__init__.py")} | {
    "gym_bandits" / file.parent.relative_to(ROOT) for file in ROOT.glob("agents/**/__init__.py")
}
WITH_EXAMPLES = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts)
    for folder in sorted((ROOT / "gym_bandits").iterdir())
    if folder.is_dir() and folder.name != "agents"  # the catalogue's test runs the agents'
    for file in sorted(folder.rglob("*.py"))
    if "    >>> " in file.read_text("utf-8")
]


def test_importing_loads_nothing_heavy():
    code = "import gym_bandits, sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "polars", "matplotlib", "scipy", "torch"} & set(loaded)


def test_every_public_name_exists_and_is_in_the_reference():
    reference = (ROOT / "docs" / "api.md").read_text("utf-8")
    for name in set(dir(gym_bandits)) - {"agents", "rl", "theory"}:
        assert getattr(gym_bandits, name).__name__ == name
        assert f"::: gym_bandits.{name}\n" in reference


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert set(listed) == {".".join(folder.parts) for folder in FOLDERS}


def test_no_folder_is_crowded():
    assert max(len(list((ROOT / folder).glob("*.py"))) for folder in FOLDERS) <= 16


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_docstring_examples(module):
    failed, tried = doctest.testmod(importlib.import_module(module))
    assert tried and not failed
