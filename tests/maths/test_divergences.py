from decimal import Decimal, localcontext
from math import inf, log

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from gym_bandits.maths.divergences import bernoulli_kl, exponential_kl, gaussian_kl, poisson_kl

TEXTBOOK = {
    bernoulli_kl: lambda p, q: p * (p / q).ln() + (1 - p) * ((1 - p) / (1 - q)).ln(),
    poisson_kl: lambda p, q: p * (p / q).ln() + q - p,
    exponential_kl: lambda p, q: p / q - 1 - (p / q).ln(),
}


def exactly(kl, p, q):
    with localcontext(prec=80):
        return float(TEXTBOOK[kl](Decimal(p), Decimal(q)))


@pytest.mark.parametrize(
    ("kl", "family", "p", "q"),
    [
        (bernoulli_kl, stats.bernoulli, 0.8, 0.3),
        (poisson_kl, stats.poisson, 2.0, 5.0),
        (exponential_kl, lambda mean: stats.expon(scale=mean), 2.0, 5.0),
        (lambda p, q: gaussian_kl(p, q, 3.0), lambda mean: stats.norm(mean, 3.0), -1.0, 5.0),
    ],
)
def test_is_the_expected_log_likelihood_ratio(kl, family, p, q):
    first, second = family(p), family(q)
    log_density = "logpdf" if hasattr(first, "logpdf") else "logpmf"
    ratio = first.expect(lambda x: getattr(first, log_density)(x) - getattr(second, log_density)(x))
    assert kl(p, q) == pytest.approx(ratio, rel=1e-7)


@pytest.mark.parametrize(
    ("kl", "p", "q", "expected"),
    [
        (bernoulli_kl, 0, 0, 0),
        (bernoulli_kl, 1, 1, 0),
        (bernoulli_kl, 0, 0.5, log(2)),
        (bernoulli_kl, 1, 0.25, log(4)),
        (bernoulli_kl, 0.5, 0, inf),
        (bernoulli_kl, 0.5, 1, inf),
        (bernoulli_kl, 0, 1, inf),
        (poisson_kl, 0, 0, 0),
        (poisson_kl, 0, 3, 3),
        (poisson_kl, 3, 0, inf),
        (exponential_kl, 0, 0, 0),
        (exponential_kl, 0, 1, inf),
        (exponential_kl, 1, 0, inf),
    ],
)
def test_ends_of_the_range(kl, p, q, expected):
    assert kl(p, q) == pytest.approx(expected)


@pytest.mark.parametrize("kl", TEXTBOOK)
@settings(derandomize=True, deadline=None)
@given(p=st.floats(1e-12, 1 - 1e-12), q=st.floats(1e-12, 1 - 1e-12))
def test_matches_eighty_digit_arithmetic(kl, p, q):
    assert kl(p, q) == pytest.approx(exactly(kl, p, q), rel=1e-9, abs=1e-18)


@pytest.mark.parametrize("kl", TEXTBOOK)
@pytest.mark.parametrize("p", [0.001, 0.5, 0.999])
def test_stays_accurate_at_a_trillion_pulls(kl, p):
    assert 1e12 * kl(p, p + 1e-7) == pytest.approx(1e12 * exactly(kl, p, p + 1e-7), rel=1e-7)
