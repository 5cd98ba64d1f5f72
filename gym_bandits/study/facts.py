"""The facts that a study keeps of its pairs, agents and environments, beside the runs."""

import contextlib
import functools
import inspect
import numbers
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.agent import Agent
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.recipe import Recipe
from gym_bandits.core.specs import keywords
from gym_bandits.envs.models.stochastic import Stochastic
from gym_bandits.jit.compiling import Copies
from gym_bandits.jit.inspection import names_read
from gym_bandits.maths.thresholds import clean_delta
from gym_bandits.results.record import Facts
from gym_bandits.rl.frozen import is_frozen
from gym_bandits.sim.jobs import Job
from gym_bandits.study.guarantees import bound_for, complexity_for, lai_robbins_for

_NOT_ARGUMENTS = ("n_arms", "horizon", "max_episode_steps", "render_mode")
_SAMPLED_RUNS = 32  # two random arms keep their order in all these runs with a chance of 2⁻³¹


def facts_of(job: Job, delta: float | None) -> Facts:
    """The facts, as strict JSON. `delta` is the study's, if it stops at a confidence."""
    bandit = job.bandit
    facts: Facts = {"n_arms": bandit.n_arms, "arm_names": bandit.arm_names}
    if job.rules.recorder.objective == "identification":
        delta = delta and clean_delta(job.recipe.arguments.get("delta", delta))
        facts |= {"limit": bandit.horizon, "delta": delta}
        facts["complexity"] = complexity_for(bandit, delta)
    else:
        bound = bound_for(job)
        facts |= {
            "t": list(job.rules.checkpoints),
            "bound": bound and {"name": bound.name, "values": list(map(_finite, bound.values))},
            "lai_robbins": _finite(lai_robbins_for(bandit)),
            "leap": job.leaps,
            "rank_by": bandit.rank_by,
            "largest_gap": _finite(
                np.ptp(bandit.means if _is_fixed(bandit) else bandit.reward_range)
            ),
            "plans_ahead": _plans_ahead(job.recipe),
        }
    if bandit._found_as:
        facts["trap"] = bandit._found_as
    return facts | {"pretrained": is_pretrained(job)}


def is_pretrained(job: Job) -> bool:
    """Whether the agent is a frozen model, on a bandit whose runs all begin with one best action.

    A model keeps no record of what it was trained on, so any such model may know the answer. With
    contexts the answer is a rule, which a shuffle hides only if the arms have no features.
    """
    shape = job.bandit._context_shape or ()
    if not is_frozen(job.recipe.factory) or (job.bandit.shuffle and len(shape) < 2):
        return False
    if shape:
        redraws = getattr(job.bandit, "resample", False)
        return not (redraws and getattr(job.bandit, "draws_theta", True))
    copies, best_arms = Copies(job.bandit), set()
    for seed in range(_SAMPLED_RUNS):
        bandit = copies.fresh()
        with contextlib.suppress(Exception):  # the runs will report it, with its place
            bandit._bound_begin(seed, 0)
        means = bandit._coming_means()
        best_arms.add((means == means.max()).tobytes())
        if len(best_arms) > 1:
            return False
    return True


def _plans_ahead(recipe: Recipe) -> bool:
    """Whether the agent may act on its horizon. Every `Agent` is told it, but few read it."""
    factory: Any = recipe.factory
    is_agent = isinstance(factory, type) and issubclass(factory, Agent)
    return _reads_horizon(factory) if is_agent else "horizon" in recipe.named


@functools.lru_cache(1024)
def _reads_horizon(cls: type[Agent]) -> bool:
    own = () if cls.__init__ is Agent.__init__ else inspect.signature(cls).parameters
    return cls.needs_horizon or "horizon" in {*own, *names_read(cls, but=Agent)}


def about_agent(recipe: Recipe) -> Facts:
    arguments, defaults = _as_json(recipe.arguments), _defaults(recipe.named)
    return {"name": recipe.name, "arguments": arguments, "defaults": defaults}


def about_env(bandit: Bandit, arguments: Mapping[str, Any]) -> Facts:
    """The model and its parameters. `gap` is the best mean's lead over the next, on fixed arms."""
    about: Facts = {"model": type(bandit).__name__, "n_arms": bandit.n_arms}
    about["horizon"], means = bandit.horizon, np.asarray(bandit.means, float)
    if _is_fixed(bandit) and (worse := means[means < means.max()]).size:
        about["gap"] = float(f"{means.max() - worse.max():.10g}")  # so that 0.9 − 0.8 is 0.1
    given = {key: value for key, value in arguments.items() if value is not None}
    values = _defaults(keywords(type(bandit))[0]) | _as_json(given)
    about["arguments"] = {k: v for k, v in values.items() if k not in _NOT_ARGUMENTS}
    return about | {"checksum": _checksum(bandit)}


def _checksum(bandit: Bandit) -> str:
    """Of its public arrays: the means, and any table, log or data set."""
    total = 0
    for name, value in sorted(vars(bandit).items()):
        if name[0] != "_" and isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            total = zlib.crc32(value.ravel().data, total)
    return f"{total:08x}"


def _is_fixed(bandit: Bandit) -> bool:
    """Whether `means` holds in every round of every run."""
    is_drawn = type(bandit).start not in (Bandit.start, Stochastic.start)
    return not (is_drawn or bandit._means_may_change() or getattr(bandit, "resample", False))


def _defaults(named: Mapping[str, inspect.Parameter]) -> Facts:
    return _as_json(
        {k: p.default for k, p in named.items() if isinstance(p.default, str | int | float)}
    )


def _as_json(arguments: Mapping[str, Any]) -> Facts:
    def plain(value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, str | int | None):
            return value
        is_finite = isinstance(value, numbers.Real) and np.isfinite(float(value))
        return float(value) if is_finite else checks.brief(value)

    return {key: plain(value) for key, value in arguments.items()}


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and np.isfinite(value) else None
