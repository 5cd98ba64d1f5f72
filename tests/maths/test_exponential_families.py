import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq

from gym_bandits.maths.exponential_families import family_named


def bernoulli(p, q):
    return sum(a * math.log(a / b) for a, b in [(p, q), (1 - p, 1 - q)] if a > 0)


NAIVE = {
    "bernoulli": bernoulli,
    "gaussian": lambda p, q: (p - q) ** 2 / 18,
    "poisson": lambda p, q: q - p + (p * math.log(p / q) if p else 0),
    "exponential": lambda p, q: p / q - 1 - math.log(p / q),
}


@pytest.mark.parametrize("name", NAIVE)
@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.integers(0, 1000), st.floats(-6, 1.3))
def test_upper_inverts_the_divergence(name, thousandths, log_budget):
    mean, budget = thousandths / 1000, 10**log_budget
    found = family_named(name, 3.0).upper(mean, budget)
    top = 1 - 1e-15 if name == "bernoulli" else 1e12
    if name == "exponential" and mean == 0:
        assert found == 0
    elif mean >= top or NAIVE[name](mean, top) < budget:
        assert found == pytest.approx(1, abs=1e-12)
    else:
        root = brentq(
            lambda q: NAIVE[name](mean, q) - budget, mean + 1e-300, top, xtol=1e-15, maxiter=500
        )
        assert found == pytest.approx(root, rel=1e-9)


@pytest.mark.parametrize("name", NAIVE)
def test_no_budget_gives_the_mean(name):
    for mean in (0.0, 0.3, 0.7, 1.0):
        assert family_named(name).upper(mean, 0.0) == pytest.approx(mean, abs=1e-15)
