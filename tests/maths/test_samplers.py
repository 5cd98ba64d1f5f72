"""Our own versions of what NumPy and `math` offer, against those."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from gym_bandits.maths.samplers import beta
from gym_bandits.maths.special import log_gamma, quick_exp, stirling_remainder

SHAPES = [0.002, 0.3, 1.0, 1.01, 2.0, 40.0, 1e6]


@pytest.mark.parametrize("a", SHAPES)
def test_beta_draws_are_numpys(a):
    ours, theirs = (np.random.default_rng(0) for _ in range(2))
    for b in SHAPES:
        drawn = [beta(ours, a, b) for _ in range(2000)]
        assert drawn == pytest.approx(theirs.beta(a, b, 2000), rel=1e-9, abs=1e-300)


def test_beta_draws_have_the_law_where_the_squeeze_is_weakest():
    rng = np.random.default_rng(0)
    drawn = [beta(rng, 1.05, 1.3) for _ in range(50_000)]
    assert stats.kstest(drawn, stats.beta(1.05, 1.3).cdf).pvalue > 1e-3


@pytest.mark.parametrize("a", [0.0, -1.0, math.nan])
def test_a_bad_shape_is_refused(a):
    with pytest.raises(ValueError, match="a > 0"):
        beta(np.random.default_rng(0), a, 2.0)


@settings(derandomize=True, max_examples=500)
@given(st.floats(max_value=700))
def test_quick_exp_is_within_two_last_digits(x):
    assert abs(quick_exp(x) - math.exp(x)) <= 2 * math.ulp(math.exp(x))


def test_quick_exp_is_as_good_in_every_step_of_its_tables():
    points = np.linspace(-700, 700, 100_003).tolist()
    assert max(abs(quick_exp(x) / math.exp(x) - 1) for x in points) < 2 * 2.0**-52
    assert quick_exp(0.0) == 1


@settings(derandomize=True, max_examples=500)
@given(st.floats(1e-300, 1e12) | st.floats(0.5, 20))
def test_log_gamma(x):
    assert log_gamma(x) == pytest.approx(math.lgamma(x), rel=1e-14, abs=2e-14)


def test_stirlings_remainder_by_hand():
    assert [*map(stirling_remainder, (0, 1, 2))] == pytest.approx([0, 1, 2 - math.log(2)], 1e-14)
