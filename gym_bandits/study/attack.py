"""`attack`: a search for the bandit on which an agent does worst."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.checks import Floats
from gym_bandits.core.recipe import Recipe
from gym_bandits.core.seeding import other_seed
from gym_bandits.core.specs import write_spec
from gym_bandits.errors import LOG, InputError
from gym_bandits.report.view import Results
from gym_bandits.sim.compiled_job import CompiledJob
from gym_bandits.study.benchmark import benchmark, study_of, with_defaults
from gym_bandits.study.entries import bandits, recipes
from gym_bandits.study.study import MAX_RUNS
from gym_bandits.study.traps import PIECES, Traps

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_ARMS, MAX_TRIALS = 10_000, 10_000_000
_SHARED = ("workers", "delay", "batch", "executor")  # the settings that the search takes over


class Effort(NamedTuple):
    trials: int  # traps tried before the race
    population: int
    runs: int  # of each trial
    race: tuple[tuple[int, int], ...]  # for each heat, its traps and their runs


COMPILED = Effort(2000, 40, 12, ((20, 60), (5, 300)))
PYTHON = Effort(100, 20, 3, ((8, 10), (2, 30)))
LEARNER = Effort(0, 0, 1, ((3, 3),))
GENERATIONS = 9  # on one seed. The next seed measures the survivors again, and so ends lucky ones.


@dataclass(frozen=True)
class Attack:
    """What `attack` returns.

    Attributes:
        env: The trap, as a spec for `benchmark`, `trace` or the command line.
        regret: The agent's mean regret on it, over runs that took no part in the search.
        stderr: The standard error of that.
        results: Those runs: the result of `benchmark(env, agent)` with the same settings.
    """

    env: str
    regret: float
    stderr: float
    results: Results = field(repr=False)

    def plot(self, *, ax: Any = None, width: float | None = None) -> "Figure":
        """Two panels: the trap's means, and the regret. The keywords are `Results.plot`'s."""
        from gym_bandits.report import style, trap_plot

        return trap_plot.plot_trap(self.env, self.results, style.Place.checked(ax, width))


def attack(
    agent: Any,
    *,
    n_arms: int = 2,
    horizon: int = 10_000,
    fixed_arms: bool = False,
    trials: int | None = None,
    runs: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    delay: int = 0,
    batch: int = 1,
    executor: Any = None,
) -> Attack:
    """Search for the rewards, fixed in advance, on which an agent has the most regret.

    The worst case is at least as bad as what this finds. It may be worse.

    Args:
        agent: One agent, as in `benchmark`.
        n_arms: The number of arms. By default, 2.
        horizon: Pulls in a run. By default, 10,000.
        fixed_arms: Search only among arms whose means never change.
        trials: About how many traps to try. By default, 2,000 for a compiled agent and 100 for one
            in Python. An RL learner meets only the traps that are known.
        runs: Runs that measure the trap afterwards. By default, as many as a benchmark plays.

    Raises:
        InputError: As in `benchmark`.
        BenchmarkError: If the agent fails on any trap. The message names that trap.
    """
    runs = None if runs is None else checks.integer("runs", runs, 1, MAX_RUNS)
    settings: dict[str, Any] = {"seed": seed, "workers": workers, "delay": delay, "batch": batch}
    settings |= {"runs": runs, "learner_runs": runs, "executor": executor}
    if len(players := recipes([agent])) > 1:
        raise InputError("An attack is on one agent. Give one.")
    pieces = 1 if checks.flag("fixed_arms", fixed_arms) else PIECES
    n_arms = checks.integer("n_arms", n_arms, 2, MAX_ARMS)
    traps = Traps(n_arms, checks.rounds("horizon", horizon), pieces)
    [recipe] = players.values()
    env = write_spec(*_Search(recipe, traps, settings).worst(trials), repr)
    results = benchmark({"Trap": env}, players, **settings)
    [(regret, stderr)] = results.summary().select("regret", "stderr").rows()
    return Attack(env, regret, np.nan if stderr is None else stderr, results)


class OwnAttack(Bandit):
    """Stands in a study for the trap that `attack` finds for each of its agents."""

    def __init__(self, n_arms: int, **options: Any) -> None:
        super().__init__(np.zeros(checks.integer("n_arms", n_arms, 2, MAX_ARMS)), **options)

    def reward(self, arm: int) -> float:
        raise InputError("An agent's own attack has no rewards until a study has searched for it.")

    def _facing(self, recipe: Recipe, settings: Mapping[str, Any]) -> Bandit:
        entry = _Search(recipe, Traps(self.n_arms, self.horizon, PIECES), settings).worst(None)
        [bandit] = bandits(entry, None, 1).values()
        bandit._found_as = write_spec(*entry, repr)
        return bandit


class _Search:
    """Differential evolution, then a race between its finalists on more runs."""

    def __init__(self, recipe: Recipe, traps: Traps, settings: Mapping[str, Any]) -> None:
        self.recipe, self.traps, given = recipe, traps, with_defaults(settings)
        self.settings: dict[str, Any] = {name: given[name] for name in _SHARED}
        self.settings["progress"] = False
        # Checks the input before any search, and tells how slow the agent is.
        first = traps.entry(traps.starts()[0])
        self.draft = study_of(first, recipe, seed=given["seed"], **self.settings)
        self.seed = other_seed(given["seed"])
        self.rng, self.seeds = np.random.default_rng(self.seed), itertools.count(self.seed)

    def worst(self, trials: int | None) -> tuple[str, dict[str, Any]]:
        job = next(iter(self.draft.jobs.values()), None)
        is_learner = job is not None and job.needs_process
        effort = COMPILED if isinstance(job, CompiledJob) else LEARNER if is_learner else PYTHON
        if trials is not None:
            effort = effort._replace(trials=checks.integer("trials", trials, 0, MAX_TRIALS))
        LOG.info("Attacking %s on %d arms", self.recipe.label, self.traps.n_arms)
        starts = np.array(self.traps.starts())
        # The starts race too, since a search on few runs may leave them for rare, large losses.
        points = np.unique([*self.evolved(starts, effort), *starts], axis=0)
        runs = effort.runs
        for places, next_runs in (*effort.race, (1, 0)):
            regrets = self.regrets(points, runs, next(self.seeds)).mean(axis=1)
            points, runs = points[np.argsort(-regrets, kind="stable")[:places]], next_runs
        return self.traps.entry(points[0])

    def evolved(self, starts: Floats, effort: Effort) -> Floats:
        from scipy.optimize import Bounds, differential_evolution

        size = max(effort.population, len(starts) + 4)
        low, high = np.transpose(self.traps.box)
        others = self.rng.uniform(low, high, (size - len(starts), len(low)))
        population, left = np.vstack([starts, others]), effort.trials // size
        if left < 2:
            return starts
        while left >= 2:
            generations = min(GENERATIONS, left - 1)
            population = differential_evolution(
                self.costs,
                Bounds(low, high),
                args=(effort.runs, next(self.seeds)),
                init=population,
                maxiter=generations,
                tol=0,
                seed=self.rng,
                polish=False,
                updating="deferred",
                vectorized=True,
            ).population
            left -= generations + 1
        return population

    def costs(self, columns: Floats, runs: int, seed: int) -> Any:
        """Minus the means. A standard error is added, so that no unlucky run leads the search."""
        regrets = self.regrets(columns.T, runs, seed)
        return regrets.std(axis=1) / max(runs - 1, 1) ** 0.5 - regrets.mean(axis=1)

    def regrets(self, points: Floats, runs: int, seed: int) -> Floats:
        """Traps × runs. All traps get the same random numbers."""
        entries = [self.traps.entry(point) for point in points]
        labels = [write_spec(*entry, repr) for entry in entries]
        own: Any = {"runs": runs, "learner_runs": runs, "seed": seed, "checkpoints": ()}
        envs = dict(zip(labels, entries, strict=True))
        records = benchmark(envs, self.recipe, **self.settings, **own).records
        regrets = {record.env: record.values("regret") for record in records}
        return np.array([regrets[label] for label in labels])
