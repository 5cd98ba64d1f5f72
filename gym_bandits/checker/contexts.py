"""Checks of an agent that uses contexts."""

from dataclasses import replace

from gym_bandits.checker.behaviour import plays_each
from gym_bandits.checker.candidate import Candidate, CheckFailure, first_divergence, play
from gym_bandits.core.contexts.agent import ContextualAgent
from gym_bandits.core.plain import takes_context


def kinds_of_context(candidate: Candidate) -> str:
    """Only a `ContextualAgent` says which kinds it takes, so only it must play on all of them."""
    if not isinstance(candidate.sample, ContextualAgent):
        return f"{candidate.usual.context} was tried"
    return plays_each(candidate, "context", candidate.kinds, "contexts")


def late_contexts(candidate: Candidate) -> str:
    """A reward must be paired with the context that comes with it, not with the latest one."""
    if not takes_context(candidate.sample):
        return "observe() takes no context=, so it cannot play with delay=, batch= or a log"
    scenario = candidate.vary(pattern="rewards between 0 and 1")
    if scenario.context == "fixed":
        return "its contexts never change"
    pulls, other = candidate.pulls(scenario), replace(scenario, context_seed=1)
    if not first_divergence(pulls, candidate.pulls(other)):
        return "its pulls were not seen to depend on the contexts"
    told = other.observations()
    if not first_divergence(pulls, list(play(candidate.build(scenario), scenario, told=told))):
        raise CheckFailure(
            "It learns the same whatever context= observe() is given, so a late reward would be "
            "paired with the wrong context. Learn from that argument, not from what act() kept."
        )
    return "it learns from the context that comes with a reward"
