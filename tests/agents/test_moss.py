import numpy as np
import pytest

from gym_bandits.agents import MOSS
from gym_bandits.errors import InputError


@pytest.mark.parametrize(("noise", "scale"), [(None, 1), (0.3, 0.6)])
@pytest.mark.parametrize("horizon", [3, 300])
@pytest.mark.parametrize("means", [[0.5], [0, 1, 1], np.linspace(0.1, 0.9, 20)])
def test_it_pulls_the_largest_naive_index(follows_index, means, horizon, noise, scale):
    def index(rewards, t):
        n = len(rewards)
        return rewards.mean() + scale * np.sqrt(max(0, np.log(horizon / (len(means) * n))) / n)

    follows_index(MOSS(len(means), horizon=horizon, noise_scale=noise, seed=0), index, means)


def test_it_needs_the_horizon():
    with pytest.raises(InputError, match="horizon"):
        MOSS(2)
