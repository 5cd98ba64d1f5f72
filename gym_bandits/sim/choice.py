"""Choosing how to run an agent on a bandit."""

from gym_bandits.core.bandit import Bandit
from gym_bandits.core.recipe import Recipe
from gym_bandits.core.restarting import check_separate, restarts_compiled
from gym_bandits.jit.compiling import is_compiled
from gym_bandits.rl.learner import Learner
from gym_bandits.sim.jobs import CompiledJob, Job, Rules
from gym_bandits.sim.learning import LearningJob, check_learner


def job_for(recipe: Recipe, bandit: Bandit, rules: Rules) -> Job:
    """The fastest job that gives what a user's own loop would. Refuses an unsuitable pair."""
    agent = recipe.build(bandit, 0)
    check_separate(recipe, bandit, agent)
    if isinstance(agent, Learner):
        check_learner(agent, bandit, rules)
        if (type(agent).act, type(agent).observe) == (Learner.act, Learner.observe):
            return LearningJob(recipe, bandit, rules)
    if is_compiled(bandit) and restarts_compiled(recipe, bandit, agent):
        return CompiledJob(recipe, bandit, rules)
    return Job(recipe, bandit, rules)
