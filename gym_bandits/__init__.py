"""k-armed bandits for Gymnasium. Importing this package registers the environments."""

import importlib
from typing import TYPE_CHECKING, Any

from gym_bandits.envs.registration import register as register
from gym_bandits.envs.registration import register_all

if TYPE_CHECKING:
    from gym_bandits.bench.api import benchmark as benchmark
    from gym_bandits.bench.api import load as load
    from gym_bandits.bench.checker import check_agent as check_agent
    from gym_bandits.bench.entries import make_agent as make_agent
    from gym_bandits.bench.identify import identify as identify
    from gym_bandits.bench.study import BenchmarkError as BenchmarkError
    from gym_bandits.core.agent import Agent as Agent
    from gym_bandits.core.bandit import Bandit as Bandit
    from gym_bandits.core.bases.index import IndexAgent as IndexAgent
    from gym_bandits.core.checks import InputError as InputError
    from gym_bandits.core.compiling import compiled as compiled
    from gym_bandits.core.drawing import random_argmax as random_argmax
    from gym_bandits.core.drawing import weighted_draw as weighted_draw
    from gym_bandits.core.resettable import Resettable as Resettable
    from gym_bandits.envs.adapter import BanditEnv as BanditEnv
    from gym_bandits.report.view import Results as Results

# Each is imported on first use, so that registering the environments costs next to nothing.
_HOMES = {
    "Agent": "core.agent",
    "Bandit": "core.bandit",
    "BanditEnv": "envs.adapter",
    "BenchmarkError": "bench.study",
    "IndexAgent": "core.bases.index",
    "InputError": "core.checks",
    "Resettable": "core.resettable",
    "Results": "report.view",
    "benchmark": "bench.api",
    "load": "bench.api",
    "check_agent": "bench.checker",
    "identify": "bench.identify",
    "compiled": "core.compiling",
    "make_agent": "bench.entries",
    "random_argmax": "core.drawing",
    "weighted_draw": "core.drawing",
}


def __dir__() -> list[str]:
    return sorted([*_HOMES, "register"])


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in ("agents", "rl", "theory"):
            return importlib.import_module(f"{__name__}.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


register_all()
