"""One-parameter exponential families, whose members are given by their means."""

from math import exp, inf, log, sqrt

from gym_bandits.core import checks
from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.primitives import square
from gym_bandits.maths.divergences import bernoulli_kl, exponential_kl, gaussian_kl, poisson_kl

FAMILIES: tuple[str, ...] = ("bernoulli", "gaussian", "poisson", "exponential")


class ExponentialFamily:
    """A family whose means lie between `lowest` and `highest`."""

    lowest = 0.0
    highest = inf

    def divergence(self, p: float, q: float) -> float:
        """KL(p, q) between the members with means p and q."""
        raise NotImplementedError

    def variance(self, mean: float) -> float:
        raise NotImplementedError

    def variance_slope(self, mean: float) -> float:
        raise NotImplementedError

    def overestimate(self, mean: float, budget: float) -> float:
        """A closed-form value that is at least `upper(mean, budget)`."""
        raise NotImplementedError

    def upper(self, mean: float, budget: float) -> float:
        """The largest q with KL(mean, q) ≤ budget, to about twelve digits."""
        q = self.overestimate(mean, budget)
        for _ in range(100):
            if not mean < q < self.highest:
                break
            # Halley's method: ∂KL/∂q = (q − mean) / variance(q) in every exponential family.
            excess, lead = self.divergence(mean, q) - budget, q - mean
            step = excess * self.variance(q) / lead
            step /= max(1 - (step - excess * self.variance_slope(q)) / (2 * lead), 0.6)
            q -= step
            if abs(step) <= 1e-4 * min(lead, self.highest - q) + 1e-16 * abs(q):
                break
        return q


@compiled
class Bernoulli(ExponentialFamily):
    highest = 1.0

    def divergence(self, p: float, q: float) -> float:
        return bernoulli_kl(p, q)

    def variance(self, mean: float) -> float:
        return mean * (1 - mean)

    def variance_slope(self, mean: float) -> float:
        return 1 - 2 * mean

    def overestimate(self, mean: float, budget: float) -> float:
        if mean >= 1:
            return 1.0
        # KL ≥ (q − mean)² / 2v, with v the largest variance between the two means.
        q = mean + sqrt(2 * budget * self.variance(max(mean, 0.5)))
        if mean < 0.5:
            near = mean + budget + sqrt(budget * (budget + 2 * self.variance(mean)))
            near /= 1 + 2 * budget
            q = near if near <= 0.5 else q
        if q - mean > 0.5 * (1 - mean):
            # Close to 1, drop the term −mean·ln q ≥ 0 of the divergence instead.
            entropy = -mean * log(mean) if mean > 0 else 0.0
            q = min(q, 1 - (1 - mean) * exp(-(budget + entropy) / (1 - mean)))
        return q


@compiled
class Gaussian(ExponentialFamily):
    lowest = -inf

    def __init__(self, std: float = 1.0) -> None:
        self.std = checks.positive("std", std)

    def divergence(self, p: float, q: float) -> float:
        return gaussian_kl(p, q, self.std)

    def variance(self, mean: float) -> float:
        return square(self.std)

    def upper(self, mean: float, budget: float) -> float:
        return mean + self.std * sqrt(2 * budget)


@compiled
class Poisson(ExponentialFamily):
    def divergence(self, p: float, q: float) -> float:
        return poisson_kl(p, q)

    def variance(self, mean: float) -> float:
        return mean

    def variance_slope(self, mean: float) -> float:
        return 1.0

    def overestimate(self, mean: float, budget: float) -> float:
        return mean + budget + sqrt(budget * (budget + 2 * mean))


@compiled
class Exponential(ExponentialFamily):
    def divergence(self, p: float, q: float) -> float:
        return exponential_kl(p, q)

    def variance(self, mean: float) -> float:
        return square(mean)

    def upper(self, mean: float, budget: float) -> float:
        # KL = x − 1 + exp(−x) at x = ln(q / mean): convex in x, though not in q.
        x = budget + sqrt(2 * budget)
        for _ in range(100):
            if x < 1e-8:
                break
            step = (self.divergence(exp(-x), 1.0) - budget) / (1 - exp(-x))
            x -= step
            if step <= 1e-6 * min(x, 1.0):
                break
        return mean * exp(x)


def family_named(name: str, noise_scale: float = 1.0) -> ExponentialFamily:
    if name == "gaussian":
        return Gaussian(noise_scale)
    families = {"bernoulli": Bernoulli, "poisson": Poisson, "exponential": Exponential}
    return families[checks.one_of("family", name, [*families, "gaussian"])]()
