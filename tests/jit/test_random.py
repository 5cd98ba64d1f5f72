import numpy as np
import pytest
from scipy import stats

from gym_bandits.agents.parts.coin import Coin
from gym_bandits.core.seeding import AGENT, EPISODE, clean_seed, run_seeds, stream
from gym_bandits.jit.compiling import bind, compiled, interpreted
from gym_bandits.jit.primitives import reseed
from gym_bandits.maths.samplers import binomial


@compiled
class Draws:
    def __init__(self, size):
        self.rng = stream(0, AGENT)
        self.shape = 0.5
        self.out = np.zeros((size, 8))

    def mixed(self, seed):
        reseed(self.rng, seed, EPISODE, 3)
        for row in self.out:
            row[0], row[1] = self.rng.random(), self.rng.standard_normal()
            row[2], row[3] = self.rng.integers(7), self.rng.integers(-3, 10**9)
            row[4], row[5] = self.rng.beta(2.0, 30.0), self.rng.standard_exponential()
            row[6], row[7] = self.rng.poisson(40.0), self.rng.standard_gamma(self.shape)

    def binomials(self, n, p):
        for row in self.out:
            for i in range(len(row)):
                row[i] = binomial(self.rng, n, p)


@pytest.mark.parametrize("seed", [0, 1, 2**63 - 1])
def test_the_compiled_generator_is_numpys_bit_for_bit(seed):
    ours = Draws(1001)
    numpys = interpreted(ours)
    bind(ours, "mixed", int)(seed)
    numpys.mixed(seed)
    assert isinstance(numpys.rng.bit_generator, np.random.SFC64)
    assert np.array_equal(ours.out, numpys.out)
    assert ours.rng.integers(100, size=9).tolist() == numpys.rng.integers(100, size=9).tolist()


def test_neighbouring_seeds_and_roles_start_unrelated_streams():
    first = np.array([[stream(seed, role).random() for role in (1, 2)] for seed in range(4000)])
    assert stats.kstest(first.ravel(), "uniform").pvalue > 1e-4
    for one, other in [(first[:, 0], first[:, 1]), (first[1:, 0], first[:-1, 0])]:
        assert abs(np.corrcoef(one, other)[0, 1]) < 4 / np.sqrt(len(one))


def test_run_seeds_are_distinct_and_do_not_depend_on_the_chunk():
    seeds = run_seeds(5, range(300_000))
    assert len(np.unique(seeds[:, 0])) == len(np.unique(seeds[:, 1])) == 300_000
    assert 0 <= seeds[:, 1].min() <= seeds[:, 1].max() < 2**32
    assert np.array_equal(run_seeds(5, range(70, 90)), seeds[70:90])
    assert not set(seeds[:1000].ravel()) & set(run_seeds(6, range(1000)).ravel())


def test_huge_seeds_stay_distinct():
    assert len({clean_seed(2**64 * k) for k in range(100)}) == 100


@pytest.mark.parametrize(
    ("n", "p"),
    [(1, 0.3), (19, 0.5), (20, 0.5), (100, 0.9), (400, 0.2), (10**6, 0.6), (10**12, 0.9),
     (10**12, 3e-12), (10**12, 5e-11), (10**13, 0.5)],
)  # fmt: skip
def test_binomial_matches_scipys_distribution(n, p):
    draws = Draws(100_000)
    bind(draws, "binomials", int, float)(n, p)
    law = stats.binom(n, p)
    edges = np.unique(np.floor(law.mean() + law.std() * np.linspace(-4, 4, 81)))
    edges = edges[(edges >= 0) & (edges < n)]
    seen = np.bincount(np.searchsorted(edges, draws.out.ravel()), minlength=len(edges) + 1)
    expected = draws.out.size * np.diff([0, *law.cdf(edges), 1])
    assert stats.chisquare(seen, expected).pvalue > 1e-4


@pytest.mark.parametrize(("p", "count"), [(0.0, 0), (1.0, 10**12)])
def test_binomial_of_a_sure_thing(p, count):
    assert binomial(stream(0, AGENT), 10**12, p) == count


def test_skipping_tails_leaves_each_flip_its_own_chance():
    rng, chances, trials = stream(1, AGENT), 0.5 / np.arange(1, 13), 20_000
    heads = np.zeros(len(chances))
    for _ in range(trials):
        coin, t = Coin(), 0
        while t < len(chances):
            heads[t] += coin.flip(rng, chances[t])
            t += 1 + coin.skip_tails(rng, chances[t], 3)
    errors = np.sqrt(chances * (1 - chances) / trials)
    assert np.all(np.abs(heads / trials - chances) < 4 * errors)


def test_flips_are_independent_whatever_their_chances():
    rng, chances, trials = stream(2, AGENT), np.array([0.1, 0.7, 0.0, 0.3, 1.0, 0.5]), 40_000
    coin = Coin()
    heads = np.array([[coin.flip(rng, p) for p in chances] for _ in range(trials)], float)
    both = np.outer(chances, chances)
    np.fill_diagonal(both, chances)
    errors = np.sqrt(both * (1 - both) / trials)
    assert np.all(np.abs(heads.T @ heads / trials - both) <= 4 * errors)
