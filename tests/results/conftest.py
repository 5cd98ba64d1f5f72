import numpy as np
import pytest


@pytest.fixture
def record(regret_record):
    """Builds a record whose regret rises in a straight line to the given final values."""

    def build(agent, finals, env="e", t=(1, 10, 100), extra_dynamic=0, **fields):
        t = np.array(t)
        regret = np.outer(finals, t / t[-1])
        dynamic = regret + extra_dynamic * t / t[-1]
        curves = np.stack([regret, dynamic, t - regret, np.ones_like(regret) * t / 4])
        fields.setdefault("pulls", np.tile([t[-1] - 1, 1], (len(regret), 1)))
        return regret_record(env, agent, t, fields.pop("curves", curves), seconds=0.002, **fields)

    return build
