"""`attack`: a search for the bandit on which an agent does worst."""

import itertools
import json
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.checks import Floats
from gym_bandits.core.recipe import Recipe
from gym_bandits.core.seeding import other_seed
from gym_bandits.core.specs import write_spec
from gym_bandits.errors import LOG, InputError, UnsuitableError
from gym_bandits.report.formats import plain, show
from gym_bandits.report.view import Results
from gym_bandits.results.store import Store
from gym_bandits.sim.choice import job_for
from gym_bandits.sim.compiled_job import CompiledJob
from gym_bandits.sim.jobs import Rules
from gym_bandits.sim.recorders import RegretCurves
from gym_bandits.study.benchmark import benchmark, study_of, with_defaults
from gym_bandits.study.entries import bandits, recipes
from gym_bandits.study.execution.progress import Display, display
from gym_bandits.study.storage.identity import Identities, identity
from gym_bandits.study.study import BenchmarkError, Study, feedback_rules
from gym_bandits.study.traps import PIECES, Traps

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HORIZON, MAX_ARMS, MAX_TRIALS = 10_000, 10_000, 10_000_000


class Effort(NamedTuple):
    trials: int  # traps that the evolution tries
    population: int
    runs: int  # of each trial
    finals: tuple[tuple[int, int], ...]  # in each, so many of the best traps get so many runs


COMPILED = Effort(2000, 40, 12, ((20, 60), (5, 300)))
PYTHON = Effort(100, 20, 3, ((8, 10), (2, 30)))
LEARNER = Effort(0, 0, 1, ((3, 3),))
GENERATIONS = 9  # on one seed. A new seed then exposes the traps that led only by chance.


