"""Checks that suit any agent. Each raises a `CheckFailure`, or returns what it found to be true."""

import contextlib
import functools
import io
import itertools
import pickle
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from gym_bandits.checker.candidate import (
    PATTERNS,
    Candidate,
    CheckFailure,
    Scenario,
    first_divergence,
    observer,
    play,
    raised,
)
from gym_bandits.core.agent import RANGES, Agent
from gym_bandits.core.seeding import GENERATOR_TYPES
from gym_bandits.jit.block import attributes_of
from gym_bandits.jit.inspection import python_function, reads_arguments
from gym_bandits.rl.randomness import global_generators

INSPECTED = ("repr", "counts", "means", "indices", "probabilities", "probabilities_for")
LONG_RUN = 100_000
BIAS_RUNS, BIAS_ERRORS, BIAS_SHARE = 100, 6, 0.1
OWN_GENERATOR = "Draw only from self.rng = np.random.default_rng(seed), or an Agent's own self.rng."


def short_scenarios(candidate: Candidate) -> list[Scenario]:
    """One for each pattern of rewards, and then three that are large enough for lazy indices."""
    scenarios = [candidate.vary(pattern=pattern) for pattern in PATTERNS]
    scenarios += [candidate.vary(n_arms=n, horizon=300, seed=n) for n in (2, 5, 20)]
    return list(filter(candidate.takes, scenarios))


def valid_arms(candidate: Candidate) -> str:
    scenarios = short_scenarios(candidate)
    try:
        for scenario in scenarios:
            candidate.pulls(scenario)
    except CheckFailure as fault:
        act = python_function(type(candidate.sample).act)
        if "context_shape" in candidate.recipe.named or not (act and reads_arguments(act)):
            raise
        remedy = "If it uses contexts, take their size from a context_shape in __init__."
        raise CheckFailure(f"{fault} {remedy}") from fault
    return f"in {len(scenarios)} runs, with up to {max(each.n_arms for each in scenarios)} arms"


def reward_families(candidate: Candidate) -> str:
    if not isinstance(candidate.sample, Agent):
        return "rewards in [0, 1] were tried"
    return plays_each(candidate, "family", RANGES, "families")


def plays_each(candidate: Candidate, field: str, values: Iterable[str], attribute: str) -> str:
    """Play each value of a scenario's field that the class declares in an attribute."""
    taken = [value for value in values if candidate.takes(candidate.vary(**{field: value}))]
    for value in taken:
        try:
            candidate.pulls(candidate.vary(**{field: value}))
        except CheckFailure as fault:
            remedy = f"leave {value!r} out of the class's `{attribute}`"
            raise CheckFailure(f"{fault} If it is not meant for them, {remedy}.") from fault
    return ", ".join(taken)


def global_random_state(candidate: Candidate) -> str:
    def states() -> dict[str, bytes]:
        found = {name: generator.get() for name, generator in global_generators().items()}
        return {k: pickle.dumps(v.tolist() if k == "torch" else v) for k, v in found.items()}

    # Two seeds: an agent that seeds a global generator may leave it as its last run did.
    for seed in (1, 2):
        before = states()
        candidate.pulls(candidate.vary(seed=seed))
        for name in (name for name, state in states().items() if before.get(name, state) != state):
            raise CheckFailure(
                f"It seeds or draws from the global generator of {name}, so its pulls depend "
                f"on other code, or other code on it. {OWN_GENERATOR}"
            )
    return "untouched"


def _attributes(agent: object) -> dict[str, Any]:
    return attributes_of(agent) if hasattr(agent, "__dict__") else {}


def _class_state(agent: object) -> dict[str, bytes]:
    """What all instances see: class attributes, and the defaults of `__init__`."""
    state = {}
    for cls in type(agent).__mro__:
        shared = {f"{cls.__name__}.{k}": v for k, v in vars(cls).items() if k[:2] != "__"}
        defaults = [getattr(cls.__init__, f"__{kind}defaults__", None) for kind in ("", "kw")]  # type: ignore[misc]
        for name, value in {**shared, f"a default of {cls.__name__}.__init__": defaults}.items():
            with contextlib.suppress(Exception):  # what cannot be pickled is code, not state
                state[name] = pickle.dumps(value)
    return state


