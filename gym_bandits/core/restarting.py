"""Reusing one agent for many runs, by `restart(seed)`."""

from typing import Any

from gym_bandits.core.bandit import Bandit
from gym_bandits.core.compiling import same_state
from gym_bandits.core.plain import Plain, runs_compiled
from gym_bandits.core.recipe import Recipe
from gym_bandits.core.seeding import run_seeds


def restarts_compiled(recipe: Recipe, bandit: Bandit, agent: Any) -> bool:
    """Whether compiled code may reseed this agent, in place of building one for each seed."""
    if not runs_compiled(agent):
        return False
    if getattr(recipe.factory, "__module__", "").startswith("gym_bandits.agents."):
        return True
    for seed in run_seeds(0, range(20))[:, 1].tolist():
        agent._begin_run(seed)
        if not same_state(agent, recipe.build(bandit, seed)):
            return False
    return True


class Rebuilt(Plain):
    """Any other agent: it restarts by being built again."""

    def __init__(self, recipe: Recipe, bandit: Bandit) -> None:
        super().__init__(None, bandit.n_arms)
        self.build = recipe.builder(bandit)

    def _begin_run(self, seed: int) -> None:
        self.agent = self.build(seed=seed)
