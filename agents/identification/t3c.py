"""T3C."""

from gym_bandits.agents.base import compiled
from gym_bandits.agents.identification.top_two_thompson import TopTwoThompson


@compiled
class T3C(TopTwoThompson):
    """Top-two sampling whose challenger is the rival that is cheapest to move past the leader.

    Rule: pull each arm once. Then draw every mean from its posterior, under a uniform or a flat
    prior. With probability `beta`, pull the largest draw's arm. Otherwise pull the other arm with
    the least transportation cost, which is Chernoff's statistic for the pair, with ε if one is
    given. Stop once the best mean beats every rival.

    Paper: Shang, de Heide, Ménard, Kaufmann & Valko (2020), Fixed-confidence guarantees for
    Bayesian best-arm identification.

    Assumes: fixed arms with bounded or Gaussian rewards.

    Guarantee: with the defaults, it stops on a wrong arm with probability at most δ. The paper's
    bound on pulls needs `threshold="proved"`, Gaussian arms with distinct means and ε = 0: as
    δ → 0, no agent that gives the best arm the share `beta` needs fewer, to first order.

    >>> agent = T3C(n_arms=3, seed=0)
    >>> while not agent.done:
    ...     arm = agent.act()
    ...     agent.observe(arm, float(arm == 2))
    >>> agent.recommend()
    2
    """

    def explore(self) -> int:
        arm = self.posterior.winner(self.rng)
        return arm if self.rng.random() < self.beta else self.cheapest_rival(arm)
