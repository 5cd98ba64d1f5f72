"""The contract of a bandit that shows a context before each pull."""

from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.contexts.kinds import check_values, clean_kind, clean_shape
from gym_bandits.core.seeding import CONTEXT
from gym_bandits.errors import InputError
from gym_bandits.jit.primitives import move, reseed


class ContextualBandit(Bandit):
    """Base class of bandits whose observation carries information.

    A subclass writes `draw_context`, which fills in `context` and `means` before each round, and
    `reward`. `context_shape` is (dim,), or (n_arms, dim) with a row for each arm. Rows are features
    that may change, unless `context_kind` says "fixed" or "advice".

    Regret compares with each round's best arm. Where the context is advice, a column of
    probabilities for each expert, it compares with the best expert.
    """

    def __init__(
        self,
        n_arms: int,
        context_shape: Any,
        *,
        context_kind: str | None = None,
        reward_range: tuple[float, float] = (0.0, 1.0),
        horizon: int | None = None,
        shuffle: bool = False,
    ) -> None:
        if type(self).draw_context is ContextualBandit.draw_context:
            raise InputError(
                f"{type(self).__name__} needs a method draw_context() that fills in self.context "
                "and self.means for the coming round."
            )
        n_arms = checks.integer("n_arms", n_arms, 1, checks.MAX_ARMS)
        means = np.full(n_arms, np.clip(0.0, *checks.interval("reward_range", reward_range)))
        super().__init__(means, reward_range=reward_range, horizon=horizon, shuffle=shuffle)
        self._context_shape = shape = clean_shape(context_shape, n_arms)
        self._context_kind = kind = clean_kind(context_kind, shape)
        self.context = np.zeros(shape)
        # What the agent sees, with its rows in the order of the actions, and a flat view of it.
        self._shown_context = np.zeros(shape)
        self._shown = self._shown_context.reshape(-1)
        self._context_is_fixed, self._context_has_rows = kind == "fixed", kind != "vector"
        # Each expert's regret against the best arm of each round.
        self._expert_regret = np.zeros(shape[-1] if kind == "advice" else 0)

    def draw_context(self) -> None:
        """Fill in `context` and `means` for round `t`. All agents get the same draws from `rng`."""
        raise NotImplementedError

    def _begin_episode(self, seed: int, episode: int) -> None:
        super()._begin_episode(seed, episode)
        self._begin_round()

    def _play_round(self, action: int) -> float:
        reward = super()._play_round(action)
        if self.t < self.horizon and self._context_may_differ():
            self._settle_regret()
            self._begin_round()
        return reward

    def _context_may_differ(self) -> bool:
        """Whether it may differ from the last round's. A user's class may change a fixed one."""
        return self.t == 0 or not (self._context_is_fixed and self._draws_alike)

    def _begin_round(self) -> None:
        if self.t == 0 or not self._draws_alike:
            reseed(self.rng, self._noise_seed, CONTEXT, self.t)
        self.draw_context()
        context = np.asarray(self.context, np.float64)
        if context.shape != self._shown_context.shape:
            raise InputError("The bandit's context must keep the context_shape that it declared.")
        values = context.ravel()
        if self._watches_means:
            self._note_means()
            check_values(values, len(self._expert_regret))
        if self.shuffle and self._context_has_rows:
            dim = len(values) // self.n_arms
            for action in range(self.n_arms):
                move(values, int(self._arm_of_action[action]) * dim, self._shown, action * dim, dim)
        else:
            move(values, 0, self._shown, 0, len(values))

    def _count_pulls(self, arm: int, pulls: int, total: float) -> None:
        n_experts = len(self._expert_regret)
        if n_experts:
            best = max(self.means)
            for action in range(self.n_arms):
                gap = best - self.means[self._arm_of_action[action]]
                for expert in range(n_experts):
                    self._expert_regret[expert] += gap * self._shown[action * n_experts + expert]
        super()._count_pulls(arm, pulls, total)

    def _regrets(self) -> tuple[float, float, int]:
        _, dynamic, optimal = super()._regrets()
        least = min(self._expert_regret) if len(self._expert_regret) else 0.0
        return dynamic - least, dynamic, optimal
