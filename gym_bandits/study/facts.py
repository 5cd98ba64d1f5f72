"""The facts that a record keeps of its pair, beside the runs."""

import contextlib

import numpy as np

from gym_bandits.jit.compiling import Copies
from gym_bandits.maths.thresholds import clean_delta
from gym_bandits.results.record import Facts
from gym_bandits.rl.frozen import is_frozen
from gym_bandits.sim.jobs import Job
from gym_bandits.study.guarantees import bound_for, complexity_for, lai_robbins_for

_SAMPLED_RUNS = 32  # two arms drawn anew keep their order this often once in two billion times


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
        }
    return facts | {"pretrained": is_pretrained(job)}


def is_pretrained(job: Job) -> bool:
    """Whether the agent is a frozen model, on a bandit whose runs all begin with one best action.

    A model keeps no record of what it was trained on, so any such model may know the answer.
    """
    if not is_frozen(job.recipe.factory) or job.bandit.shuffle:
        return False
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


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and np.isfinite(value) else None
