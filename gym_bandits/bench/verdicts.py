"""Jobs whose runs end in a recommended arm. Each builds on the job that a benchmark would use."""

import copy
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_bandits.bench.choice import job_for
from gym_bandits.bench.jobs import INT_ROWS, INTS, CompiledJob, Job, Rules, RunError, whole_rounds
from gym_bandits.bench.loop import PULLS, STOP, STRETCH
from gym_bandits.core import checks
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.checks import Floats, Ints
from gym_bandits.core.compiling import Copies, home_of, native, working_time
from gym_bandits.core.layout import aligned_words
from gym_bandits.core.plain import Plain
from gym_bandits.core.primitives import move
from gym_bandits.core.recipe import Recipe
from gym_bandits.core.seeding import run_seeds

ARM, DONE = range(2)  # the columns of the answers


class Verdicts(NamedTuple):
    """The fields of an `Identified` that grow with the runs."""

    pulls: Ints
    recommended: Ints
    simple_regret: Floats
    done: NDArray[np.bool_]
    seconds: float


def play_out(agent: Any, stopper: Any, pull: Any, limit: int, control: Ints) -> bool:
    """Play `limit` rounds, or until `stopper.done`, which is returned. `stopper` may be None."""
    for t in range(limit + 1):
        if stopper is not None:  # noqa: SIM102 (alone, the compiler can prune it)
            if stopper.done:
                return True
        if t == limit or control[STOP]:
            break
        arm = agent._checked_choice()
        agent._take_reward(arm, pull(arm), 0.0)
        if t % STRETCH == STRETCH - 1:
            control[PULLS] += STRETCH
    return False


def play_runs(
    agent: Any,
    stopper: Any,
    bandit: Any,
    agent_blocks: Ints,
    bandit_blocks: Ints,
    seeds: Ints,
    pulls: Ints,
    answers: Ints,
    control: Ints,
) -> None:
    """The objects live in the first row of their blocks; the second holds them unused."""
    agent_words, bandit_words = agent_blocks.shape[1], bandit_blocks.shape[1]
    for run in range(len(seeds)):
        move(agent_blocks, agent_words, agent_blocks, 0, agent_words)
        move(bandit_blocks, bandit_words, bandit_blocks, 0, bandit_words)
        bandit._begin_episode(seeds[run, 0], 0)
        agent._begin_run(seeds[run, 1])
        answers[run, DONE] = play_out(agent, stopper, bandit._play_round, bandit.horizon, control)
        action = agent.recommend()
        if not 0 <= action < bandit.n_arms:
            raise ValueError("recommend() must return an arm from 0 to n_arms - 1, not", action)
        answers[run, ARM] = bandit._arm_of_action[action]
        for arm in range(bandit.n_arms):
            pulls[run, arm] = bandit.counts[arm]


class VerdictJob(Job):
    """Adds the judging of each run's answer. The bandit's horizon is the budget, or the cap."""

    def play(self, runs: range, control: Ints) -> Any:
        pulls = np.zeros((len(runs), self.bandit.n_arms), np.int64)
        answers = np.zeros((len(runs), 2), np.int64)
        self.prepare()
        start = working_time()
        self.answer(runs, pulls, answers, control)
        seconds = working_time() - start
        arms, regret = answers[:, ARM].copy(), np.zeros(len(runs))
        copies = Copies(self.bandit)
        for row, seed in enumerate(run_seeds(self.rules.seed, runs)[:, 0].tolist()):
            bandit = copies.fresh()
            bandit._bound_begin(seed, 0)  # each run may have its own means
            means = bandit._coming_means()
            regret[row] = means.max() - means[arms[row]]
        return Verdicts(pulls, arms, regret, answers[:, DONE] > 0, seconds)

    def answer(self, runs: range, pulls: Ints, answers: Ints, control: Ints) -> None:
        raise NotImplementedError


