"""Even splits that drop beaten arms."""

from math import log, sqrt

from gym_bandits.agents.base import compiled, square
from gym_bandits.agents.base.stopping import RacingAgent


@compiled
class SuccessiveElimination(RacingAgent):
    """Pull the active arms in turn, and drop those whose interval falls below the best's.

    Rule: after n pulls, an arm's interval has the radius √(ln(4 K n² / δ) / 2n). After each round,
    drop every arm whose interval lies below that of the best active mean. Stop when no other
    active interval reaches ε into the best's.

    Paper: Even-Dar, Mannor & Mansour (2006), Action elimination and stopping conditions for the
    multi-armed bandit and reinforcement learning problems. Versions differ in the radius's
    constants; these are the ones that the argument below gives.

    Assumes: fixed arms with bounded or Gaussian rewards.

    Guarantee: with the defaults, it stops on a wrong arm with probability at most δ. By Hoeffding's
    inequality, some interval ever misses its mean with probability at most K Σ 2δ / (4 K n²) < δ.

    >>> agent = SuccessiveElimination(n_arms=2, delta=0.05, seed=0)
    >>> while not agent.done:
    ...     arm = agent.act()
    ...     agent.observe(arm, float(arm))
    >>> agent.recommend(), agent.counts.tolist()  # the first n with 2 ln(160 n²) < n
    (1, [23, 23])
    """

    _threshold_names = ("proved",)

    def radius(self, arm: int) -> float:
        n = float(self.counts[arm])
        return self.scale * sqrt(log(4 * self.n_arms * square(n) / self.delta) / (2 * n))

    def nearly_beats(self, arm: int, rival: int, level: float, epsilon: float) -> bool:
        lower, upper = self.means[arm] - self.radius(arm), self.means[rival] + self.radius(rival)
        return bool(upper < lower + epsilon)


@compiled
class Racing(RacingAgent):
    """An A/B test that drops an arm as soon as it is beaten.

    Rule: pull every active arm once in a random order, again and again. After a round, drop every
    arm that the best active mean beats, by the test with which `ab-test` stops. Stop when the best
    is shown to be within ε of every active arm.

    Paper: Garivier & Kaufmann (2016), Optimal best arm identification with fixed confidence, where
    it is Chernoff-Racing. Their code drops at most one arm a round.

    Assumes: fixed arms with bounded or Gaussian rewards.

    Guarantee: with the defaults, it stops on a wrong arm with probability at most δ. To err, some
    arm must beat the best one, and the threshold bounds the chance that this ever happens.

    >>> agent = Racing(n_arms=3, seed=0)
    >>> while not agent.done:
    ...     arm = agent.act()
    ...     agent.observe(arm, [0.0, 0.7, 1.0][arm])
    >>> agent.recommend(), bool(agent.counts[0] < agent.counts[1] == agent.counts[2])
    (2, True)
    """
