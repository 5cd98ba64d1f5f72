"""`gym-bandits describe`."""

import contextlib
import inspect
import re
from collections.abc import Callable, Iterator
from typing import Any

from gym_bandits.core import checks
from gym_bandits.core.agent import Setting
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.registry import AGENTS, BANDITS
from gym_bandits.core.specs import keywords, write_spec
from gym_bandits.envs.adapter import build_bandit
from gym_bandits.envs.models.oblivious import Alternating, Pieces, Table, adversarial
from gym_bandits.errors import InputError
from gym_bandits.report.formats import plain
from gym_bandits.rl.presets import Preset
from gym_bandits.study.suites import LATEST, SUITES, suite_named
from gym_bandits.study.suites.suite import Suite

_SET_BY_STUDY = (
    "n_arms",
    *Setting.__annotations__,
    "context_shape",
    "context_kind",
    "pull_episodes",
    "env",
)


def describe(name: str, /) -> None:
    """Print the rule, parameters and defaults of an agent, an environment or a suite.

    Args:
        name: A name from `gym-bandits list`, or a class of yours, as in my_file.py:MyAgent.
    """
    envs, agents, suites = BANDITS.names(), AGENTS.names(), [*SUITES, *LATEST]
    if ":" not in name and not name.endswith(".py"):
        checks.one_of("name", name, [*agents, *envs, *suites])
    if name in suites and name not in agents:
        lines = _suite(suite_named(name))
    else:
        factory = (BANDITS if name in envs else AGENTS).find(name)
        is_bandit = isinstance(factory, type) and issubclass(factory, Bandit)
        lines = _model(name, factory, is_bandit or name in envs)
    print(*map(plain, lines), sep="\n")


def _suite(suite: Suite) -> Iterator[str]:
    yield from (suite.name, "", suite.about, "", "Environments:")
    for label, (name, arguments) in suite.envs.items():
        yield f"  {label}: {write_spec(name, arguments, repr)}"
    yield from ("", "Agents:")
    for label, recipe in suite.agents.items():
        yield f"  {label}: {recipe.name}" if label in suite.by_contexts else f"  {label}"
    yield from ("", f"Runs: {suite.runs:,}")


def _model(name: str, factory: Callable[..., Any], is_env: bool) -> Iterator[str]:
    # Its own docstring only: a base class's would state another rule.
    doc = inspect.cleandoc(getattr(factory, "func", factory).__doc__ or "It has no docstring.")
    paragraphs = (text for text in re.split(r"\n\s*\n", doc) if not text.startswith(">>>"))
    yield from (name, "", *"\n\n".join(paragraphs).splitlines(), "")
    defaults, takes_more = _defaults(factory), keywords(factory)[1]
    # These two keep defaults where their signatures do not show them.
    if factory is adversarial:
        defaults = _defaults(Pieces) | _defaults(Alternating) | _defaults(Table) | defaults
        takes_more = False
    elif isinstance(factory, type) and issubclass(factory, Preset):
        defaults |= factory.settings
    told = [] if is_env else [key for key in _SET_BY_STUDY if key in defaults]
    own = [
        f"  {key} (required)" if default is inspect.Parameter.empty else f"  {key}={default!r}"
        for key, default in defaults.items()
        if key not in told
    ]
    own += ["  and other keywords, which it passes on"] if takes_more else []
    yield from ("Parameters and defaults:", *(own or ["  none"]))
    if told:
        yield from ("", f"A study gives it: {', '.join(told)}.")
    if is_env:
        with contextlib.suppress(InputError):  # it needs arguments
            bandit = build_bandit(factory, {})
            low, high = bandit.reward_range
            yield ""
            yield (
                f"By default: {bandit.n_arms:,} arms, {bandit.horizon:,} pulls, rewards in "
                f"[{low:g}, {high:g}], ranked by {bandit.rank_by}."
            )


def _defaults(factory: Callable[..., Any]) -> dict[str, Any]:
    """Each keyword's default. A subclass is taken to supply those that its bases require."""
    named = keywords(factory)[0]
    makers = factory.__mro__ if isinstance(factory, type) else [factory]
    found: dict[str, Any] = {}
    for maker in reversed(makers):
        with contextlib.suppress(ValueError):  # written in C
            found |= {key: p.default for key, p in inspect.signature(maker).parameters.items()}
    return {
        key: found[key]
        for key, parameter in named.items()
        if found[key] is not parameter.empty or parameter.default is parameter.empty
    }
