"""The suite `rl` is a fair contest, and its scripts agree with it."""

import runpy
from pathlib import Path

import pytest

import gym_bandits
from gym_bandits.core.specs import parse_spec
from gym_bandits.rl import presets
from gym_bandits.study.benchmark import study_of
from gym_bandits.study.entries import bandits
from gym_bandits.study.grids import grid_points
from gym_bandits.study.suites import rl

SCRIPTS = Path(__file__).parents[2] / "scripts"
SEARCHES = runpy.run_path(str(SCRIPTS / "tune_presets.py"))["SEARCHES"]
PRESETS = {"ppo": presets.PPO, "a2c": presets.A2C, "dqn": presets.DQN}
QUIET = {"workers": 1, "progress": False}


def test_every_agent_plays_every_environment():
    study = study_of(suite="rl")
    assert all(job.bandit.resample and job.bandit.shuffle for job in study.jobs.values())
    assert min(pair.runs for pair in study.jobs) >= 30
    assert len(study.jobs) == len(rl.RL.envs) * len(rl.RL.agents)
    played = {p.env: job.recipe.name for p, job in study.jobs.items() if p.agent == "ucb1/linucb"}
    assert played == dict.fromkeys(rl.WITHOUT_CONTEXTS, "ucb1") | {"Contexts": "linucb"}


def winners(specs):
    return {name: given for name, given in map(parse_spec, specs) if "stock" not in given}


def preset_settings(shape):
    return {
        name: {"ent_coef": 0} | preset.settings_for(shape, 100) for name, preset in PRESETS.items()
    }


PLAIN, CONTEXTUAL = zip(*rl.RL.by_contexts.values(), strict=True)


@pytest.mark.parametrize(
    ("search", "chosen"),
    [
        ("presets", preset_settings(None)),
        ("suite", winners([*rl.RL.rivals.split(), *PLAIN])),
        ("contexts", winners(CONTEXTUAL)),
        ("contexts", winners(CONTEXTUAL) | preset_settings((1,))),
    ],
)
def test_each_winner_lies_inside_a_grid_of_the_common_size(search, chosen):
    envs, grids, _ = SEARCHES[search]
    [horizon] = {bandit.horizon for bandit in bandits(envs, None, 1).values()}
    assert len({len(grid_points(grid)) for grid in grids.values()}) == 1
    for name, grid in grids.items():
        for parameter, values in grid.items():
            value = chosen[name][parameter]
            # No value beyond these is allowed or, for DQN's fraction, makes a difference.
            is_bound = (parameter, value) in [("ent_coef", 0), ("discount", 1)] or (
                parameter == "exploration_fraction" and value * horizon <= 100
            )
            assert value in values[1:-1] or (value in values and is_bound)


def test_committing_early_does_not_pay_throughout():
    envs = {name: rl.RL.envs[name] for name in ("Changing", "Corrupted")}
    agents = ["uniform", "explore-then-commit(pulls=10)", "ucb1"]
    scores = gym_bandits.benchmark(envs, agents, runs=200, **QUIET).scores()
    assert scores.filter(agent=agents[1])["score"].max() < 0.3
    assert scores.filter(agent="ucb1")["score"].min() > 0.5


@pytest.mark.parametrize("order", [1, -1])
def test_the_winner_is_named_whichever_side_is_listed_first(order):
    sides = runpy.run_path(str(SCRIPTS / "compare_learners.py"))["sides"]
    agents = dict([("ppo", "uniform"), ("rival", "ucb1")][::order])
    env = "Bandit-Bernoulli-v0(means=[0.9, 0.1], horizon=200)"
    (row,) = sides(gym_bandits.benchmark(env, agents, runs=20, **QUIET)).rows()
    assert (row[1], row[2], row[4]) == ("ppo", "rival", "bandit algorithm")
    assert "-" not in row[3]


def test_no_fraction_below_the_grid_would_change_dqn():
    # Its first 100 pulls are random anyway.
    agents = [f"dqn(exploration_fraction={pulls / 250})" for pulls in (100, 1)]
    env = "Bandit-Contextual-v0(horizon=250)"
    first, second = gym_bandits.benchmark(env, agents, runs=1, **QUIET).summary()["regret"]
    assert first == second
