"""Our classes start as Python and change to machine code. No result may show when they did."""

import ast
import contextlib
import copy
import itertools
import os
import pickle
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import gym_bandits
from gym_bandits import InputError, agents, envs
from gym_bandits.jit import warm_up
from gym_bandits.jit.compiling import is_compiled
from gym_bandits.jit.layout import PACKED_REF, layout_of
from gym_bandits.jit.trial import first_difference

pytestmark = pytest.mark.skipif(not warm_up._numpy_rounds_alike(), reason="nothing warms up here")
COMPILED = [name for name in agents.CATALOGUE if name not in ("ppo", "a2c", "dqn", "neural-linear")]
ENV = "Bandit-Bernoulli-v0"
PLAIN = [
    (ENV, {"means": [0.4, 0.6], "horizon": 60}),
    (ENV, {"means": [0.0, 1.0, 1.0], "horizon": 60}),
    (ENV, {"n_arms": 5, "horizon": 400}),
    ("Bandit-Beta-v0", {"n_arms": 20, "horizon": 100}),
    ("Bandit-Gaussian-v0", {"n_arms": 5, "horizon": 100}),
]
WITH_CONTEXTS = [
    ("Bandit-Contextual-v0", {"n_arms": 5, "link": "logistic", "horizon": 40}),
    ("Bandit-Linear-v0", {"n_arms": 20, "horizon": 40}),
    ("Bandit-Experts-v0", {"n_arms": 5, "horizon": 40}),
]
DATA = pl.DataFrame({"arm": list("aabbcc"), "won": [1, 4, 2, 0, 5, 3], "tried": [9] * 6})
ARGUMENTS = {
    "Bandit-Counts-v0": {"path": DATA[::2], "successes": "won", "trials": "tried"},
    "Bandit-Logged-v0": {"path": DATA, "arm": "arm", "reward": "won"},
    "Bandit-Classification-v0": {"path": DATA, "label": "arm", "replace": True},
}


@pytest.fixture
def python_for(monkeypatch):
    """Replaces the clock: everything runs as Python until the allowance is asked so often."""

    def allow(times):
        asked = itertools.count()
        monkeypatch.setenv("GYM_BANDITS_COMPILE", "0")
        monkeypatch.setattr(warm_up.Allowance, "spend", lambda self, _: next(asked) < times)

    return allow


def own_loop(name, env_id, arguments):
    env = gym.make(env_id, **arguments)
    agent, (obs, _), seen = gym_bandits.make_agent(name, env, seed=1), env.reset(seed=2), []
    for _ in range(arguments["horizon"]):
        arm = agent.act(obs)
        obs, reward, *_ = env.step(arm)
        agent.observe(arm, reward)
        seen.append((arm, reward, obs.tobytes()))
    return (seen, env.unwrapped.regret), agent, env.unwrapped.bandit


def assert_alike(python_for, *game):
    python_for(0)
    expected, *objects = own_loop(*game)
    layouts = [*map(layout_of, objects)]
    for calls in (np.inf, game[2]["horizon"]):  # never compiled, and from about a third of the way
        python_for(calls)
        seen, *warmed = own_loop(*game)
        assert (PACKED_REF in vars(warmed[0])) == (calls < np.inf)
        assert repr(seen) == repr(expected)
        assert [*map(layout_of, warmed)] == layouts
        assert [*map(first_difference, warmed, objects)] == [None, None]


@pytest.mark.parametrize("name", COMPILED)
def test_an_agent_has_the_same_bits_whenever_it_is_compiled(name, python_for):
    played = 0
    for problem in WITH_CONTEXTS if ".contextual." in agents.CATALOGUE[name] else PLAIN:
        with contextlib.suppress(InputError):
            gym_bandits.make_agent(name, gym.make(problem[0], **problem[1]))
            played += 1
            assert_alike(python_for, name, *problem)
    assert played


@pytest.mark.parametrize("env_id", envs.CATALOGUE)
def test_a_bandit_has_the_same_bits_whenever_it_is_compiled(env_id, python_for):
    arguments = {"horizon": 150, "shuffle": True, **ARGUMENTS.get(env_id, {})}
    assert_alike(python_for, "uniform", env_id, arguments)


@pytest.mark.parametrize(
    "settings", [{}, {"delay": 7, "batch": 20}, {"leap": True, "horizon": 5000}], ids=str
)
def test_a_small_study_is_the_same_whenever_it_is_compiled(settings, python_for):
    curves = []
    for calls in (0, 300, np.inf):
        python_for(calls)
        options = {"horizon": 500, "runs": 3, "progress": False, **settings}
        curves.append(gym_bandits.benchmark(ENV, ["ucb1", "thompson"], **options).curves())
        assert_frame_equal(curves[-1], curves[0], check_exact=True)


