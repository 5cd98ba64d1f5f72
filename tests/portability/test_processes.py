"""Studies inside the user's processes, and on them. All start by `spawn`, as on Windows."""

import importlib
import multiprocessing
import pickle
import pkgutil
import random
from concurrent.futures import ProcessPoolExecutor

import pytest

import gym_bandits
from gym_bandits import BenchmarkError, attack, benchmark, identify, tune

ENV = "Bandit-Bernoulli-v0(means=[0.9, 0.5, 0.1])"
SPAWN = multiprocessing.get_context("spawn")
IN_A_POOL = """
import gym_bandits
from gym_bandits.study.execution import backends

class Fixed:
    def __init__(self, n_arms, seed, arm=1):
        self.arm = arm
    def act(self, obs):
        return self.arm
    def observe(self, arm, reward):
        pass

def study(env):
    backends.PROCESS_WORTH_SECONDS = -1  # every study counts as long
    agents = {"good": Fixed, "bad": (Fixed, {"arm": 99})}
    gym_bandits.benchmark(env, agents, horizon=10, runs=4, workers=2)
"""


class Sticky:
    def __init__(self, n_arms, seed, stay=0.5):
        self.rng, self.n_arms, self.stay, self.arm = random.Random(seed), n_arms, stay, 0

    def act(self, obs):
        return self.arm

    def observe(self, arm, reward):
        if not reward and self.rng.random() > self.stay:
            self.arm = self.rng.randrange(self.n_arms)


def our_errors():
    for module in pkgutil.walk_packages(gym_bandits.__path__, "gym_bandits."):
        if not module.name.startswith("gym_bandits.rl.") and "__main__" not in module.name:
            importlib.import_module(module.name)
    errors = [BaseException]
    for error in errors:
        errors += error.__subclasses__()
    return {error for error in errors if error.__module__.startswith("gym_bandits.")}


def test_every_error_of_ours_pickles():
    arguments = {"BenchmarkError": ("why", "results"), "CheckError": ("who", {"check": "why"})}
    assert arguments.keys() < {kind.__name__ for kind in our_errors()}
    for kind in our_errors():
        error = kind(*arguments.get(kind.__name__, ["why"]))
        error.add_note("a note")
        copy = pickle.loads(pickle.dumps(error))
        assert (type(copy), str(copy), vars(copy)) == (kind, str(error), vars(error))


def test_a_long_study_runs_inside_a_pool_and_its_failure_comes_back(tmp_path, monkeypatch):
    (tmp_path / "in_a_pool.py").write_text(IN_A_POOL)
    monkeypatch.syspath_prepend(tmp_path)
    study = importlib.import_module("in_a_pool").study
    with SPAWN.Pool(1) as pool, pytest.raises(BenchmarkError, match=r"^bad failed") as caught:
        pool.apply_async(study, [ENV]).get(timeout=300)
    assert caught.value.results.summary()["regret"].to_list() == [pytest.approx(4)]


class Counting(ProcessPoolExecutor):
    runs = 0

    def submit(self, function, job, runs, *rest):
        self.runs += len(runs)
        return super().submit(function, job, runs, *rest)


@pytest.fixture(scope="module")
def executor():
    with Counting(1, SPAWN) as executor:
        yield executor


def tuned(**where):
    found = tune(ENV, Sticky, grid={"stay": [0.1, 0.5, 0.9]}, horizon=30, runs=4, **where)
    return found.trials.rows(), found.held_out.curves().rows()


def attacked(**where):
    found = attack(Sticky, horizon=20, fixed_arms=True, trials=0, runs=4, **where)
    return found.env, found.regret


STUDIES = {
    "benchmark": lambda **where: benchmark(ENV, ["ucb1", Sticky], runs=4, **where).curves().rows(),
    "identify": lambda **where: identify(ENV, Sticky, budget=9, runs=4, **where).outcomes().rows(),
    "tune": tuned,
    "attack": attacked,
}
# The runs of `tune`: three points, the baseline and the report. Those of `attack`: three traps,
# then two heats and the report.
RUNS = {"benchmark": 8, "identify": 4, "tune": 5 * 4, "attack": 3 * 3 + 3 * 10 + 2 * 30 + 4}


@pytest.mark.parametrize("name", STUDIES)
def test_an_executor_plays_every_run_and_changes_no_result(executor, name):
    executor.runs = 0
    assert STUDIES[name](executor=executor, workers=1) == STUDIES[name](workers=1)
    assert executor.runs == RUNS[name]
