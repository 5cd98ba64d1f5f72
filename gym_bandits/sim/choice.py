"""Choosing how to run an agent on a bandit."""

import math
from dataclasses import replace

from gym_bandits.core import checks
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.plain import check_needs_no_context, check_takes_late_contexts
from gym_bandits.core.recipe import Recipe
from gym_bandits.core.restarting import check_separate, is_built_in, restarts_compiled
from gym_bandits.jit.compiling import is_compiled
from gym_bandits.rl.learner import Learner
from gym_bandits.sim.compiled_job import CompiledJob
from gym_bandits.sim.jobs import Job, Rules
from gym_bandits.sim.learning import LearningJob, check_learner
from gym_bandits.sim.loop import Steps, StepsInContext

MAX_HELD = 100_000_000  # numbers in the contexts that wait for their rewards


def job_for(recipe: Recipe, bandit: Bandit, rules: Rules) -> Job:
    """The fastest job that gives what a user's own loop would. Refuses an unsuitable pair."""
    agent = recipe.build(bandit, 0)
    check_separate(recipe, bandit, agent)
    if bandit._context_shape and rules.stepper is Steps:
        rules = replace(rules, stepper=StepsInContext)
    if not (bandit._context_shape or is_built_in(recipe)):
        check_needs_no_context(recipe.label, agent)
    if isinstance(agent, Learner):
        check_learner(agent, bandit, rules)
        if (type(agent).act, type(agent).observe) == (Learner.act, Learner.observe):
            return LearningJob(recipe, bandit, rules)
    if bandit._context_shape and not rules.is_prompt:
        check_takes_late_contexts(recipe.label, agent)
        held = min(rules.delay + rules.batch, bandit.horizon) * math.prod(bandit._context_shape)
        checks.integer("(delay + batch) × the context's size", held, 1, MAX_HELD)
    if is_compiled(bandit) and restarts_compiled(recipe, bandit, agent):
        return CompiledJob(recipe, bandit, rules)
    return Job(recipe, bandit, rules)
