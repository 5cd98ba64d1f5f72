"""The agent that `check_agent` examines: building it, and playing it on tables of rewards."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.agent import RANGES, Agent
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.contexts.kinds import KINDS, made_up_contexts
from gym_bandits.core.plain import OBSERVATION, takes_context
from gym_bandits.core.recipe import Recipe
from gym_bandits.core.restarting import check_separate
from gym_bandits.errors import InputError
from gym_bandits.jit.compiling import is_compiled, use_python
from gym_bandits.jit.native import can_compile, working_time
from gym_bandits.jit.trial import describe, use_compiled, users_line

RUN_SECONDS = 2.0  # of processor time. A slow agent's run is cut short, which is never a fault.
DIM = 4  # of contexts

# Each gives a round's rewards in [0, 1], from uniform noise and the arms' ranks in (0, 1).
PATTERNS: dict[str, Callable[[Any, Any], Any]] = {
    "rewards of 0 or 1": lambda noise, rank: noise < rank,
    "rewards between 0 and 1": lambda noise, rank: (noise + rank) / 2,
    "fair coins": lambda noise, rank: noise < 0.5,
    "rewards that are all 0": lambda noise, rank: 0 * noise,
    "rewards that are all 1": lambda noise, rank: 0 * noise + 1,
    "rewards near 1e-100": lambda noise, rank: 1e-100 * noise,
    "one arm that always pays 1": lambda noise, rank: 0 * noise + (rank == rank.max()),
    "arms that swap half-way": lambda noise, rank: np.vstack(
        [noise[: len(noise) // 2] < rank, noise[len(noise) // 2 :] > rank]
    ),
}


class CheckFailure(Exception):
    """What is wrong with the agent, and what to change."""


@dataclass(frozen=True)
class Scenario:
    """One run. The seed fixes both the agent and the rewards."""

    n_arms: int
    horizon: int
    pattern: str = "rewards of 0 or 1"
    family: str = "bernoulli"
    seed: int = 0
    context: str | None = None  # its kind
    context_seed: int = 0

    def __str__(self) -> str:
        rewards = self.pattern if self.family == "bernoulli" else f"{self.family} rewards"
        contexts = f", on contexts of shape {self.context_shape}" if self.context else ""
        return f"{self.n_arms} arms and {rewards}{contexts}"

    @property
    def context_shape(self) -> tuple[int, ...] | None:
        if self.context is None:
            return None
        return (DIM,) if self.context == "vector" else (self.n_arms, DIM)

    def observations(self) -> Any:
        """One for each round. The rewards do not depend on them."""
        if not (self.context and self.context_shape):
            return np.tile(OBSERVATION, (self.horizon, 1))
        rng = np.random.default_rng([self.seed, self.n_arms, DIM + self.context_seed])
        return made_up_contexts(self.context, self.context_shape, self.horizon, rng).copy()

    def rewards(self) -> checks.Floats:
        rng = np.random.default_rng([self.seed, self.n_arms])
        ranks = (rng.permutation(self.n_arms) + 1) / (self.n_arms + 1)
        table = PATTERNS[self.pattern](rng.random((self.horizon, self.n_arms)), ranks)
        if self.family != "bernoulli":
            draw: dict[str, Any] = {"poisson": rng.poisson, "exponential": rng.exponential}
            table = draw.get(self.family, rng.normal)(table + 0.5)
        return np.asarray(table, np.float64)


class Candidate:
    """`usual` is the first scenario that the agent accepts. Most checks vary it."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.as_python = True  # until the compiled form is known to be safe to run
        self.kinds: list[Any] = [*KINDS] if _wants_contexts(recipe) else [None]
        scenarios = [
            Scenario(n, 150, family=family, context=kind)
            for kind in self.kinds
            for family in RANGES
            for n in (3, 2)
        ]
        self.usual = next(filter(self.takes, scenarios), scenarios[0])
        self.sample = self.construct(self.usual)

    def vary(self, **changes: Any) -> Scenario:
        return replace(self.usual, **changes)

    def takes(self, scenario: Scenario) -> bool:
        """A ValueError from `__init__` is how an agent states its limits."""
        try:
            agent = self.construct(scenario)
        except CheckFailure as fault:
            if isinstance(fault.__cause__, ValueError):
                return False
            raise
        return agent.family == scenario.family if isinstance(agent, Agent) else True

    def construct(self, scenario: Scenario) -> Any:
        means = np.full(scenario.n_arms, 0.5)
        bandit = Bandit(means, reward_range=RANGES[scenario.family], horizon=scenario.horizon)
        bandit.family = None if scenario.family in ("bernoulli", "unbounded") else scenario.family
        bandit.noise_scale = 1.0 if scenario.family == "gaussian" else None
        bandit._context_shape, bandit._context_kind = scenario.context_shape, scenario.context
        try:
            agent = self.recipe.build(bandit, scenario.seed)
            if not hasattr(self, "sample") and scenario.seed == 0:
                check_separate(self.recipe, bandit, agent)
            return agent
        except Exception as error:
            raise CheckFailure(f"Building it for {scenario.n_arms} arms {raised(error)}") from error

    def build(self, scenario: Scenario, as_python: bool | None = None) -> Any:
        """A new agent. If it were a copy, a fault of copying would spoil both compared runs."""
        agent = self.construct(scenario)
        if not runs_compiled(agent):
            return agent
        as_python = self.as_python if as_python is None else as_python
        return use_python(agent) if as_python else use_compiled(agent)

    def pulls(self, scenario: Scenario) -> list[int]:
        return list(play(self.build(scenario), scenario))


