import gymnasium as gym
import pytest

import gym_bandits
from gym_bandits.core.seeding import run_seeds


@pytest.fixture
def study():
    """The record of one agent on one environment."""

    def run(env, agent, runs=3, **settings):
        settings = {"runs": runs, "workers": 1, "progress": False, **settings}
        return gym_bandits.benchmark([env], [agent], **settings).records[0]

    return run


@pytest.fixture
def first_run():
    """An environment and an agent, seeded as in run 0 of a benchmark."""

    def make(agent, env_id="Bandit-Bernoulli-v0", **arguments):
        env_seed, agent_seed = run_seeds(0, range(1))[0].tolist()
        env = gym.make(env_id, **arguments)
        env.reset(seed=env_seed)
        return env, gym_bandits.make_agent(agent, env, seed=agent_seed)

    return make


@pytest.fixture
def play():
    """The arms that an agent pulls in its user's own loop."""

    def pulls(env, agent, rounds):
        arms = []
        for _ in range(rounds):
            arms.append(agent.act())
            agent.observe(arms[-1], env.step(arms[-1])[1])
        return arms

    return pulls


@pytest.fixture
def fast():
    """The same class, compiled."""
    return lambda cls: gym_bandits.compiled(type(cls.__name__, (cls,), {}))