def separate_instances(candidate: Candidate) -> str:
    """Only sharing that changes the pulls is a fault: a class may well cache a table."""
    scenario, other = candidate.usual, candidate.vary(pattern="arms that swap half-way", seed=1)
    before = _class_state(candidate.sample)
    alone, again = candidate.pulls(scenario), candidate.pulls(scenario)
    runs = play(candidate.build(scenario), scenario), play(candidate.build(other), other)
    beside = [arm for arm, _ in zip(*runs, strict=False)]
    changed = [k for k, v in _class_state(candidate.sample).items() if before.get(k) != v]
    if changed if first_divergence(alone, again) else first_divergence(alone, beside):
        raise CheckFailure(
            f"One instance changes another's pulls, through {' or '.join(changed) or 'a global'}. "
            "Create everything that changes inside __init__, and store it on self."
        )
    return "no run was seen to change another"


def seeding(candidate: Candidate) -> str:
    for seed in (0, 2**32 - 1):  # 0 catches `if seed:`
        scenario = candidate.vary(seed=seed)
        if t := first_divergence(candidate.pulls(scenario), candidate.pulls(scenario)):
            raise CheckFailure(
                f"Two runs with seed={seed} and the same rewards diverged in round {t}. "
                f"{OWN_GENERATOR} Pass seed= on to super().__init__, and keep no state in globals."
            )
    one, other = (_attributes(candidate.build(candidate.vary(seed=seed))) for seed in (1, 2))
    names = [name for name, value in one.items() if isinstance(value, GENERATOR_TYPES)]
    if names and all(pickle.dumps(one[name]) == pickle.dumps(other.get(name)) for name in names):
        raise CheckFailure(
            f"self.{names[0]} is the same for every seed, so all runs would share one random "
            "stream. Build it from the seed= that __init__ is given."
        )
    return "a seed fixes the run"


def position_bias(candidate: Candidate) -> str:
    """On identical arms, each position deserves the same share of a run.

    A deterministic agent has to start somewhere, so order alone is no fault. A fault is a share
    that is off by more than BIAS_SHARE, and by more than BIAS_ERRORS standard errors.
    """
    n_arms, openings = candidate.usual.n_arms, set()
    for pattern in ("rewards that are all 0", "fair coins"):
        scenarios = [candidate.vary(pattern=pattern, seed=seed) for seed in range(BIAS_RUNS)]
        runs = [candidate.pulls(scenario) for scenario in scenarios]
        openings |= {run[0] for run in runs}
        shares = np.array([np.bincount(run, minlength=n_arms) / len(run) for run in runs])
        mean, stderr = shares.mean(axis=0), shares.std(axis=0, ddof=1) / np.sqrt(BIAS_RUNS)
        if np.any(abs(mean - 1 / n_arms) > np.maximum(BIAS_SHARE, BIAS_ERRORS * stderr)):
            raise CheckFailure(
                f"With {scenarios[0]}, no arm is better than another, yet they got "
                f"{', '.join(f'{share:.0%}' for share in mean)} of the pulls. Its regret would "
                "depend on the order in which arms are listed. Let every arm be drawn, and break "
                "ties at random: np.argmax takes the first, so use gym_bandits.random_argmax(x, "
                "rng). If it must stay deterministic, compare it only where shuffle=True."
            )
    if len(openings) == 1:
        return f"it always opens with arm {openings.pop()}, but identical arms get like shares"
    return "identical arms get like shares"


def _repickled(agent: object) -> Any:
    """A pickled copy. Classes are kept by reference, as a local class cannot be pickled."""
    classes: dict[int, type] = {}

    class Writer(pickle.Pickler):
        def persistent_id(self, obj: Any) -> int | None:
            return id(classes.setdefault(id(obj), obj)) if isinstance(obj, type) else None

    class Reader(pickle.Unpickler):
        def persistent_load(self, pid: Any) -> type:
            return classes[pid]

    Writer(stream := io.BytesIO()).dump(agent)
    return Reader(io.BytesIO(stream.getvalue())).load()


