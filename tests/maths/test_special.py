import doctest
import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special as scipy

from gym_bandits.maths import special

SHAPES = [0.5, 1, 1.5, 7, 30, 1000, 20_000]
TAILS = [0.5, 0.3, 0.01, 1e-4, 1e-8, 1e-13, 1e-43]


def close(value):
    return pytest.approx(value, rel=1e-10, abs=0)


@pytest.mark.parametrize("tail", TAILS)
def test_quantiles_match_scipy(tail):
    assert special.normal_quantile(tail) == pytest.approx(-scipy.ndtri(tail), abs=1e-10)
    for a in SHAPES:
        assert special.gamma_quantile(a, tail) == close(scipy.gammainccinv(a, tail))
        assert special.inverse_gamma_quantile(a, tail) == close(1 / scipy.gammaincinv(a, tail))
        student = -scipy.stdtrit(2 * a, tail)
        assert special.student_quantile(2 * a, tail) == pytest.approx(student, 1e-10, 1e-10)
    for a, b in itertools.product(SHAPES, repeat=2):
        assert special.beta_quantile(a, b, tail) == close(scipy.betainccinv(a, b, tail))


@pytest.mark.parametrize("tail", TAILS)
@pytest.mark.parametrize("n", [1e9, 1e13])
def test_huge_shapes_match_their_expansions(n, tail):
    # SciPy's own inverses lose their digits out here.
    z = -scipy.ndtri(tail)
    centre, spread = n + (z * z - 1) / 3, z * np.sqrt(n)
    assert special.gamma_quantile(n, tail) == close(centre + spread)
    assert special.inverse_gamma_quantile(n, tail) == close(1 / (centre - spread))
    assert special.beta_quantile(n, n, tail) == close(0.5 + z / np.sqrt(8 * n))
    assert special.beta_quantile(1, n, tail) == close(-np.expm1(np.log(tail) / n))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.floats(-6, 4), st.floats(-6, 4), st.floats(-20, -0.31))
def test_any_beta_quantile_is_exceeded_as_often_as_asked(log_a, log_b, log_tail):
    a, b, tail = 10**log_a, 10**log_b, 10**log_tail
    x = special.beta_quantile(a, b, tail)
    assert scipy.betaincc(a, b, min(x * (1 + 1e-7) + 1e-200, 1)) <= tail
    assert x < 1e-200 or scipy.betaincc(a, b, x * (1 - 1e-7)) >= tail


def test_the_examples_are_true():
    assert doctest.testmod(special) == (0, 2)
