"""The version, the declared dependencies, the sdist, and checkouts that have no links."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import gym_bandits

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
FOLDERS = ["agents", "gym_bandits", "docs", "scripts", "tests", ".ci"]
FILES = [".gitignore", "CHANGELOG.md", "CITATION.cff", "LICENSE", "MANIFEST.in", "README.md"]
FILES += ["mkdocs.yml", "pyproject.toml"]


def python(code, folder):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=env, text=True)


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in files if "__pycache__" not in path.parts}


@pytest.fixture
def checkout(tmp_path):
    """A copy as Git makes one where it may not link: the link is a file that names its target."""

    def ignored(folder, _):
        return ["__pycache__", *["agents"] * (Path(folder) == ROOT / "gym_bandits")]

    for name in FOLDERS:
        shutil.copytree(ROOT / name, tmp_path / "checkout" / name, ignore=ignored)
    for name in FILES:
        shutil.copy(ROOT / name, tmp_path / "checkout")
    (tmp_path / "checkout" / "gym_bandits" / "agents").write_text("../agents")
    return tmp_path / "checkout"


def assert_has_its_own_agents(folder):
    code = "import gym_bandits, inspect; print(inspect.getfile(gym_bandits.agents.UCB1))"
    assert Path(python(code, folder).strip()).samefile(folder / "agents/stochastic/ucb1.py")


def test_python_started_in_a_checkout_without_links_finds_the_agents(checkout):
    assert_has_its_own_agents(checkout)


def test_the_sdist_holds_the_whole_project(checkout, tmp_path):
    pytest.importorskip("setuptools", minversion="77")
    wanted = files_in(checkout) - {Path("gym_bandits/agents")}
    python("from setuptools import build_meta; build_meta.build_sdist('..')", checkout)
    name = f"gymnasium_bandits-{gym_bandits.__version__}"
    with tarfile.open(tmp_path / f"{name}.tar.gz") as sdist:
        sdist.extraction_filter = getattr(tarfile, "data_filter", None)
        sdist.extractall(tmp_path)
    assert not wanted - files_in(tmp_path / name)
    assert_has_its_own_agents(tmp_path / name)


def test_the_version_is_the_same_everywhere(tmp_path):
    version = gym_bandits.__version__
    code = "import sys, gym_bandits.cli; sys.argv[1:] = ['--version']; gym_bandits.cli.main()"
    assert python(code, ROOT).strip() == version
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
    assert re.findall(r"\n## (\d.*)", (ROOT / "CHANGELOG.md").read_text("utf-8"))[0] == version


def test_every_package_that_we_import_is_declared():
    def plain(requirement):
        return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")

    imported = set()
    for file in [*ROOT.glob("gym_bandits/**/*.py"), *ROOT.glob("agents/**/*.py")]:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    optional = {"distributed", "sb3_contrib", "sklearn", "stable_baselines3", "torch"}
    needed = imported - optional - sys.stdlib_module_names - {"gym_bandits"}
    declared, providers = set(map(plain, PROJECT["dependencies"])), packages_distributions()
    assert not {name for name in needed if declared.isdisjoint(map(plain, providers[name]))}