def _wants_contexts(recipe: Recipe) -> bool:
    """Every `Agent` names `context` in `observe`, so that tells only of other classes."""
    cls: Any = recipe.factory
    has_observe = isinstance(cls, type) and callable(getattr(cls, "observe", None))
    is_plain = has_observe and not issubclass(cls, Agent)
    return "context_shape" in recipe.named or (is_plain and takes_context(cls))


def runs_compiled(agent: object) -> bool:
    return isinstance(agent, Agent) and is_compiled(agent) and can_compile()


def play(
    agent: Any,
    scenario: Scenario,
    start: int = 0,
    between: Callable[[], object] = lambda: None,
    told: Any = None,
) -> Iterator[int]:
    """Each round's arm, once it is observed. `between` is called before `act` and `observe`.

    `told` holds the contexts to give `observe`, in place of those that `act` was shown.
    """
    rewards, shown = scenario.rewards(), scenario.observations()
    observe = observer(agent, scenario, shown if told is None else told)
    deadline = working_time() + RUN_SECONDS
    for t in range(start, scenario.horizon):
        try:
            between()
            arm = _valid(agent.act(shown[t]), scenario, t)
            between()
            observe(t, arm, rewards.item(t, arm))
        except CheckFailure:
            raise
        except Exception as error:
            raise CheckFailure(f"With {scenario}, round {t + 1:,} {raised(error)}") from error
        yield arm
        if t % 16 == 15 and working_time() > deadline:
            return


def observer(agent: Any, scenario: Scenario, contexts: Any) -> Callable[[int, int, float], object]:
    """`observe` for a given round, as a benchmark calls it."""
    if scenario.context and takes_context(agent):
        return lambda t, arm, reward: agent.observe(arm, reward, context=contexts[t])
    return lambda t, arm, reward: agent.observe(arm, reward)


def _valid(arm: Any, scenario: Scenario, t: int) -> int:
    try:
        return checks.arm(arm, scenario.n_arms)
    except InputError:
        raise CheckFailure(
            f"With {scenario}, act() returned {checks.brief(arm)} in round {t + 1:,}. "
            f"Return an integer from 0 to n_arms - 1, here {scenario.n_arms - 1}."
        ) from None


def first_divergence(one: list[int], other: list[int]) -> int:
    """The first round, from 1, in which two runs pull different arms; 0 if there is none."""
    return next((t for t, (a, b) in enumerate(zip(one, other, strict=False), 1) if a != b), 0)


_REMEDIES = {
    IndexError: "Keep the index inside the array, whose size may need n_arms or horizon.",
    ZeroDivisionError: "Handle a count or a total of 0 before dividing by it.",
    OverflowError: "Keep logarithms, and subtract the largest before calling exp.",
    NotImplementedError: "Write choose(), or index() in an IndexAgent.",
}


def raised(error: Exception) -> str:
    """The exception, the author's line nearest to it, and a remedy."""
    place, remedy = users_line(error), _REMEDIES.get(type(error), "")
    if place:
        return f"raised {describe(error)}{place}{remedy or 'Make that line handle this case.'}"
    if isinstance(error, TypeError) and re.search(r"\.(act|observe)\(\)", str(error)):
        remedy = "Write act(obs) and observe(arm, reward), or observe(arm, reward, context)."
    return f"raised {describe(error)} {remedy}".strip()
