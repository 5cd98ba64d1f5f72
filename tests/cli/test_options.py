"""The commands' options and the study file's keys follow from `benchmark` and `identify`."""

import pytest
from rich.console import Console

from gym_bandits import benchmark, identify, load
from gym_bandits.cli import app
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
