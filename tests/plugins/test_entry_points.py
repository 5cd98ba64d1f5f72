"""A researcher's own agent, from each place where one gets written."""

import os
import runpy
import subprocess
import sys
from math import sqrt
from pathlib import Path

import numpy as np
import pytest

from gym_bandits import IndexAgent, benchmark, compiled
from gym_bandits.agents import UCB1
from gym_bandits.study.execution import backends

ROOT = Path(__file__).parents[2]
ENV = "Bandit-Bernoulli-v0(means=[0.75, 0.25])"
AGENT = """
import os, pathlib, random

def coin(rng):
    return rng.randrange(2)

class Mine:
    def __init__(self, n_arms, seed):
        self.rng = random.Random(seed)
        pathlib.Path(FOLDER, f"{os.getpid()}.pid").touch()
    def act(self, obs):
        return coin(self.rng)
    def observe(self, arm, reward):
        pass

"""


def regrets(agent, workers=1):
    results = benchmark(ENV, {"it": agent}, horizon=300, runs=6, workers=workers, progress=False)
    return results.curves()["regret"].to_numpy()


@pytest.mark.parametrize("place", ["file", "notebook"])
def test_worker_processes_get_an_agent_that_they_cannot_import(place, tmp_path, monkeypatch):
    monkeypatch.setattr(backends, "PROCESS_WORTH_SECONDS", 0)
    monkeypatch.setattr(sys, "path", list(sys.path))
    source = f"FOLDER = {str(tmp_path)!r}" + AGENT
    (tmp_path / "my_file.py").write_text(source)
    exec(source, cell := {"__name__": "__main__"})
    agent = f"{tmp_path / 'my_file.py'}:Mine" if place == "file" else cell["Mine"]
    np.testing.assert_array_equal(regrets(agent, workers=2), regrets(agent))
    assert {int(file.stem) for file in tmp_path.glob("*.pid")} - {os.getpid()}


def test_a_compiled_index_of_ones_own_pulls_as_the_built_in_does():
    @compiled
    class Mine(IndexAgent):
        grows_with = ("t", "mean", "1/count")

        def index(self, arm, log_t):
            return arm.mean + sqrt(2.0 * log_t / arm.count)

    np.testing.assert_array_equal(regrets(Mine), regrets(UCB1))


def test_the_repl_compiles_and_follows_redefinitions(tmp_path):
    typed = """
from gym_bandits import Agent, compiled
@compiled
class Mine(Agent):
    def choose(self):
        return favourite()

Mine(9).act()
def favourite(): return 3

Mine(9).act()
def favourite(): return 4

Mine(9).act()
"""
    command = [sys.executable, "-i", "-q"]
    done = subprocess.run(command, input=typed, text=True, capture_output=True, cwd=tmp_path)
    assert done.stdout.split() == ["3", "4"]
    assert "'favourite' is not defined" in done.stderr
    assert "line 4, in choose" in done.stderr


def test_the_catalogue_in_the_docs_is_current():
    facts = runpy.run_path(str(ROOT / "scripts" / "agent_table.py"))["facts"]()
    assert facts in (ROOT / "docs" / "agents.md").read_text(encoding="utf-8")
