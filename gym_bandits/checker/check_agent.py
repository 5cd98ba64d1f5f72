"""`check_agent`: the faults that would make an agent's results wrong or unrepeatable."""

import textwrap
import warnings
from collections.abc import Callable
from typing import Any

from gym_bandits.agents.base.index import IndexAgent
from gym_bandits.checker import behaviour, compiled_checks, contexts
from gym_bandits.checker.candidate import Candidate, CheckFailure, runs_compiled
from gym_bandits.core.agent import Agent
from gym_bandits.core.recipe import Recipe
from gym_bandits.errors import InputError
from gym_bandits.jit.compiling import is_compiled
from gym_bandits.jit.inspection import is_ours
from gym_bandits.jit.layout import is_marked
from gym_bandits.rl.frozen import Frozen
from gym_bandits.rl.learner import Learner
from gym_bandits.rl.randomness import PrivateRandomness


class CheckError(AssertionError):
    """`findings` maps each failed check to what is wrong and what to change."""

    def __init__(self, label: str, findings: dict[str, str]) -> None:
        super().__init__(label, findings)
        self.label, self.findings = label, findings

    def __str__(self) -> str:
        listed = (f"{name}:\n{textwrap.indent(text, '  ')}" for name, text in self.findings.items())
        return "\n\n".join([f"{self.label} fails these checks.", *listed])


def check_agent(agent: Any) -> dict[str, str]:
    """Play an agent on made-up rewards, looking for the faults that spoil a comparison.

    An agent that names `context_shape` in `__init__`, or `context` in `observe`, is shown made-up
    contexts too. Every run is seeded. A fault may skip later checks, so check again after a fix.

    Args:
        agent: A class, a factory, or a spec such as "my_file.py:MyAgent(c=0.5)".

    Returns:
        For each check that applies, what it found to be true.

    Raises:
        CheckError: An AssertionError that lists each fault, and what to change.
        InputError: If `agent` does not name an agent, or gives it a bad parameter.
    """
    recipe = Recipe.of(agent)
    passed: dict[str, str] = {}
    findings: dict[str, str] = {}
    # A correct agent may divide by a count of 0, so a warning must not become an error.
    with warnings.catch_warnings(action="ignore"), PrivateRandomness(0, uses_torch=False):
        try:
            candidate = Candidate(recipe)
        except CheckFailure as fault:
            if recipe.arguments and isinstance(fault.__cause__, InputError):
                raise fault.__cause__ from None  # the spec is at fault, not the agent
            raise CheckError(recipe.label, {"construction": str(fault)}) from fault.__cause__
        if isinstance(candidate.sample, Learner | Frozen):
            raise InputError(f"{recipe.label} is an RL learner. Give one with act and observe.")

        def passes(name: str, check: Callable[[Candidate], str]) -> bool:
            try:
                passed[name] = check(candidate)
            except CheckFailure as fault:
                findings[name] = str(fault)
            return name in passed

        _examine(candidate, passes)
    if findings:
        raise CheckError(recipe.label, findings)
    return passed


def _examine(
    candidate: Candidate, passes: Callable[[str, Callable[[Candidate], str]], bool]
) -> None:
    """Python goes first: it checks every index, and names the line of a fault."""
    sample, has_contexts = candidate.sample, candidate.usual.context is not None
    if not passes("valid arms", behaviour.valid_arms):
        return
    passes("reward families", behaviour.reward_families)
    if has_contexts:
        passes("kinds of context", contexts.kinds_of_context)
    repeatable = (
        passes("global random state", behaviour.global_random_state)
        and passes("separate instances", behaviour.separate_instances)
        and passes("seeding", behaviour.seeding)
    )
    if isinstance(sample, IndexAgent) and sample.grows_with:
        passes("grows_with", compiled_checks.index_promise)
    if vars(type(sample)).get("leaps") and isinstance(sample, Agent) and not is_ours(type(sample)):
        passes("leaps", compiled_checks.leaping)
    may_be_python = is_ours(type(sample)) and candidate.recipe.arguments  # such as a regressor
    if is_marked(sample) and not is_compiled(sample) and not may_be_python:
        passes("compiling", compiled_checks.compiling)
    if repeatable and runs_compiled(sample):
        passes("__init__", compiled_checks.restarting)
        if passes("compiling", compiled_checks.compiling):
            passes("agreement", compiled_checks.agreement)
    if repeatable:
        passes("pickling", behaviour.pickling)
        passes("looking", behaviour.inspection_is_pure)
        passes("probabilities", behaviour.probabilities)
        if has_contexts:
            passes("late contexts", contexts.late_contexts)
        passes("position bias", behaviour.position_bias)
    passes("long runs", behaviour.long_runs)
