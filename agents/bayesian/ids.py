"""Information-directed sampling."""

from math import inf
from typing import Unpack

from gym_bandits.agents.base import BetaPriorAgent, Setting, checks, compiled
from gym_bandits.core.checks import Floats
from gym_bandits.core.seeding import randint
from gym_bandits.maths.information import Information

# A round costs K² √T.
MAX_ARMS = 100
MAX_HORIZON = 100_000
USUAL_HORIZON = 10_000


@compiled
class IDS(BetaPriorAgent):
    """Pay as little regret as possible for each bit of information about the best arm.

    Rule: draw the arm from the mixture that minimises (expected regret)² / (expected information
    on which arm is best). Two arms suffice for it. The prior is uniform, or Beta `prior=(a, b)`; a
    reward r in (0, 1) counts as a success with probability r.

    Paper: Russo & Van Roy (2018), Learning to optimize via information-directed sampling.

    Assumes: at most 100 fixed arms with bounded rewards, and a horizon of at most 100,000. The
    posteriors are integrated on a grid fine enough for the horizon, or for 10,000 if none is given.

    Guarantee: on Bernoulli arms drawn from the prior, default or not, expected regret is at most
    √(K T ln K / 2). The proof takes the integrals as exact.

    >>> agent = IDS(n_arms=3, seed=0)
    >>> for _ in range(3):
    ...     agent.observe(0, 0.0)
    >>> agent.probabilities.tolist()
    [0.0, 0.5, 0.5]
    """

    def __init__(
        self, n_arms: int, prior: tuple[float, float] | None = None, **setting: Unpack[Setting]
    ) -> None:
        super().__init__(n_arms, prior, **setting)
        checks.within_limit(self, "arms", self.n_arms, MAX_ARMS, "thompson")
        checks.within_limit(self, "rounds", self.horizon, MAX_HORIZON, "thompson")
        for shape in (self.a, self.b):
            checks.number("For IDS, each of the prior's (a, b)", shape, 0.5, MAX_HORIZON)
        self.information = Information(self.n_arms, self.a, self.b, self.horizon or USUAL_HORIZON)
        # The mixture. Each of its two arms stands for all those with the same posterior.
        self.cheap = self.costly = 0
        self.costly_share = 0.0

    def choose(self) -> int:
        example = self.costly if self.rng.random() < self.costly_share else self.cheap
        arm, skip = -1, randint(self.rng, self.n_alike(example))
        while skip >= 0:
            arm += 1
            skip -= self.alike(arm, example)
        return arm

    def learn(self, arm: int, reward: float) -> None:
        super().learn(arm, reward)
        wins = self.successes[arm]
        self.information.set_posterior(arm, self.a + wins, self.b + self.counts[arm] - wins)
        self.information.assess()
        self.mix(self.information.regrets, self.information.gains)

    def mix(self, regrets: Floats, gains: Floats) -> None:
        greedy = 0  # it stands unless it is beaten, as when nothing is left to learn
        for arm in range(self.n_arms):
            greedy = arm if self.posterior_mean(arm) > self.posterior_mean(greedy) else greedy
        self.cheap, self.costly, self.costly_share = greedy, greedy, 0.0
        least = _ratio(regrets[greedy], gains[greedy])
        for cheap in range(self.n_arms):
            for costly in range(self.n_arms):
                cost, gain = regrets[costly] - regrets[cheap], gains[costly] - gains[cheap]
                if cost > 0 and gain > 0:
                    share = min(max(regrets[cheap] / cost - 2 * gains[cheap] / gain, 0.0), 1.0)
                elif cheap == costly:
                    share = 0.0
                else:
                    continue
                ratio = _ratio(regrets[cheap] + share * cost, gains[cheap] + share * gain)
                if ratio < least:
                    least, self.cheap, self.costly, self.costly_share = ratio, cheap, costly, share

    def alike(self, arm: int, other: int) -> bool:
        same_count: bool = self.counts[arm] == self.counts[other]
        return same_count and self.successes[arm] == self.successes[other]

    def n_alike(self, example: int) -> int:
        count = 0
        for arm in range(self.n_arms):
            count += self.alike(arm, example)
        return count

    def probability(self, arm: int) -> float:
        share = (1 - self.costly_share) * self.alike(arm, self.cheap)
        return (share + self.costly_share * self.alike(arm, self.costly)) / self.n_alike(arm)


def _ratio(regret: float, gain: float) -> float:
    if regret <= 0:
        return 0.0
    return regret * regret / gain if gain > 1e-300 else inf
