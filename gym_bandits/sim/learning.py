"""Running RL learners. They own the loop, so the job records from inside `step`."""

from typing import Any

from gym_bandits.core.bandit import Bandit
from gym_bandits.core.checks import Ints
from gym_bandits.errors import InputError, UnsuitableError
from gym_bandits.rl.budget import StopTraining
from gym_bandits.rl.learner import Learner
from gym_bandits.rl.warm_up import warm_up_torch
from gym_bandits.sim.jobs import Job, Rules
from gym_bandits.sim.loop import PULLS, STOP


def check_learner(learner: Learner, bandit: Bandit, rules: Rules) -> None:
    if not rules.is_prompt:
        raise UnsuitableError(
            "An RL learner needs each reward before its next step, so it cannot play with "
            "delay= or batch=. Leave them out, or leave the learner out."
        )
    if learner.horizon != bandit.horizon:
        raise InputError(f"{learner.name} cannot set horizon=. Give it to the benchmark.")
    if bandit._episode_kind == "pull" and not learner.training.env.terminates:
        raise UnsuitableError(
            f'{learner.name} would ignore episode="pull". Let it take the keyword pull_episodes= '
            "and pass that on, or leave episode= out."
        )
    if learner.context_shape != bandit._context_shape:
        raise UnsuitableError(
            f"{learner.name} was built for context_shape={learner.context_shape}, but the "
            f"environment's is {bandit._context_shape}. Let it take the keyword context_shape= "
            "and pass that on."
        )


class LearningJob(Job):
    needs_process = True
    usual_pull_seconds = 4e-4

    def play(self, runs: range, control: Ints) -> Any:
        # Before the clock starts. Not in `prepare`, which the caller's process runs too.
        self.recipe.build(self.bandit, 0)  # imports what the learner needs, and trains nothing
        warm_up_torch()
        return super().play(runs, control)

    def drive(self, bandit: Any, seeds: Ints, control: Ints) -> None:
        def show_context() -> None:
            if self.bandit._context_shape:
                training.env.budget.context = bandit.live._shown_context.copy()

        def pull(arm: int) -> float:
            if control[STOP]:
                raise StopTraining
            reward: float = bandit._play_round(arm)
            control[PULLS] += 1
            if (t := bandit.live.t) in places:
                bandit.record(None, bandit, bandit.run, places[t])
            show_context()
            return reward

        places = {t: place for place, t in enumerate(self.rules.checkpoints)}
        build = self.recipe.builder(self.bandit)
        for bandit_seed, agent_seed in seeds.tolist():
            bandit._begin_episode(bandit_seed, 0)
            training = build(seed=agent_seed).training
            show_context()
            training.run(pull)
