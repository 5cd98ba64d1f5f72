import json

import numpy as np
import polars as pl
import pytest

from gym_bandits import InputError, estimate, load, replay
from gym_bandits.cli import app

COLUMNS = {"arm": "banner", "reward": "click", "propensity": "p"}


@pytest.fixture
def file(tmp_path):
    rng = np.random.default_rng(0)
    is_red, size = rng.random(4000) < 0.7, rng.random(4000)
    columns = {
        "site": ["shop", "blog"] * 2000,
        "size": size,
        "banner": np.where(is_red, "red", "[b]blue"),
        "click": rng.binomial(1, np.where(is_red, 0.2, size)),
        "p": np.where(is_red, 0.7, 0.3),
    }
    pl.DataFrame(columns).write_csv(tmp_path / "log.csv")
    return tmp_path / "log.csv"


def command(name, file, *more):
    options = [f"--{key}={value}" for key, value in COLUMNS.items()]
    return app([name, str(file), *options, *map(str, more)], result_action="return_value")


def test_estimate_prints_what_python_returns(file, capsys):
    options = "--where", "site=shop", "--format", "json", "--predictions", "red=0.2", "[b]blue=size"
    command("estimate", file, *options, "--policy", "red=0.25", "[b]blue=0.75")
    policy, model = {"red": 0.25, "[b]blue": 0.75}, {"red": 0.2, "[b]blue": "size"}
    expected = estimate(file, policy, where={"site": "shop"}, predictions=model, **COLUMNS)
    assert json.loads(capsys.readouterr().out) == expected.to_dicts()


def test_estimate_takes_a_function_from_a_file(file, capsys):
    source = "def choose(context):\n    return '[b]blue' if context[0] > 0.2 else 'red'\n"
    (script := file.with_name("policy.py")).write_text(source)
    command("estimate", file, "--policy", f"{script}:choose", "--context", "size")
    [line] = [line for line in capsys.readouterr().out.splitlines() if line.startswith("dr")]
    _, low, high = map(float, line.split()[1:4])
    assert 0.45 < low < 0.2 * 0.2 + 0.8 * 0.6 < high < 0.6


def test_estimate_says_why_it_has_no_answer(file, capsys, caplog):
    command("estimate", file, "--arms", "red", "[b]blue", "green")
    assert "never pulls the arm 'green'" in caplog.text
    assert capsys.readouterr().out.splitlines()[3].split()[:2] == ["ips", "-"]
    with pytest.raises(InputError, match="--where takes pairs"):
        command("estimate", file, "--where", "site")
    with pytest.raises(InputError, match="--where has 'site' twice"):
        command("estimate", file, "--where", "site=shop", "site=blog")


def test_replay_stores_and_plots_what_python_returns(file, tmp_path, capsys):
    out = tmp_path / "out"
    assert command("replay", file, "--agent", "Ours=thompson", "--runs", 2, "--out", out) == 0
    assert "of 4,000 rows counted" in capsys.readouterr().out
    expected = replay(file, {"Ours": "thompson"}, runs=2, **COLUMNS)
    assert load(out).curves().equals(expected.curves())
    assert list(out.glob("*.png"))