@dataclass(frozen=True)
class Attack:
    """What `attack` returns. It prints as the command does.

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

    def __str__(self) -> str:
        [record] = self.results.records
        error, runs = (f" ± {show(self.stderr)}", "runs") if record.runs > 1 else ("", "run")
        return (
            f'--env "{self.env}"\n{plain(record.agent)} has a regret of {show(self.regret)}{error} '
            f"there, over {record.runs:,} {runs} that took no part in the search."
        )

    def plot(self, *, ax: Any = None, width: float | None = None) -> "Figure":
        """Two panels: the trap's means, and the regret. The keywords are `Results.plot`'s."""
        from gym_bandits.report import style, trap_plot

        return trap_plot.plot_trap(self.env, self.results, style.Place.checked(ax, width))


def attack(
    agent: Any,
    *,
    n_arms: int = 2,
    fixed_arms: bool = False,
    trials: int | None = None,
    horizon: int | None = None,
    runs: int | Mapping[str, int] | None = None,
    learner_runs: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    checkpoints: int | Iterable[int] | None = None,
    delay: int = 0,
    batch: int = 1,
    leap: bool = False,
    out: str | PathLike[str] | None = None,
    executor: Any = None,
    progress: bool = True,
) -> Attack:
    """Search for the rewards, fixed in advance, on which an agent has the most regret.

    The worst case is at least as bad as what this finds. It may be worse. The keywords that are
    not listed here are `benchmark`'s.

    Args:
        agent: One agent, as in `benchmark`.
        n_arms: The number of arms. By default, 2.
        fixed_arms: Search only among arms whose means never change.
        trials: About how many traps to try. By default, 2,000 for a compiled agent and 100 for one
            in Python. An RL learner meets only the starting traps.
        horizon: Pulls in a run. By default, 10,000.
        runs: Runs that measure the trap after the search. By default, 1,000 if the agent is
            compiled and else 100.
        out: A folder that keeps the trap and its runs. They are reused if they still hold.

    Raises:
        InputError: As in `benchmark`.
        BenchmarkError: If the agent fails on any trap. The message names that trap.
    """
    settings = {name: value for name, value in locals().items() if name in with_defaults({})}
    if len(players := recipes(agent)) > 1:
        raise InputError("An attack is on one agent. Give one.")
    [(label, recipe)] = players.items()
    trials = None if trials is None else checks.integer("trials", trials, 0, MAX_TRIALS)
    horizon = checks.rounds("horizon", HORIZON if horizon is None else horizon)
    pieces = 1 if checks.flag("fixed_arms", fixed_arms) else PIECES
    traps = Traps(checks.integer("n_arms", n_arms, 2, MAX_ARMS), horizon, pieces)
    try:  # bad input is refused before the search
        draft = study_of({"a trap": traps.entry(traps.starts()[0])}, players, **settings)
    except UnsuitableError:
        if "context_shape" not in recipe.named:
            raise
        raise UnsuitableError(
            f"{label} needs contexts, and a trap shows none. Attack an agent that needs none, or "
            "benchmark this one on the suite contextual."
        ) from None
    if not draft.jobs:
        draft.run()  # raises what the agent's constructor did
    [job] = draft.jobs.values()
    settings["checkpoints"] = job.rules.checkpoints  # an iterator can be read only once
    env = write_spec(*_Search(label, recipe, traps, settings, trials).worst(), repr)
    results = benchmark({"Trap": env}, players, **settings)
    [(regret, stderr)] = results.summary().select("regret", "stderr").rows()
    return Attack(env, regret, np.nan if stderr is None else stderr, results)


class OwnAttack(Bandit):
    """A placeholder, which a study replaces for each agent with the trap that `attack` finds."""

    def __init__(self, n_arms: int, **options: Any) -> None:
        super().__init__(np.zeros(checks.integer("n_arms", n_arms, 2, MAX_ARMS)), **options)

    def reward(self, arm: int) -> float:
        raise InputError("An agent's own attack has no rewards until a study has searched for it.")

    def _facing(self, recipe: Recipe, settings: Mapping[str, Any]) -> Bandit:
        traps = Traps(self.n_arms, self.horizon, PIECES)
        entry = _Search(recipe.label, recipe, traps, settings, None).worst()
        [bandit] = bandits(entry, None, 1).values()
        bandit._found_as = write_spec(*entry, repr)
        return bandit


class _Search:
    """Differential evolution on few runs, then finals between its best traps on more."""

    def __init__(
        self,
        label: str,
        recipe: Recipe,
        traps: Traps,
        settings: Mapping[str, Any],
        trials: int | None,
    ) -> None:
        self.label, self.recipe, self.traps = label, recipe, traps
        self.settings, self.starts = with_defaults(settings), np.array(traps.starts())
        [first] = bandits(traps.entry(self.starts[0]), None, 1).values()
        rules = Rules(checkpoints=(traps.horizon,), **feedback_rules(self.settings))
        self.job = job_for(recipe, first, rules)
        is_compiled, is_learner = isinstance(self.job, CompiledJob), self.job.needs_process
        effort = COMPILED if is_compiled else LEARNER if is_learner else PYTHON
        self.effort = effort if trials is None else effort._replace(trials=trials)
        self.seed = other_seed(rules.seed)
        self.rng, self.seeds = np.random.default_rng(self.seed), itertools.count(self.seed)
        self.runs_played, self.seconds = 0, 0.0

    def worst(self) -> tuple[str, dict[str, Any]]:
        """The trap. With `out`, it is searched for only once."""
        with display(self.settings["progress"]) as shown:
            if self.settings["out"] is None:
                return self.traps.entry(self.searched(shown))
            store = Store(self.settings["out"])
            with store.locked(shown.say):
                path = store.folder / "traps" / f"{self.key()}.json"
                if not path.exists():
                    store.write(path, json.dumps(self.searched(shown).tolist()).encode())
                try:
                    return self.traps.entry(checks.array("It", json.loads(path.read_bytes())))
                except (OSError, ValueError):
                    raise InputError(
                        f"Cannot read {str(path)!r}. Remove it, and the search will run again."
                    ) from None

    def key(self) -> str:
        """A hash of all that decides the search. Some runs show what a hash of the code misses."""
        job = Identities().of(self.job)
        runs = None if job.is_complete else self.regrets(self.starts, 1, self.seed)
        parts = job.digest, runs, tuple(self.effort), self.starts, self.settings["leap"]
        return identity((*parts, Traps, GENERATIONS)).digest[:24]

    def searched(self, shown: Display) -> Floats:
        LOG.info("Attacking %s on %d arms", plain(self.label), self.traps.n_arms)
        shown.follow(self.seconds_left)
        # The starts compete again, since on few runs a rare, large loss may have ousted them.
        points = np.unique([*self.evolved(shown), *self.starts, *self.traps.late_gaps()], axis=0)
        runs = self.effort.runs
        for places, next_runs in (*self.effort.finals, (1, 0)):
            regrets = self.regrets(points, runs, next(self.seeds)).mean(axis=1)
            points, runs = points[np.argsort(-regrets, kind="stable")[:places]], next_runs
        worst: Floats = points[0]
        return worst

    def evolved(self, shown: Display) -> Floats:
        from scipy.optimize import Bounds, differential_evolution

        size = max(self.effort.population, len(self.starts) + 4)
        low, high = np.transpose(self.traps.box)
        others = self.rng.uniform(low, high, (size - len(self.starts), len(low)))
        population, left = np.vstack([self.starts, others]), self.effort.trials // size
        if left < 2:
            return self.starts
        while left >= 2:
            generations = min(GENERATIONS, left - 1)
            population = differential_evolution(
                self.costs,
                Bounds(low, high),
                args=(next(self.seeds), shown),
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

    def costs(self, columns: Floats, seed: int, shown: Display) -> Any:
        """Minus the means. A standard error is added, so that no unlucky run leads the search."""
        runs = self.effort.runs
        regrets = self.regrets(columns.T, runs, seed)
        shown.tick()
        return regrets.std(axis=1) / max(runs - 1, 1) ** 0.5 - regrets.mean(axis=1)

    def regrets(self, points: Floats, runs: int, seed: int) -> Floats:
        """Traps × runs. All traps get the same random numbers."""
        start, entries = time.perf_counter(), [self.traps.entry(point) for point in points]
        labels = [write_spec(*entry, repr) for entry in entries]
        envs = bandits(dict(zip(labels, entries, strict=True)), None, 1)
        own = {"runs": runs, "learner_runs": runs, "seed": seed, "checkpoints": ()}
        settings = self.settings | own | {"out": None, "progress": False}
        # Every trap tells the agent the same, so the checks that chose the first job hold for all.
        study = Study(envs, {self.label: self.recipe}, settings, RegretCurves, {}, type(self.job))
        try:
            records = study.run(settings["executor"]).records
        except BenchmarkError as error:  # it has a line for each trap
            raise BenchmarkError(str(error).splitlines()[0], error.results) from error.__cause__
        self.runs_played += len(points) * runs
        self.seconds += time.perf_counter() - start
        regrets = {record.env: record.values("regret") for record in records}
        return np.array([regrets[label] for label in labels])

    def seconds_left(self) -> float:
        trials, population, runs, finals = self.effort
        planned = (trials + population + len(self.starts)) * runs + sum(a * b for a, b in finals)
        guess = self.job.usual_pull_seconds * self.traps.horizon
        per_run = self.seconds / self.runs_played if self.runs_played else guess
        return per_run * max(planned - self.runs_played, 1)
