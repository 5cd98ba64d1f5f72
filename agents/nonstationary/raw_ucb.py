"""RAW-UCB, in its efficient form."""

from math import inf, sqrt
from typing import Unpack

from gym_bandits.agents.base import Arm, Setting, WindowMeansAgent, checks, compiled
from gym_bandits.maths.window_means import WindowMeans, geometric_lengths

MAX_WINDOWS = 10_000_000  # of all arms together; each takes 24 bytes


@compiled
class RAWUCB(WindowMeansAgent):
    """For arms that only get worse: each arm's lowest upper bound, over windows of its rewards.

    Rule: pull each arm once, then the largest min over h of mean_h + σ √(2 α ln t / h), where
    mean_h averages h of the arm's latest rewards, and σ = ½ for bounded ones. This is the paper's
    efficient form, EFF-RAW-UCB: h runs over 1, ⌈m⌉, ⌈m ⌈m⌉⌉, …, and a long window's mean is renewed
    only now and then, so a pull costs O(log t), not O(t). The defaults α = 1.4 and m = 1.1 are from
    the authors' experiments.

    Paper: Seznec, Ménard, Lazaric & Valko (2020), A single algorithm for both restless and rested
    rotting bandits.

    Assumes: bounded or Gaussian arms whose means never rise. They may fall with pulls or with time.

    Guarantee: near-optimal regret in both cases, for a large enough α. None is claimed for the
    default, which was tuned by experiment.

    >>> agent = RAWUCB(n_arms=2, alpha=0.1, m=2, seed=0)
    >>> for arm, reward in [(1, 0.5), (0, 1.0), (0, 1.0), (0, 0.0)]:
    ...     agent.observe(arm, reward)
    >>> agent.indices.round(3).tolist(), agent.act()  # each last reward, plus √(0.05 ln 4)
    ([0.263, 0.763], 1)
    """

    grows_with = ("t",)

    def __init__(
        self, n_arms: int, alpha: float = 1.4, m: float = 1.1, **setting: Unpack[Setting]
    ) -> None:
        super().__init__(n_arms, **setting)
        self.alpha = checks.number("alpha", alpha, 0)
        self.m = checks.number("m", m, 1.01, 2)
        lengths = geometric_lengths(self.m)
        checks.within_limit(self, "arms", self.n_arms, MAX_WINDOWS // len(lengths), "sw-ucb")
        self.windows = WindowMeans(self.n_arms, lengths)
        self.widths = self.noise_scale * (2 * self.alpha / self.windows.lengths) ** 0.5

    def index(self, arm: Arm, log_t: float) -> float:
        lowest, root = inf, sqrt(log_t)
        for window in range(self.windows.n_full[arm.number]):
            mean = self.windows.means[arm.number, window]
            lowest = min(lowest, mean + root * self.widths[window])
        return lowest
