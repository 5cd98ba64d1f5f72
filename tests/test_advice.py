"""The scripts that write the tables of docs/agents.md."""

import importlib
import re
import shutil
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import pytest
from scipy import stats

from gym_bandits import InputError, benchmark

ROOT = Path(__file__).parents[1]


@pytest.fixture
def advice(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    return importlib.import_module("advice")


@pytest.fixture
def page(tmp_path):
    return Path(shutil.copy(ROOT / "docs" / "agents.md", tmp_path))


def test_the_bounded_problems_have_the_means_that_the_page_gives(advice):
    expected = {
        "Fractions": [0.5, 0.55, 0.6],
        "Coin wins": [0.5, 0.6],
        "Constant wins": [0.5, 0.6],
        "Mixed": [0.45, 0.5, 0.55, 0.6],
        "Outlier": [1 + 899 / 2000, 2],
        "Jackpot": [2, 1 + 899 / 400],
    }
    for title, (env_id, arguments) in advice.TABLES["bounded"].problems.items():
        means = sorted(gym.make(env_id, **arguments).unwrapped.means)
        assert means == pytest.approx(expected[title], abs=1e-4)


@pytest.mark.parametrize(("shape", "order"), [(2.5, 2), (1.5, 1.4)])
def test_robust_ucb_is_told_the_true_moment(advice, shape, order):
    spec = advice.spec_for("robust-ucb", advice.pareto(shape))
    moment, epsilon = map(float, re.findall(r"=([\d.]+)", spec))
    best = stats.pareto(shape, scale=1 / stats.pareto(shape).mean())
    assert (moment, 1 + epsilon) == pytest.approx((best.expect(lambda x: x**order), order))


def test_the_page_has_each_table_with_the_scripts_agents_and_problems(advice, page):
    for name, table in advice.TABLES.items():
        text = page.read_text("utf-8").split(f"<!-- {name} -->")[1].split("<!--")[0]
        assert f"| Agent | {' | '.join(table.problems)} |" in text
        assert re.findall(r"^\| `(.+)`", text, re.MULTILINE) == table.agents


def test_it_writes_regrets_stuck_runs_refusals_and_errors(advice, page, monkeypatch):
    # Greed keeps to the first arm that pays, so it is often stuck.
    greedy, unsuitable = "epsilon-greedy(epsilon=0.0)", "ucb1(reward_range=(0, 0.5))"
    coins = advice.shuffled("Bernoulli", 100, means=[0.6, 0.5])
    sure = advice.shuffled("Bernoulli", 10, means=[1.0, 0.0])
    tables = {
        "bounded": advice.Table({"Coins": coins}, [greedy, unsuitable], runs=50),
        "budget": replace(advice.TABLES["budget"], problems={"Sure": sure}, agents=["ab-test"]),
    }
    monkeypatch.setattr(advice, "TABLES", tables)
    advice.main(seed=3, page=page)
    text = page.read_text("utf-8")
    runs = benchmark([coins], greedy, runs=50, seed=3).curves().filter(t=100)
    cell = re.search(r"0\.0\)` \| ([\d.]+) ± ([\d.]+) \((\d+)%\)", text)
    regret = runs["regret"]
    assert float(cell[1]) == pytest.approx(regret.mean(), abs=0.05)
    assert float(cell[2]) == pytest.approx(regret.std() / 50**0.5, abs=0.05)
    assert int(cell[3]) == 2 * (regret > 9.55).sum()  # 96 or more pulls that each lose 0.1
    assert f"| `{unsuitable}` | – |" in text
    assert "| `ab-test` | 0 ± 0 |" in text
    with pytest.raises(InputError, match="Did you mean 'bounded'"):
        advice.main("bonded", page=page)


def test_measuring_one_agent_leaves_the_other_rows(advice, page, monkeypatch):
    script, old = importlib.import_module("agent_table"), page.read_text("utf-8").splitlines()
    monkeypatch.setattr(script, "measured_cell", lambda name, label: label[0])
    script.main("ucb1", page=page)
    new = page.read_text("utf-8").splitlines()
    changed = [after for before, after in zip(old, new, strict=True) if before != after]
    assert changed == ["| `ucb1` | S | T | C | P | C |"]
