import functools
import json
import math
import re
from pathlib import Path

import pytest

from gym_bandits import agents
from gym_bandits.cli import app
from gym_bandits.errors import InputError
from gym_bandits.reproduce import catalogue
from gym_bandits.reproduce.check import Check, quoted
from gym_bandits.reproduce.exact import exact_exp3_regret, exact_thompson_regret
from gym_bandits.reproduce.runner import Runner


@pytest.fixture
def command(capsys):
    def run(*arguments):
        status = app(["reproduce", *arguments], result_action="return_value")
        return status, capsys.readouterr().out

    return run


def test_the_quick_subset_agrees(command):
    status, output = command("--quick", "--format", "json")
    rows = json.loads(output)
    assert [row for row in rows if row["verdict"] != "agrees"] == []
    assert status == 0
    assert {row["experiment"] for row in rows} == set(catalogue.QUICK)
    assert {"source", "expected", "measured", "stderr", "runs"} <= rows[0].keys()


def scaled(cls, name, factor):
    """The agent, with one of the parameters that it is given off by a factor."""

    def build(**arguments):
        return cls(**arguments | {name: factor * arguments[name]})

    return build


@pytest.mark.parametrize(
    ("experiment", "name", "wrong"),
    [
        ("peers", "ucb1", functools.partial(agents.UCB1, c=2.1)),
        ("peers", "ucb1", functools.partial(agents.UCB1, c=1.9)),
        ("peers", "kl-ucb", functools.partial(agents.KLUCB, c=1)),
        ("thompson", "thompson", functools.partial(agents.ThompsonSampling, prior=(0.5, 0.5))),
        (
            "epsilon-greedy",
            "decaying-epsilon-greedy",
            scaled(agents.DecayingEpsilonGreedy, "c", 0.95),
        ),
    ],
)
def test_a_subtly_wrong_agent_fails(command, monkeypatch, experiment, name, wrong):
    monkeypatch.setitem(agents.CATALOGUE, name, wrong)
    status, output = command(experiment, "--quick")
    assert status == 1
    assert "DISAGREES" in output


def test_exp3_with_a_wrong_rate_keeps_its_bounds_but_fails(command, monkeypatch):
    def hasty(n_arms, seed, horizon, gamma=None):
        agent = agents.EXP3(n_arms, gamma, seed=seed, horizon=horizon)
        agent.weights.set_rate(1.1 * agent.gamma / n_arms)
        return agent

    monkeypatch.setitem(agents.CATALOGUE, "exp3", hasty)
    status, output = command("exp3", "--quick", "--format", "json")
    (failed,) = (row for row in json.loads(output) if row["verdict"] != "agrees")
    assert (status, failed["relation"]) == (1, "=")


def test_an_explained_value_is_shown_with_its_finding(command, monkeypatch):
    def experiment(runner):
        """A rough value."""
        yield Check("regret", quoted("independent", "8", finding="It came from three runs."), 4.0)

    monkeypatch.setitem(catalogue.EXPERIMENTS, "rough", experiment)
    status, output = command("rough")
    assert status == 0
    assert "Not reproduced: It came from three runs." in output


def test_the_seed_fixes_the_measurements(command):
    first, again, other = (
        command("minimax", "--quick", "--format", "json", "--seed", seed, "--workers", workers)
        for seed, workers in ["11", "12", "21"]
    )
    assert first == again != other


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["baudri"], "Did you mean 'baudry'"),
        (["--quick", "--full"], "Give one"),
        (["--workers", "0"], "workers must be"),
    ],
)
def test_bad_input(command, arguments, message):
    with pytest.raises(InputError, match=message):
        command(*arguments)


@pytest.mark.parametrize("arguments", [["--seed", "-1"], ["--seed", "2.5"], ["--workers", "1.6"]])
def test_counts_are_whole_and_not_negative(command, arguments):
    with pytest.raises(SystemExit, match="2"):
        command(*arguments)


def test_effort_sets_the_runs():
    assert [Runner(effort).runs(500, 5000) for effort in ("quick", "default", "full")] == [
        50,
        500,
        5000,
    ]


def test_exact_exp3_regret_by_hand():
    # The first pull is wrong half of the time. If it is right, that arm's weight becomes exp(γ).
    after_a_win = 0.8 / (1 + math.exp(0.2)) + 0.1
    assert exact_exp3_regret(0.2, 2) == pytest.approx(0.5 + 0.25 + 0.5 * after_a_win)


def test_exact_thompson_regret_by_hand():
    # After either first pull, the sure arm draws higher with probability 2/3.
    assert exact_thompson_regret((1, 0), 2) == pytest.approx(1 / 2 + 1 / 3)


def test_the_manual_has_a_table_for_each_experiment():
    page = (Path(__file__).parents[2] / "docs" / "reproduction.md").read_text(encoding="utf-8")
    assert re.findall(r"^### `(.+)`", page, re.MULTILINE) == list(catalogue.EXPERIMENTS)


@pytest.mark.slow
@pytest.mark.parametrize("name", catalogue.EXPERIMENTS)
def test_every_experiment(command, name):
    status, output = command(name)
    assert status == 0, output
