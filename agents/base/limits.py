"""Refusing a problem that is too large for an agent."""

from gym_bandits.errors import UnsuitableError


def within_limit(agent: object, things: str, size: int, limit: int, instead: str) -> None:
    if size > limit:
        raise UnsuitableError(
            f"{type(agent).__name__} handles at most {limit:,} {things}, not {size:,}. "
            f"Use fewer {things}, or another agent, such as {instead}."
        )