class MostPulledJob(VerdictJob):
    """For an agent that only minimises regret: a benchmark's own runs, and their favourite arms."""

    def __init__(self, inner: Job) -> None:
        super().__init__(inner.recipe, inner.bandit, inner.rules)
        self.inner = inner
        vars(self).update(needs_process=inner.needs_process, frees_gil=inner.frees_gil)

    @property
    def usual_pull_seconds(self) -> float:
        return self.inner.usual_pull_seconds

    @property
    def together(self) -> int:
        return self.inner.together

    def prepare(self) -> None:
        self.inner.prepare()

    def answer(self, runs: range, pulls: Ints, answers: Ints, control: Ints) -> None:
        pulls[:] = self.inner.play(runs, control).pulls
        tied = (pulls == pulls.max(axis=1, keepdims=True)).cumsum(axis=1)
        lots = run_seeds(self.rules.seed, runs)[:, 1] / 2**32  # uniform, and the run's own
        answers[:, ARM] = (tied > (lots * tied[:, -1])[:, None]).argmax(axis=1)


class PythonVerdictJob(VerdictJob):
    def prepare(self) -> None:
        bandit = copy.deepcopy(self.bandit)
        _ = bandit._bound_begin, bandit._bound_play

    def answer(self, runs: range, pulls: Ints, answers: Ints, control: Ints) -> None:
        build, copies = self.recipe.builder(self.bandit), Copies(self.bandit)
        n_arms, limit = self.bandit.n_arms, self.bandit.horizon
        for row, seeds in enumerate(run_seeds(self.rules.seed, runs).tolist()):
            if control[STOP]:
                return
            bandit = copies.fresh()
            try:
                bandit._bound_begin(seeds[0], 0)
                agent = build(seed=seeds[1])
                player, stopper = Plain(agent, n_arms), agent if hasattr(agent, "done") else None
                done = play_out(player, stopper, bandit._bound_play, limit, control)
                answers[row] = bandit._arm_of_action[checks.arm(agent.recommend(), n_arms)], done
            except Exception as error:
                raise RunError.at(runs[row], whole_rounds(bandit, error), error) from error
            pulls[row] = bandit.counts


class CompiledVerdictJob(VerdictJob, CompiledJob):
    """Runs end at different times, so they are played one after another."""

    @property
    def together(self) -> int:
        return 1

    def prepare(self) -> None:
        if self._loaded is None:
            agent = self.recipe.build(self.bandit, 0)
            stops = hasattr(agent, "done")
            player, bandit = home_of(agent), home_of(copy.deepcopy(self.bandit))
            layouts = player.layout, player.layout if stops else None, bandit.layout
            play = native(play_runs, *layouts, *[INT_ROWS] * 5, INTS, nogil=True)
            self._loaded = play, stops, player.block, bandit.block

    def answer(self, runs: range, pulls: Ints, answers: Ints, control: Ints) -> None:
        play, stops, *blocks = self._loaded or ()
        rows = [aligned_words(2 * len(block.words)).reshape(2, -1) for block in blocks]
        for row, block in zip(rows, blocks, strict=True):
            row[1] = block.words
        agent, bandit = (row.ctypes.data for row in rows)
        seeds = run_seeds(self.rules.seed, runs)
        try:
            play(agent, agent if stops else None, bandit, *rows, seeds, pulls, answers, control)
        except Exception:
            # The same run again from Python, which can tell the run and the round.
            unfinished = int(np.count_nonzero(pulls.any(axis=1)))
            rest = runs[unfinished : unfinished + 1]
            PythonVerdictJob(self.recipe, self.bandit, self.rules).play(rest, control)
            raise


def verdict_job_for(recipe: Recipe, bandit: Bandit, rules: Rules) -> VerdictJob:
    job = job_for(recipe, bandit, rules)
    if not hasattr(recipe.build(bandit, 0), "recommend"):
        return MostPulledJob(job)
    kind = CompiledVerdictJob if isinstance(job, CompiledJob) else PythonVerdictJob
    return kind(recipe, bandit, rules)