def test_a_small_trace_is_the_same_as_python(python_for):
    traces = []
    for calls in (0, np.inf):
        python_for(calls)
        traces.append(gym_bandits.trace(ENV, "thompson", horizon=40, runs=2))
    assert_frame_equal(*traces, check_exact=True)


def test_compiled_methods_avoid_what_python_rounds_otherwise():
    """A run shows these only now and then."""
    root = Path(gym_bandits.__file__).parent
    found = []
    for folder in (Path(agents.__file__).parent, root / "maths", root / "envs" / "models"):
        for file in folder.rglob("*.py"):
            functions = (n for n in ast.walk(ast.parse(file.read_bytes())) if hasattr(n, "returns"))
            for node in (n for f in functions if f.name != "__init__" for n in ast.walk(f)):
                match node:
                    case ast.BinOp(ast.Constant(), ast.Pow()):
                        pass
                    case ast.BinOp(_, ast.Pow(), ast.Constant(int())) | ast.Name("lgamma"):
                        found.append(f"{file.name}:{node.lineno}")
    assert not found, "Use square() and log_gamma()."


def test_while_it_warms_up_an_agent_is_guarded_and_copied_as_ever(python_for):
    python_for(np.inf)
    agent = agents.EpsilonGreedy(3, seed=0)
    agent.observe(agent.act(), 1.0)
    with pytest.raises(ValueError, match="read-only"):
        agent.means[0] = 5.0
    agent.epsilon = 1
    copies = [agent, copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))]
    assert len({tuple(each.act() for _ in range(50)) for each in copies}) == 1
    assert agent.probabilities.tolist() == [1 / 3] * 3
    assert is_compiled(agent)


@pytest.mark.parametrize("protocol", [4, 5])
@pytest.mark.parametrize("env_id", [ENV, "Bandit-Contextual-v0"])
def test_large_arrays_survive_pickling_while_it_warms_up(env_id, protocol, python_for):
    python_for(np.inf)
    env = gym.make(env_id, n_arms=300)
    agent = gym_bandits.make_agent("ucb1" if env_id == ENV else "linucb", env, seed=0)
    obs, _ = env.reset(seed=0)
    agent.observe(agent.act(obs), 1.0)
    pairs = (env, agent), pickle.loads(pickle.dumps((env, agent), protocol))
    assert len({tuple(e.step(a.act(obs))[1] for _ in range(5)) for e, a in pairs}) == 1


def test_a_users_class_is_compiled_at_once(monkeypatch):
    @gym_bandits.compiled
    class Mine(agents.UCB1):
        pass

    monkeypatch.setenv("GYM_BANDITS_COMPILE", "0")
    (agent := Mine(2)).act()
    assert PACKED_REF in vars(agent)


class InPython(agents.Uniform):
    pass


@pytest.mark.parametrize("agent", ["ucb1", InPython])
@pytest.mark.parametrize("at_once", [False, True])
def test_runs_that_warm_up_as_python_are_not_timed(agent, at_once, monkeypatch):
    monkeypatch.setenv("GYM_BANDITS_COMPILE", str(int(at_once)))
    monkeypatch.setattr(warm_up, "_spent", {})
    monkeypatch.setattr(warm_up, "SECONDS_TO_LOAD", 100.0)
    monkeypatch.setattr(warm_up, "is_compiler_loaded", lambda: False)
    results = gym_bandits.benchmark(ENV, [agent], horizon=20, runs=3, workers=1, progress=False)
    assert np.isfinite(results.records[0].columns["seconds"]).tolist() == [at_once] * 3


SMALL_JOBS = """
import sys, gymnasium as gym, gym_bandits
from gym_bandits.jit import warm_up
warm_up.SECONDS_TO_LOAD = 100.0  # however slow this machine is
env = gym.make("Bandit-Bernoulli-v0")
agent = gym_bandits.make_agent("thompson", env, seed=0)
env.reset(seed=0)
for _ in range(1000):
    arm = agent.act()
    agent.observe(arm, env.step(arm)[1])
results = gym_bandits.benchmark(env, ["ucb1", "exp3"], runs=3, progress=False)
print("numba" in sys.modules, env.unwrapped.regret, results.summary()["regret"].to_list())
"""


def test_small_jobs_never_import_numba_and_give_what_compiled_code_does():
    def printed(at_once):
        env = {**os.environ, "GYM_BANDITS_COMPILE": at_once}
        return subprocess.check_output([sys.executable, "-c", SMALL_JOBS], env=env).split(None, 1)

    (loaded, results), (loaded_too, expected) = printed("0"), printed("1")
    assert (loaded, loaded_too, results) == (b"False", b"True", expected)
