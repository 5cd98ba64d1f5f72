import os
import sys

import numpy as np
import pytest

from gym_bandits.results.record import CURVES, Record

# Most tests are small jobs, which would otherwise never meet the machine code.
os.environ.setdefault("GYM_BANDITS_COMPILE", "1")


@pytest.fixture(scope="session")
def regret_record():
    """Builds a record of regret from an array of CURVES × runs × checkpoints."""

    def build(env, agent, t, curves, pulls, seconds=1.0, **facts):
        columns = {f"{name}_curve": curve for name, curve in zip(CURVES, curves, strict=True)}
        columns |= {"pulls": pulls, "seconds": np.full(len(pulls), seconds / len(pulls))}
        return Record(env, agent, {"t": np.asarray(t).tolist(), **facts}, columns)

    return build


@pytest.fixture(autouse=True)
def close_figures():
    """pyplot keeps each figure that `plot` makes, and warns once it has twenty."""
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture(autouse=True, scope="session")
def sb3_log_folder(tmp_path_factory):
    """SB3's `learn` otherwise leaves a new folder in the system's temporary one."""
    os.environ["SB3_LOGDIR"] = str(tmp_path_factory.mktemp("sb3"))
