import numpy as np
import pytest

from gym_bandits.report.view import Results
from gym_bandits.results.record import Missing

AWKWARD = ["<b>", "$x_1", "$x_$", "[red]", "../a", "=1+1", "_hidden", "<script>alert(1)</script>"]
GRID = {f"epsilon-greedy(epsilon={value})": value for value in (0.1, 0.001, 0.01, 0.3)}


@pytest.fixture(scope="session")
def awkward():
    return AWKWARD


@pytest.fixture(scope="session")
def results(regret_record):
    """Fifteen agents on a steady environment, and two on a changing one."""
    rng, t = np.random.default_rng(0), np.array([1, 10, 100, 1000])

    def record(env, agent, rate, drift=0, **fields):
        regret = rng.gamma(20, rate / 20, (30, 1)) * t
        curves = np.stack([regret, regret + drift * t, t - regret, t - 2 * regret])
        pulls = rng.multinomial(1000, [0.8, 0.2], 30)
        return regret_record(env, agent, t, curves, pulls, 0.01, arm_names=("<i>", "@b"), **fields)

    steady, changing = "../<b>$steady_$", "changing"
    bound = {"name": "Theorem 1", "values": [None, 50, 100, 150]}
    records = [record(steady, "ucb1", 0.01, bound=bound, lai_robbins=2.0)]
    for number, agent in enumerate([*AWKWARD, *GRID, "thompson", "uniform"], 2):
        records.append(record(steady, agent, 0.01 * number))
    records += [record(changing, "ucb1", 0.1, 0.1, bound=bound)]
    records += [record(changing, "uniform", 0.2, 0.1)]
    missing = [
        Missing(changing, "<b>", "[red]unsuitable"),
        Missing(changing, "../a", "broke", True),
    ]
    parameters = {k: {"name": "<b>", "arguments": {"$e_$": v}} for k, v in GRID.items()}
    return Results(records, missing, {"seed": 4242, "parameters": parameters})
