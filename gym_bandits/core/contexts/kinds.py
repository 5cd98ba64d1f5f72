"""The kinds of context, and the checks of their shapes and values."""

from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.checks import Floats
from gym_bandits.errors import InputError

KINDS = {
    "vector": "one vector for all arms",
    "features": "a row of features for each arm, which may change",
    "fixed": "a row of features for each arm, which never changes",
    "advice": "a row for each arm, of the probabilities that experts give it",
}
MAX_VALUE = 1e30  # RL libraries turn observations into float32
MAX_SIZE = 10_000_000
Shape = tuple[int, ...]


def clean_shape(shape: Any, n_arms: int) -> Shape:
    """(dim,) or (n_arms, dim). A number stands for the first."""
    sizes = tuple(shape) if isinstance(shape, list | tuple) else (shape,)
    if sizes[:-1] not in ((), (n_arms,)) or not sizes:
        raise InputError(
            f"context_shape must be (dim,), or ({n_arms}, dim) with a row for each arm, not "
            f"{checks.brief(shape)}. Flatten any other context."
        )
    dim = checks.integer("The context's dim", sizes[-1], 1, MAX_SIZE // n_arms ** (len(sizes) - 1))
    return (dim,) if len(sizes) == 1 else (n_arms, dim)


def clean_kind(kind: str | None, shape: Shape, matrix_kind: str = "features") -> str:
    if kind is None:
        return "vector" if len(shape) == 1 else matrix_kind
    if (checks.one_of("context_kind", kind, KINDS) == "vector") != (len(shape) == 1):
        raise InputError(f"context_kind={kind!r} means {KINDS[kind]}, but the shape is {shape}.")
    return kind


def clean_context(name: str, context: Any, shape: Shape) -> Floats:
    """The context's numbers in one row. `check_values` has yet to see them."""
    if type(context) is not np.ndarray or context.dtype != np.float64 or context.shape != shape:
        try:
            context = np.asarray(context).astype(np.float64, casting="same_kind")
        except (TypeError, ValueError):
            raise InputError(
                f"{name} must be the round's context, numbers of shape {shape}, not "
                f"{checks.brief(context)}. Pass the environment's observation."
            ) from None
        if context.shape != shape:
            raise InputError(
                f"{name} has the shape {context.shape}, but this agent was built for contexts of "
                f"shape {shape}. Pass one round's observation, or build it with that context_shape."
            )
    return context.ravel()  # type: ignore[no-any-return]


def check_values(values: Floats, n_experts: int) -> None:
    """Refuse a flattened context that has a bad number or is bad advice."""
    are_valid = True
    for place in range(len(values)):
        are_valid &= abs(values[place]) <= MAX_VALUE
    if not are_valid:
        raise InputError(
            "A context holds a NaN, an infinity or a number past ±1e30. Fill in what is missing, "
            "and rescale what is too large."
        )
    for expert in range(n_experts):
        total = least = 0.0
        for place in range(expert, len(values), n_experts):
            total, least = total + values[place], min(least, values[place])
        if least < 0 or abs(total - 1) > 1e-6:
            raise InputError(
                "Advice needs a row for each arm and a column for each expert. Each column must "
                "hold probabilities that sum to 1."
            )


def made_up_contexts(kind: str, shape: Shape, rounds: int, rng: np.random.Generator) -> Floats:
    """Valid contexts of the kind, to try an agent on."""
    drawn = rng.uniform(-1, 1, (1 if kind == "fixed" else rounds, *shape))
    if kind == "advice":
        drawn = drawn**4 / (drawn**4).sum(axis=1, keepdims=True)
    return np.broadcast_to(drawn, (rounds, *shape))
