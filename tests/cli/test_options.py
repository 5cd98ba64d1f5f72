"""The commands' options and the study file's keys follow from `benchmark` and `identify`."""

import re

import pytest
from cyclopts import CycloptsError
from rich.console import Console

from gym_bandits import benchmark, identify, load
from gym_bandits.cli import app
from gym_bandits.cli.options import labelled
from gym_bandits.study.settings import settings_of
from gym_bandits.study.study_file import read_study_file

SHARED = ["runs", "learner_runs", "seed", "workers"]
OWN = {
    "run": ["suite", "horizon", "checkpoints", "delay", "batch", "leap"],
    "identify": ["delta", "budget", "max_pulls", "out"],
}


@pytest.mark.parametrize(("command", "function"), [("run", benchmark), ("identify", identify)])
def test_help_describes_every_setting(command, function, capsys):
    app([command, "--help"], console=Console(width=300), result_action="return_value")
    text, settings = capsys.readouterr().out, settings_of(function, benchmark)
    assert "In Python" not in text
    for name in SHARED + OWN[command]:
        (line,) = (s for s in text.splitlines() if f" --{name.replace('_', '-')} " in s[:30])
        assert settings[name].help.endswith(".")
        assert settings[name].help.replace("`", "") in line


@pytest.mark.parametrize("command", ["run", "identify", "tune", "trace", "attack", "replay"])
def test_shared_options_have_one_order_and_a_description(command, capsys):
    app([command, "--help"], console=Console(width=300), result_action="return_value")
    lines = re.findall(r"^│[ *]+--([\w-]+) +(?:[A-Z.]{3,} +)?(.)", capsys.readouterr().out, re.M)
    order = ["env", "agent", "horizon", "runs", "seed", "workers", "delay", "batch", "out", "plot"]
    order += ["scheduler", "format"]
    shared = [(name, start) for name, start in lines if name in order]
    assert len(shared) > 5
    assert shared == sorted(shared, key=lambda line: order.index(line[0]))
    assert all(start.isupper() for _, start in shared)


def test_a_path_may_start_at_home_but_may_not_be_empty(tmp_path, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    assert app.parse_args(["run", "--out=~/a"])[1].kwargs["out"] == tmp_path / "a"
    with pytest.raises(CycloptsError, match="empty"):
        app.parse_args(["run", "--out", ""], exit_on_error=False)
    with pytest.raises(CycloptsError, match="empty"):
        app.parse_args(["report", "a", ""], exit_on_error=False)


def test_a_runs_number_is_not_rounded():
    with pytest.raises(CycloptsError, match="whole number"):
        app.parse_args(
            ["trace", "--env", "E", "--agent", "A", "--run", "1", "2.5"], exit_on_error=False
        )


def test_options_reach_the_study(tmp_path):
    words = "--agent uniform --env Bandit-Bernoulli-v0 --budget 1e1 --runs 2 --seed 7 --out"
    assert app(["identify", *words.split(), str(tmp_path)], result_action="return_value") == 0
    results = load(tmp_path)
    assert (results.study["seed"], results.study["budget"], results.records[0].runs) == (7, 10, 2)


def test_a_file_takes_every_setting_but_the_workers(tmp_path):
    given = {name: "x" if name in ("suite", "out") else 1 for name in settings_of(benchmark)}
    del given["workers"]
    (path := tmp_path / "study.toml").write_text(
        "".join(f"{k} = {v!r}\n" for k, v in given.items())
    )
    assert read_study_file(path) == given | {"envs": None, "agents": None}


@pytest.mark.parametrize(
    ("label", "spec"),
    [
        (None, "ucb1"),
        (None, "ucb1(c=1)"),
        (None, "X(path='a).csv', b=1)"),
        (None, "lr=0.1/mine.py:Mine"),
        (None, "Ours=ucb1(c=oops)"),  # left whole, for the error to quote
        ("Ours", "mine.py:Mine(c=1)"),
        ("K = 10", "Bandit-Bernoulli-v0(n_arms=10)"),
        ("UCB (c=1)", "ucb1(c=1)"),
        (r"$\epsilon=0.1$", "epsilon-greedy"),
        ("Ours", "lr=0.1/mine.py:Mine"),
    ],
)
def test_a_label_comes_before_an_equals_sign(label, spec, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lr=0.1").mkdir()
    (tmp_path / "lr=0.1/mine.py").touch()
    assert labelled([f"{label}={spec}" if label else spec]) == [{label: spec} if label else spec]


@pytest.mark.parametrize("words", ["run --horizon 5 --math", "identify --budget 5"])
def test_labels_reach_the_study(words, tmp_path):
    words += " --env Coins=Bandit-Bernoulli-v0 --agent $U$=uniform ucb1 --runs 2 --out"
    assert app([*words.split(), str(tmp_path)], result_action="return_value") == 0
    assert (load(tmp_path).envs, load(tmp_path).agents) == (["Coins"], ["$U$", "ucb1"])
    app(["report", str(tmp_path), "--math"], result_action="return_value")
    assert "& $U$ &" in (tmp_path / "tables/summary.tex").read_text("utf-8")
