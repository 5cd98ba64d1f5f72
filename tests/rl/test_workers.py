"""Environments and learners in fresh processes, which have imported nothing."""

import functools
import os
import subprocess
import sys

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import SubprocVecEnv

make = functools.partial(gym.make, "gym_bandits:Bandit-Bernoulli-v0", means=[0, 1], horizon=2)


def test_subproc_vec_env_finds_the_colon_id():
    envs = SubprocVecEnv([make], start_method="spawn")
    try:
        envs.reset()
        steps = [envs.step(np.array([arm])) for arm in (0, 1)]
    finally:
        envs.close()
    assert [(reward[0], done[0]) for _, reward, done, _ in steps] == [(0, False), (1, True)]


def test_async_vector_env_finds_the_colon_id_under_spawn():
    envs = gym.vector.AsyncVectorEnv([make] * 2, context="spawn")
    try:
        envs.reset(seed=0)
        assert envs.step(np.array([0, 1]))[1].tolist() == [0, 1]
    finally:
        envs.close()


WITHOUT_SB3 = """
import sys
sys.modules["torch"] = sys.modules["stable_baselines3"] = None
import gymnasium as gym, gym_bandits, gym_bandits.rl.presets

env = gym.make("Bandit-Bernoulli-v0")
print(gym_bandits.make_agent(lambda env: env.step(7), env).act())
try:
    gym_bandits.make_agent("ppo", env)
except gym_bandits.InputError as error:
    print(error)
"""


def test_without_sb3_functions_train_and_presets_say_how_to_install_it():
    output = subprocess.check_output([sys.executable, "-c", WITHOUT_SB3], text=True)
    assert output.startswith("7\n")
    assert "gymnasium-bandits[sb3]" in output


NOT_INSTALLED = """
import sys
from importlib.metadata import Distribution

sys.modules["torch"] = sys.modules["stable_baselines3"] = None
find, hidden = Distribution.from_name, ("torch", "stable-baselines3", "stable_baselines3")
Distribution.from_name = lambda name: find(f"{name}-absent" if name in hidden else name)
"""
STORED_STUDY = """
import gym_bandits

def train(env):
    while True:
        env.step(0)

env = "Bandit-Bernoulli-v0(means=[0, 1])"
results = gym_bandits.benchmark(env, [train], horizon=9, runs=1, workers=1, out="study")
print(results.summary()["regret"][0])
"""


def test_a_training_function_enters_a_study_without_sb3_or_torch(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(NOT_INSTALLED)  # so that workers lack them too
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": path}, "text": True}
    assert float(subprocess.check_output([sys.executable, "-c", STORED_STUDY], **options)) == 9


WHILE_TIMED = """
import sys
import numpy as np
from gym_bandits.core.recipe import Recipe
from gym_bandits.envs.models.stochastic import Bernoulli
from gym_bandits.sim.jobs import Rules
from gym_bandits.sim.learning import LearningJob

class Watched(LearningJob):
    def fill(self, *arguments):
        before = set(sys.modules)
        super().fill(*arguments)
        print(len(set(sys.modules) - before))

def train(env):
    import torch
    weight = torch.ones(1, requires_grad=True)
    optimiser = torch.optim.RMSprop([weight])
    while True:
        (weight * env.step(0)[1]).backward()
        optimiser.step()

for agent in train, "ppo", "a2c", "dqn(learning_starts=60)":
    job = Watched(Recipe.of(agent), Bernoulli(horizon=70), Rules(0, (70,)))
    job.play(range(1), np.zeros(2, np.int64))
"""


def test_a_new_worker_imports_nothing_while_a_learner_is_timed():
    output = subprocess.check_output([sys.executable, "-c", WHILE_TIMED], text=True)
    assert output.split() == ["0"] * 4
