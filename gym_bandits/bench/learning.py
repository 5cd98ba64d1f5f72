"""Running RL learners, which own the loop: they call the bandit, and the job counts."""

from gym_bandits.bench.jobs import Job, PythonJob, Rules, RunError
from gym_bandits.bench.loop import PULLS, STOP
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.checks import Floats, InputError, Ints, UnsuitableError
from gym_bandits.core.compiling import Copies
from gym_bandits.core.seeding import run_seeds
from gym_bandits.rl.budget import Spent
from gym_bandits.rl.learner import Learner, Pull


def check_learner(learner: Learner, bandit: Bandit, rules: Rules) -> None:
    if (rules.delay, rules.batch) != (0, 1):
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


class LearningJob(Job):
    needs_process = True
    usual_pull_seconds = 4e-4

    def prepare(self) -> None:
        PythonJob(self.recipe, self.bandit, self.rules).prepare()

    def fill(self, runs: range, curves: Floats, pulls: Ints, control: Ints) -> None:
        def recording(bandit: Bandit, row: int) -> Pull:
            note = PythonJob.noter(bandit)

            def pull(arm: int) -> float:
                if control[STOP]:
                    raise Spent
                reward: float = bandit._bound_play(arm)
                control[PULLS] += 1
                if bandit.t in columns:
                    note(curves, pulls, row, columns[bandit.t])
                return reward

            return pull

        columns = {t: column for column, t in enumerate(self.rules.checkpoints)}
        build, copies = self.recipe.builder(self.bandit), Copies(self.bandit)
        for row, seeds in enumerate(run_seeds(self.rules.seed, runs).tolist()):
            bandit = copies.fresh()
            try:
                bandit._bound_begin(seeds[0], 0)
                build(seed=seeds[1]).training.run(recording(bandit, row))
            except Exception as error:
                if control[STOP]:
                    return
                raise RunError.at(runs[row], bandit.t, error) from error