def pickling(candidate: Candidate) -> str:
    scenario = candidate.usual
    whole = candidate.pulls(scenario)
    for cut in (1, len(whole) // 2):
        agent = candidate.build(scenario)
        done = len(list(itertools.islice(play(agent, scenario), cut)))
        try:
            clone = _repickled(agent)
        except Exception as error:
            raise CheckFailure(
                f"It cannot be pickled ({error}). Keep lambdas, local functions, generators and "
                "open files off self, or write __getstate__ and __setstate__."
            ) from error
        for which, player in (("the copy", clone), ("the original", agent)):
            if t := first_divergence(whole[done:], list(play(player, scenario, done))):
                raise CheckFailure(
                    f"Once it was pickled after round {done}, {which} pulled another arm in round "
                    f"{done + t}. Save all of its state, the generator's included, and change none."
                )
    return "a copy made mid-run carries on alike"


def _inspect(agent: object, names: tuple[str, ...], other_context: Any) -> None:
    for name in names:
        if name == "probabilities_for":
            with contextlib.suppress(AttributeError):  # it has no formula, or is not an `Agent`
                getattr(agent, name)(other_context)
        else:
            _ = repr(agent) if name == "repr" else getattr(agent, name, None)


def inspection_is_pure(candidate: Candidate) -> str:
    scenario = next(filter(candidate.takes, [candidate.vary(horizon=60), candidate.usual]))
    unwatched = candidate.pulls(scenario)
    other_context = replace(scenario, context_seed=scenario.context != "fixed").observations()[0]

    def disturbs(*names: str) -> int:
        agent = candidate.build(scenario)
        look = functools.partial(_inspect, agent, names, other_context)
        return first_divergence(unwatched, list(play(agent, scenario, between=look)))

    if t := disturbs(*INSPECTED):
        culprit = next(filter(disturbs, INSPECTED), "attributes")
        raise CheckFailure(
            f"Reading its {culprit} changed the pull of round {t}. Compute what is shown without "
            "drawing from its generator or storing anything that act() uses."
        )
    return "reading it changes no pull"


def probabilities(candidate: Candidate) -> str:
    """Each arm's pulls must match the sum of the probabilities that it was said to have."""
    scenario = candidate.usual
    agent, rewards = candidate.build(scenario), scenario.rewards()
    shown, (expected, variance, pulls) = scenario.observations(), np.zeros((3, scenario.n_arms))
    observe = observer(agent, scenario, shown)
    for t in range(scenario.horizon):
        try:
            arm = agent.act(shown[t])  # first, since an agent may work them out there
            chances = np.array([agent.probability(each) for each in range(scenario.n_arms)], float)
        except AttributeError:
            return "it gives none"
        except Exception as error:
            raise CheckFailure(f"With {scenario}, its probability() {raised(error)}") from error
        if not (chances.min() >= 0 and chances[arm] > 0 and abs(chances.sum() - 1) < 1e-6):
            raise CheckFailure(
                f"In round {t + 1} it pulled arm {arm}, and its probabilities were {chances}. "
                "They must sum to 1, and be above 0 for an arm that it pulls."
            )
        expected, variance = expected + chances, variance + chances * (1 - chances)
        pulls[arm] += 1
        observe(t, arm, rewards.item(t, arm))
    if np.any(abs(pulls - expected) > BIAS_ERRORS * np.sqrt(abs(variance)) + 2):
        raise CheckFailure(
            f"Its arms had {pulls} pulls, where its probabilities add up to {expected.round(1)}. "
            "Make probability(arm) follow the rule that it chooses by."
        )
    return "they sum to 1, and match its pulls"


def _numbers(agent: object) -> dict[str, Any]:
    """The size of each attribute that is a float, or an array or a list of them."""
    sizes = {}
    for name, value in _attributes(agent).items():
        if isinstance(value, list) and all(isinstance(item, float) for item in value[:50]):
            value = [item for item in value[:50] if isinstance(item, float)]
        elif not isinstance(value, float | np.floating | np.ndarray):
            continue
        if (values := np.asarray(value)).dtype.kind == "f":
            sizes[name] = np.abs(values).max(initial=0)
    return sizes


def _play_long_run(agent: object, scenario: Scenario) -> int:
    """NaN and infinity may be placeholders, so only a number that grew into them is a fault."""
    huge: set[str] = set()
    t = 0
    for t, _ in enumerate(play(agent, scenario), 1):
        if t % 500 == 0 or t & (t - 1) == 0:
            sizes = _numbers(agent)
            for name in sorted(huge & sizes.keys()):
                if not np.isfinite(sizes[name]):
                    raise CheckFailure(
                        f"With {scenario}, self.{name} had overflowed by round {t:,}. Keep "
                        "logarithms and subtract the largest before calling exp, or renormalise."
                    )
            huge = {name for name, size in sizes.items() if 1e100 < size < np.inf}
    return t


def long_runs(candidate: Candidate) -> str:
    horizons = (LONG_RUN, LONG_RUN // 50, candidate.usual.horizon)
    longest = next(h for h in horizons if candidate.takes(candidate.vary(horizon=h)))
    lengths = {
        "one arm that always pays 1": longest,
        "arms that swap half-way": max(longest // 5, candidate.usual.horizon),
        "rewards that are all 0": max(longest // 5, candidate.usual.horizon),
    }
    scenarios = [candidate.vary(pattern=pattern, horizon=h) for pattern, h in lengths.items()]
    return f"up to {max(_play_long_run(candidate.build(s), s) for s in scenarios):,} pulls"
