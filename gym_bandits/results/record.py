"""What a benchmark keeps of one agent on one environment."""

from dataclasses import dataclass

from gym_bandits.core.checks import Floats, Ints

CURVES = ("regret", "dynamic_regret", "reward", "optimal_pulls")


@dataclass(frozen=True)
class RegretBound:
    """A theorem's upper bound on expected regret, at each checkpoint (NaN where it is silent)."""

    name: str
    values: Floats


@dataclass(frozen=True)
class Record:
    """Runs 0, 1, … of one agent on one environment. Run r had the same luck for every agent."""

    env: str
    agent: str
    t: Ints  # the checkpoints, rising; the last is the horizon
    curves: Floats  # CURVES × runs × checkpoints, each a running total
    pulls: Ints  # runs × arms, in the environment's own order even where runs shuffle it
    seconds: float  # processor time spent simulating
    arm_names: tuple[str, ...] | None = None
    bound: RegretBound | None = None
    lai_robbins: float | None = None  # the environment's asymptotic regret / ln T
    leap: bool = False  # simulated in leaps, so not paired with other agents' runs
    pretrained: bool = False  # a frozen model that may know the best arm, so it is not ranked

    @property
    def runs(self) -> int:
        return len(self.pulls)

    def curve(self, name: str) -> Floats:
        """One of CURVES, as runs × checkpoints."""
        values: Floats = self.curves[CURVES.index(name)]
        return values


@dataclass(frozen=True)
class Missing:
    """A pair that was skipped as unsuitable, failed, or is short of runs in a store."""

    env: str
    agent: str
    reason: str
    failed: bool = False
    unfinished: bool = False

    @property
    def status(self) -> str:
        return "Failed" if self.failed else "Unfinished" if self.unfinished else "Skipped"
