"""GP-UCB."""

from math import exp, log, pi, sqrt
from typing import Unpack

from gym_bandits.agents.base import ContextSetting, KernelAgent, checks, compiled, square


@compiled
class GPUCB(KernelAgent):
    """Optimism about a smooth function of the arms' fixed features.

    Rule: in round t, pull the arm with the largest posterior mean + √β standard deviations, with
    β = c · 2 ln(K t² π² / (6δ)). The prior has the mean 0 and the covariance
    signal² exp(−|x − y|² / (2 length_scale²)), and the noise is `noise_scale`.

    Paper: Srinivas, Krause, Kakade & Seeger (2010), Gaussian process optimization in the bandit
    setting: no regret and experimental design.

    Assumes: up to 2,000 arms whose features never change, with means drawn from that prior.

    Guarantee: with Gaussian noise and probability at least 1 − δ, regret is of the order of
    √(T β γ), where γ is the most information that T rewards can give about the function. That needs
    c = 1 and signal ≤ 1, as by default. Bounded rewards are not covered.

    >>> agent = GPUCB(n_arms=2, context_shape=(2, 1), noise_scale=1, seed=0)
    >>> agent.observe(0, 2.0, context=[[0], [1]])  # 2 · ½, and 2 · ½ exp(−½)
    >>> agent.predictions().round(3).tolist()
    [1.0, 0.607]
    """

    families = ("bernoulli", "gaussian")

    def __init__(
        self,
        n_arms: int,
        length_scale: float = 1.0,
        signal: float = 1.0,
        delta: float = 0.1,
        c: float = 1.0,
        **setting: Unpack[ContextSetting],
    ) -> None:
        super().__init__(n_arms, **setting)
        self.length_scale = checks.positive("length_scale", length_scale)
        self.signal = checks.number("signal", signal, 1e-30, 1e30)
        self.delta = checks.number("delta", delta, 1e-100, 1)
        self.c = checks.number("c", c, 0)

    def kernel(self, squared_distance: float) -> float:
        return square(self.signal) * exp(-squared_distance / (2 * square(self.length_scale)))

    def radius(self, model: int) -> float:
        beta = self.c * 2 * log(self.n_arms * square(self.t + 1.0) * square(pi) / (6 * self.delta))
        return sqrt(beta * self.ridge)
