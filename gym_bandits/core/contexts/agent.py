"""The contract of an agent that uses contexts."""

from collections.abc import Iterator
from typing import Any, ClassVar, Unpack

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.agent import Agent, Setting
from gym_bandits.core.checks import Floats
from gym_bandits.core.contexts import kinds
from gym_bandits.core.prepare_agent import before_first_call
from gym_bandits.errors import InputError, UnsuitableError
from gym_bandits.jit.compiling import LazyMethod
from gym_bandits.jit.layout import Array, is_marked
from gym_bandits.jit.primitives import are_identical, move, unlikely

_VALUES = Array(np.dtype(np.float64), 1, read_only=True)
_WHICH_CONTEXT = (
    "This agent cannot tell which context this reward belongs to: observe() did not follow exactly "
    "one act(). Keep each pull's observation, and pass it as observe(arm, reward, context=...)."
)


class ContextSetting(Setting, total=False):
    """What every contextual agent accepts."""

    context_shape: int | tuple[int, ...] | None
    context_kind: str | None


class ContextualAgent(Agent):
    """Base class of agents that use contexts. A subclass writes `choose` and `learn`.

    - `context`: an array of `context_shape`. In `choose` it is this round's. In `learn` it is that
      of the reward's own round, however late the reward came. Each round has a new array, which
      the agent may keep. A `@compiled` class reuses one array instead.
    - `dim`: the length of the context, or of each arm's row of it.

    Bounded rewards are divided by the length of their range. A shift would spoil a linear model, so
    they are moved to [0, 1] only for a class whose `families` is ("bernoulli",).
    """

    contexts: ClassVar[tuple[str, ...]] = tuple(kinds.KINDS)  # the kinds that it can use

    _bound_show = LazyMethod(before_first_call, "_show_from_caller", _VALUES, bool)
    _bound_swap = LazyMethod(before_first_call, "_swap_context", _VALUES, bool)

    def __init__(
        self,
        n_arms: int,
        *,
        context_shape: int | tuple[int, ...] | None = None,
        context_kind: str | None = None,
        **setting: Unpack[Setting],
    ) -> None:
        super().__init__(n_arms, **setting)
        name = type(self).__name__
        if context_shape is None:
            raise UnsuitableError(
                f"{name} needs contexts, and was given no context_shape. Choose an environment "
                "that shows them, such as Bandit-Contextual-v0, or an agent such as ucb1. To build "
                "it yourself, pass context_shape=; in a subclass, pass **setting on."
            )
        self.context_shape = shape = kinds.clean_shape(context_shape, self.n_arms)
        usable = [checks.one_of("contexts", kind, kinds.KINDS) for kind in self.contexts]
        with_rows = next((kind for kind in usable if kind != "vector"), "features")
        self.context_kind = kind = kinds.clean_kind(context_kind, shape, with_rows)
        if kind not in usable and not ("features" in usable and kind != "vector"):
            raise UnsuitableError(
                f"{name} needs as its context {' or '.join(map(kinds.KINDS.__getitem__, usable))}, "
                f"but this one is {kinds.KINDS[kind]}. Choose another agent, such as linucb."
            )
        self.dim = shape[-1]
        self.context = np.zeros(shape)
        self._context_values = self.context.reshape(-1)
        self._advice_columns = self.dim if kind == "advice" else 0
        self._has_context = False
        self._unrewarded_pulls, self._context_is_ambiguous = 0, False

    def _set_reward_range(self, low: float, high: float) -> None:
        super()._set_reward_range(low, high)
        if tuple(self.families) != ("bernoulli",):
            self._reward_offset, self._rescales_rewards = 0.0, self._reward_span != 1

    # For users.

    def act(self, obs: object = None) -> int:
        """The arm to pull, given the round's context."""
        self._bound_show(kinds.clean_context("obs", obs, self.context_shape), False)
        return self._bound_act()  # type: ignore[no-any-return]

    def observe(
        self, arm: int, reward: float, propensity: float | None = None, context: object = None
    ) -> None:
        """Learn that `arm` paid `reward` in the context that `act` was just given.

        A reward that comes late, or from a log, needs its own `context`.
        """
        if context is not None:
            self._bound_show(kinds.clean_context("context", context, self.context_shape), True)
        Agent.observe(self, arm, reward, propensity)

    def probabilities_for(self, obs: object) -> Floats:
        """Every arm's chance if `act` were now given this context. Asking changes nothing.

        `probabilities` is for the context that `act` or `observe` was last given.
        """
        values, held = kinds.clean_context("obs", obs, self.context_shape), self.context.flatten()
        if self._formula_needs_choice or not self._bound_swap(values, False):
            return super().probabilities_for(obs)
        try:
            return super().probabilities_for(obs)
        finally:
            self._bound_swap(held, True)

    # For the simulator.

    def _is_branch_free(self) -> bool:
        return False

    def _is_new(self, values: Floats) -> bool:
        return not (self._has_context and are_identical(values, self._context_values))

    def _show(self, values: Floats, is_recalled: bool, may_differ: bool) -> None:
        """Take the flattened context of the next pull, or of a late reward if `is_recalled`."""
        is_new = may_differ and self._is_new(values)
        if is_new:
            self._take_context(values)
            move(values, 0, self._context_values, 0, len(values))
            self._has_context = True
        self._renew_context()
        if is_recalled:
            self._unrewarded_pulls, self._context_is_ambiguous = 0, False
        self._context_is_ambiguous |= is_new and self._unrewarded_pulls > 0
        self._unrewarded_pulls += 1

    def _take_context(self, values: Floats) -> None:
        """Called before `context` changes to these values."""

    def _renew_context(self) -> None:
        """Python code may keep `context` in a list, or replace it. Compiled code cannot."""
        if not is_marked(self):
            self.context = self._context_values.reshape(self.context_shape).copy()

    def _take_reward(self, arm: int, reward: float, propensity: float) -> None:
        self._require_context()
        self._unrewarded_pulls -= 1
        super()._take_reward(arm, reward, propensity)

    def _take_matched_reward(self, arm: int, reward: float, propensity: float) -> None:
        self._require_context()
        super()._take_matched_reward(arm, reward, propensity)

    def _require_context(self) -> None:
        if unlikely(self._unrewarded_pulls == 0 or self._context_is_ambiguous):
            raise InputError(_WHICH_CONTEXT)

    def _made_up_contexts(self) -> Iterator[Floats]:
        """Flattened contexts, for the short run that compares compiled code with Python."""
        kind, rng = self.context_kind, np.random.default_rng(0)
        context = self.context.copy() if self._has_context else None
        while True:
            if context is None or kind != "fixed":
                context = kinds.made_up_contexts(kind, self.context_shape, 1, rng)
            yield context.ravel()

    # For other callers, whose contexts are unchecked.

    def _show_from_caller(self, values: Floats, is_recalled: bool) -> None:
        is_new = self._is_new(values)
        if is_new:
            kinds.check_values(values, self._advice_columns)
        self._show(values, is_recalled, is_new)

    def _swap_context(self, values: Floats, is_restoring: bool) -> bool:
        """Change `context`, but not what the next reward belongs to. Returns whether it differs."""
        if not is_restoring:
            if not self._is_new(values):
                return False
            kinds.check_values(values, self._advice_columns)
        self._take_context(values)
        move(values, 0, self._context_values, 0, len(values))
        self._renew_context()
        return True

    def _show_in_compiled_code(self, context: Any, is_recalled: bool) -> None:
        if context.shape != self.context.shape:
            raise InputError("A base agent needs a context of its own context_shape.")
        self._show_from_caller(np.asarray(context, np.float64).ravel(), is_recalled)

    def _act_in_compiled_code(self, obs: Any = None) -> int:
        if obs is None:
            raise InputError("A base agent that uses contexts needs one: call act(self.context).")
        self._show_in_compiled_code(obs, False)
        return self._choice_for_caller()

    def _observe_context_in_compiled_code(
        self, arm: int, reward: float, propensity: float | None = None, context: Any = None
    ) -> None:
        if context is not None:
            self._show_in_compiled_code(context, True)
        self._observe_in_compiled_code(arm, reward, propensity)

    vars(_renew_context)["compiled_as"] = lambda self: None
    vars(act)["compiled_as"] = _act_in_compiled_code
    vars(observe)["compiled_as"] = _observe_context_in_compiled_code
