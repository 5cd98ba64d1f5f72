import json
import sys

import gymnasium as gym
import pytest

import gym_bandits
from gym_bandits.agents import UCB1
from gym_bandits.cli.listing import show
from gym_bandits.core.registry import AGENTS, BANDITS, locate
from gym_bandits.errors import InputError

PACKAGE = '''
from gym_bandits import Bandit

class Last:
    """Pulls the last arm."""
    def __init__(self, n_arms, seed): self.arm = n_arms - 1
    def act(self, obs): return self.arm
    def observe(self, arm, reward): pass

class Shelf:
    Inner = Last

class Sure(Bandit):
    """Pays its means."""
    def __init__(self, horizon=None): super().__init__([0.75, 0.25], horizon=horizon)
    def reward(self, arm): return self.means[arm]
'''
POINTS = """
[gym_bandits.agents]
last = lab_plugin:Last
nested = lab_plugin : Shelf.Inner [extra]
crashes = lab_crashes:Agent
exits = lab_exits:Agent
absent = lab_absent:Agent
ucb1 = lab_plugin:Last
contested = lab_plugin:Last
[gym_bandits.envs]
Lab-Sure-v0 = lab_plugin:Sure
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working folder; whatever is imported from it is forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    for name in [name for name in sys.modules if name.startswith("lab_")]:
        del sys.modules[name]


@pytest.fixture
def installed(folder, monkeypatch):
    rival = "[gym_bandits.agents]\ncontested = rival:Agent\n"
    for name, points in {"lab": POINTS, "rival": rival}.items():
        (info := folder / f"{name}-1.0.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(points)
    (folder / "lab_plugin.py").write_text(PACKAGE)
    (folder / "lab_crashes.py").write_text("\n1 / 0\n")
    (folder / "lab_exits.py").write_text("raise SystemExit(2)\n")
    monkeypatch.syspath_prepend(folder)


def test_names_are_listed_without_importing_anything(installed):
    assert {"ucb1", "last", "crashes"} <= set(AGENTS.names())
    assert "Lab-Sure-v0" in BANDITS.names()
    assert "lab_plugin" not in sys.modules


def test_published_agents_and_environments_work_by_name(installed):
    results = gym_bandits.benchmark(
        "Lab-Sure-v0", ["last", "nested"], horizon=10, runs=2, workers=1, progress=False
    )
    assert results.summary()["regret"].to_list() == [5.0, 5.0]


def test_a_published_environment_can_be_registered_with_gymnasium(installed, monkeypatch):
    monkeypatch.setitem(gym.registry, "Lab-Sure-v0", None)  # so that it is removed afterwards
    del gym.registry["Lab-Sure-v0"]
    gym_bandits.register("Lab-Sure-v0")
    env = gym.make("Lab-Sure-v0")
    env.reset(seed=0)
    assert env.step(1)[1] == 0.25


def test_broken_plugins_are_listed_with_their_reasons(installed, capsys):
    show(format="json")
    about = {row["name"]: row["about"] for row in json.loads(capsys.readouterr().out)}
    assert (about["last"], about["Lab-Sure-v0"]) == ("Pulls the last arm.", "Pays its means.")
    assert "ZeroDivisionError" in about["crashes"]
    assert "lab_crashes.py, line 2" in about["crashes"]
    assert "SystemExit" in about["exits"]
    assert "No module named 'lab_absent'" in about["absent"]


def test_a_name_never_silently_changes_its_meaning(installed):
    assert AGENTS.find("ucb1") is UCB1
    with pytest.raises(InputError, match="lab_plugin:Last or rival:Agent"):
        AGENTS.find("contested")


def test_a_module_in_the_working_folder_is_found(folder):
    (folder / "lab_local.py").write_text(PACKAGE)
    assert AGENTS.find("lab_local:Last").__doc__ == "Pulls the last arm."


def test_a_file_is_loaded_once_and_again_when_edited(folder):
    (folder / "sub").mkdir()
    (folder / "sub" / "lab_at_offset.py").write_text("SIZE = 1")
    file = folder / "sub" / "mine.py"
    file.write_text("from lab_at_offset import SIZE\nclass A: size = SIZE + 1")
    first = locate("sub/mine.py:A")
    assert locate(f"{file}:A") is first
    file.write_text("from lab_at_offset import SIZE\nclass A: size = SIZE + 2")
    assert (first.size, locate("sub/mine.py:A").size) == (2, 3)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("ucb", "Did you mean 'ucb1'"),
        ("mine.py", "mine.py:MyClass"),
        ("mine.py:Lost", "Did you mean 'Last'"),
        ("gone.py:Last", "FileNotFoundError"),
        ("bad.py:Last", r"SyntaxError.*bad\.py, line 2"),
        (":Last", "Cannot load"),
    ],
)
def test_bad_names_get_advice(folder, name, advice):
    (folder / "mine.py").write_text(PACKAGE)
    (folder / "bad.py").write_text("\nclass Last(:\n")
    with pytest.raises(InputError, match=advice):
        AGENTS.find(name)
