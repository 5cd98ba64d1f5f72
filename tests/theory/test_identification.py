from math import inf, log, sqrt

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import kl_div, rel_entr

from gym_bandits import theory
from gym_bandits.maths.allocation import solve_weights
from gym_bandits.maths.exponential_families import Bernoulli, family_named

KL = {
    "bernoulli": lambda p, q: rel_entr(p, q) + rel_entr(1 - p, 1 - q),
    "gaussian": lambda p, q: (p - q) ** 2 / 2,
    "poisson": kl_div,
    "exponential": lambda p, q: p / q - 1 - np.log(p / q),
}


def evidence(family, means, weights):
    """Against each rival, per pull; the best arm comes first."""
    means, kl = np.asarray(means, float), KL[family]
    pooled = (weights[0] * means[0] + weights[1:] * means[1:]) / (weights[0] + weights[1:])
    return weights[0] * kl(means[0], pooled) + weights[1:] * kl(means[1:], pooled)


def test_garivier_and_kaufmanns_weights():
    weights = theory.optimal_weights([0.5, 0.45, 0.43, 0.4])
    assert weights == pytest.approx([0.417, 0.390, 0.136, 0.057], abs=5e-4)


@pytest.mark.parametrize("n_arms", [2, 3, 1000])
def test_equal_gaussian_rivals_have_a_closed_form(n_arms):
    means, root = [0.0] * (n_arms - 1) + [0.5], sqrt(n_arms - 1)
    time = theory.characteristic_time(means, "gaussian", std=3)
    assert time == pytest.approx(2 * 9 * (1 + root) ** 2 / 0.25)
    assert theory.optimal_weights(means, "gaussian", 3)[-1] == pytest.approx(1 / (1 + root))


@pytest.mark.parametrize(
    ("family", "means"),
    [
        ("bernoulli", [0.5, 0.45, 0.43, 0.4]),
        ("bernoulli", [0.3, 0.21, 0.2, 0.19, 0.18]),
        ("bernoulli", [1, 0.7, 0]),
        ("bernoulli", [0.1, 0, 0]),
        ("gaussian", [1, 0.5, -0.2, -2]),
        ("poisson", [5, 3, 0]),
        ("exponential", [5, 3, 0.5]),
    ],
)
def test_agrees_with_a_general_optimiser(family, means):
    uniform = np.full(len(means), 1 / len(means))
    unit = evidence(family, means, uniform).min()
    found = minimize(
        lambda z: -z[-1],
        np.append(uniform, 1),
        method="SLSQP",
        bounds=[(1e-6, None)] * (len(means) + 1),
        constraints=[
            {"type": "eq", "fun": lambda z: z[:-1].sum() - 1},
            {"type": "ineq", "fun": lambda z: evidence(family, means, z[:-1]) / unit - z[-1]},
        ],
        tol=1e-11,
    )
    assert theory.characteristic_time(means, family) == pytest.approx(-1 / (found.fun * unit))
    assert theory.optimal_weights(means, family) == pytest.approx(found.x[:-1], abs=1e-4)


def test_ties_extremes_and_batches():
    instances = [[0.5, 0.2, 0.5], [0, 0, 0], [1, 1, 0], [0.1 + 0.2, 0.3, 0]]
    assert theory.characteristic_time(instances).tolist() == [inf] * 4
    expected = [[0.5, 0, 0.5], [1 / 3] * 3, [0.5, 0.5, 0], [0.5, 0.5, 0]]
    assert theory.optimal_weights(instances).tolist() == expected
    assert theory.characteristic_time([0, 1]) == pytest.approx(1 / log(2))
    assert theory.characteristic_time([0.4]) == 0
    assert theory.optimal_weights([0.5, 0.5 + 1e-9, 0]) == pytest.approx([0.5, 0.5, 0], abs=1e-5)


def test_lower_bound():
    bounds = theory.identification_lower_bound([1, 0], [0.1, 1e-30], "gaussian")
    assert bounds == pytest.approx([8 * 0.8 * log(9), 8 * 30 * log(10)])


@pytest.mark.parametrize("family", KL)
@settings(derandomize=True, deadline=None)
@given(
    rivals=st.lists(st.integers(0, 999), min_size=1, max_size=8),
    lead=st.integers(1, 1000),
    guess=st.lists(st.floats(0, 1), min_size=9, max_size=9),
)
def test_any_first_guess_reaches_the_optimum(family, rivals, lead, guess):
    means = np.array([min(1000, max(rivals) + lead), *rivals]) / 1000
    means += 1e-4 * (family == "exponential")
    weights = np.array(guess[: len(means)])
    time = solve_weights(family_named(family, 1.0), means, weights)
    assert evidence(family, means, weights) * time == pytest.approx(1)
    assert weights == pytest.approx(theory.optimal_weights(means, family), rel=1e-5)


def test_a_warm_start_needs_few_divergences():
    calls = []

    class Counting:
        variance = staticmethod(Bernoulli().variance)

        def divergence(self, p, q):
            calls.append(p)
            return Bernoulli().divergence(p, q)

    means = np.array([0.5, 0.45, 0.43, 0.4])
    solve_weights(Counting(), means + np.array([0, 5e-4, 0, 0]), theory.optimal_weights(means))
    assert len(calls) <= 60
