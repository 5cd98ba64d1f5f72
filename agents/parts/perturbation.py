"""The arm with the largest (total + Binomial(coins, ½)) / size, exactly, from very few draws.

This is the discrete form of `thinning`. Fix a threshold that the winner nearly always reaches.
*Hot* arms are drawn in every round. A *cold* arm is drawn only when a Poisson clock says that it
reaches the threshold, or in the rare round where no arm does. The threshold affects only the speed.
"""

from math import ceil, exp, inf, log, log1p, sqrt

import numpy as np

from gym_bandits.agents.parts.thinning import HOT_MASS, ThresholdSampler
from gym_bandits.core.checks import Floats
from gym_bandits.jit.compiling import compiled
from gym_bandits.maths.divergences import bernoulli_kl
from gym_bandits.maths.samplers import binomial
from gym_bandits.maths.selection import keep_best
from gym_bandits.maths.special import log_gamma, log_peak_mass
from gym_bandits.maths.winning import NEGLIGIBLE, share_ties

MOVE_EVERY = 100  # draws per arm
MISS_COST = 20  # likewise: a few misses mean that the threshold is too high


@compiled
class PerturbedMeans(ThresholdSampler):
    def __init__(self, n_arms: int) -> None:
        super().__init__(n_arms, clock=0.0)
        self.totals = np.zeros(n_arms)
        self.coins = np.zeros(n_arms, np.int64)
        self.sizes = np.ones(n_arms)
        # The heads that take a cold arm to the threshold; its chance of so many, and of no fewer.
        self.needed = np.zeros(n_arms, np.int64)
        self.edge = np.zeros(n_arms)
        self.tail = np.zeros(n_arms)
        # The round under way.
        self.winner, self.top, self.tied = 0, -inf, 0

    def set(self, arm: int, total: float, coins: int, size: float) -> None:
        self.totals[arm], self.coins[arm], self.sizes[arm] = total, coins, size
        if not self.is_hot[arm]:
            self.proposals.set(arm, self.classify(arm))

    def value(self, arm: int, heads: int) -> float:
        return float((self.totals[arm] + heads) / self.sizes[arm])

    def best(self, rng: np.random.Generator) -> int:
        if self.work > MOVE_EVERY * len(self.hot):
            self.move_threshold(rng)
        self.round += 1
        self.top = -inf
        self.work += self.n_hot + 1
        for place in range(self.n_hot):
            arm = int(self.hot[place])
            self.compare(arm, binomial(rng, self.coins[arm], 0.5), rng)
        self.clock -= self.proposals.total
        while self.clock < 0:
            self.clock += rng.standard_exponential()
            self.work += 1
            arm = self.proposals.draw(rng)
            if self.proposed_in[arm] != self.round:
                self.proposed_in[arm] = self.round
                self.compare(arm, self.heads_in_tail(arm, rng), rng)
        if self.top < self.threshold:
            self.compare_cold(rng)
        self.lowest_winner = min(self.lowest_winner, self.top)
        return self.winner

    def compare(self, arm: int, heads: int, rng: np.random.Generator) -> None:
        best = self.winner, self.top, self.tied
        self.winner, self.top, self.tied = keep_best(rng, best, int(arm), self.value(arm, heads), 1)

    def heads_in_tail(self, arm: int, rng: np.random.Generator) -> int:
        heads, chance, coins = int(self.needed[arm]), self.edge[arm], self.coins[arm]
        point = rng.random() * self.tail[arm]
        while point >= chance > 0 and heads < coins:
            point -= chance
            chance *= (coins - heads) / (heads + 1)
            heads += 1
        return heads

    def compare_cold(self, rng: np.random.Generator) -> None:
        """Finish a round in which every arm is known to be under the threshold."""
        self.work += MISS_COST * len(self.hot)
        for arm in range(len(self.hot)):
            if not self.is_hot[arm]:
                heads = self.needed[arm]
                while heads >= self.needed[arm]:
                    heads = binomial(rng, self.coins[arm], 0.5)
                self.compare(arm, heads, rng)

    def classify(self, arm: int) -> float:
        """Return the rate of proposals of an arm that was cold, or else list it as hot."""
        coins = self.coins[arm]
        heads = ceil(self.threshold * self.sizes[arm] - self.totals[arm]) - 1
        while self.value(arm, heads) < self.threshold:
            heads += 1
        self.needed[arm], tail = heads, 0.0 if 2 * heads > coins else 1.0
        if coins < 2 * heads <= 2 * coins:
            ways = log_gamma(coins + 1) - log_gamma(heads + 1) - log_gamma(coins - heads + 1)
            self.edge[arm] = chance = exp(ways - coins * log(2))
            while chance > 1e-16 * tail:
                tail += chance
                chance *= (coins - heads) / (heads + 1)
                heads += 1
        self.tail[arm] = tail
        # The margin keeps lgamma's last bit from deciding a tail of exactly HOT_MASS.
        self.is_hot[arm] = tail > 1.001 * HOT_MASS
        if not self.is_hot[arm]:
            return -log1p(-tail)
        self.hot[self.n_hot] = arm
        self.n_hot += 1
        return 0.0

    def move_threshold(self, rng: np.random.Generator) -> None:
        self.threshold, self.lowest_winner = self.lowest_winner, inf
        self.work = self.n_hot = 0
        self.clock = rng.standard_exponential()
        for arm in range(len(self.hot)):
            self.proposals.weights[arm] = self.classify(arm)
        self.proposals.add_up()

    def win_chances(self) -> Floats:
        """Each arm's chance of being `best`: a sum over the winning values, from the top down."""
        size = len(self.coins)
        heads, wins = np.empty(size, np.int64), np.zeros(size)
        # Each arm's chance of so many heads and of no more, and the ratio if that is the value.
        mass, at_most, reaches = np.empty(size), np.ones(size), np.empty(size)
        for arm in range(size):
            coins = float(self.coins[arm])
            heads[arm] = min(self.coins[arm], ceil(coins / 2 + 4 * sqrt(coins)))  # 8 deviations
            share = heads[arm] / coins
            mass[arm] = exp(log_peak_mass(coins, share) - coins * bernoulli_kl(share, 0.5))
        rest = 1.0  # the chance that no arm has won yet
        while rest > NEGLIGIBLE:
            top, none = -inf, 1.0
            for arm in range(size):
                top = max(top, self.value(arm, heads[arm]))
            for arm in range(size):
                reaches[arm] = 0.0
                if self.value(arm, heads[arm]) == top:
                    is_last = heads[arm] == 0 or mass[arm] >= at_most[arm]
                    reaches[arm] = 1.0 if is_last else mass[arm] / at_most[arm]
                    at_most[arm] -= mass[arm]
                    mass[arm] *= heads[arm] / (self.coins[arm] - heads[arm] + 1)
                    heads[arm] -= 1
                    none *= 1 - reaches[arm]
            share_ties(reaches, rest, wins)
            rest *= none
            if min(at_most) < 1e-9:  # all that may be left of it is rounding
                break
        return wins
