"""k-armed bandits for Gymnasium. Importing this package registers the environments."""

import importlib
from typing import TYPE_CHECKING, Any

from gym_bandits.envs.registration import register as register
from gym_bandits.envs.registration import register_all

if TYPE_CHECKING:
    from gym_bandits.agents.base.index import IndexAgent as IndexAgent
    from gym_bandits.checker.check_agent import check_agent as check_agent
    from gym_bandits.core.agent import Agent as Agent
    from gym_bandits.core.bandit import Bandit as Bandit
    from gym_bandits.core.drawing import random_argmax as random_argmax
    from gym_bandits.core.drawing import weighted_draw as weighted_draw
    from gym_bandits.core.resettable import Resettable as Resettable
    from gym_bandits.envs.adapter import BanditEnv as BanditEnv
    from gym_bandits.errors import InputError as InputError
    from gym_bandits.jit.compiling import compiled as compiled
    from gym_bandits.report.view import Results as Results
    from gym_bandits.study.benchmark import benchmark as benchmark
    from gym_bandits.study.benchmark import load as load
    from gym_bandits.study.entries import make_agent as make_agent
    from gym_bandits.study.identify import identify as identify
    from gym_bandits.study.study import BenchmarkError as BenchmarkError

# Each is imported on first use, so that registering the environments costs next to nothing.
_HOMES = {
    "Agent": "core.agent",
    "Bandit": "core.bandit",
    "BanditEnv": "envs.adapter",
    "BenchmarkError": "study.study",
    "IndexAgent": "agents.base.index",
    "InputError": "errors",
    "Resettable": "core.resettable",
    "Results": "report.view",
    "benchmark": "study.benchmark",
    "load": "study.benchmark",
    "check_agent": "checker.check_agent",
    "identify": "study.identify",
    "compiled": "jit.compiling",
    "make_agent": "study.entries",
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
