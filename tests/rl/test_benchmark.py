"""Learners in a benchmark: what may enter, and that every pull counts once."""

import contextlib
import copy
import functools
import math
import re
import sys
import tempfile
import threading
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import sb3_contrib
import stable_baselines3 as sb3

import gym_bandits
from gym_bandits import BenchmarkError, InputError
from gym_bandits.core.recipe import Recipe
from gym_bandits.envs.models.stochastic import Bernoulli
from gym_bandits.errors import warn_once
from gym_bandits.results.record import Record
from gym_bandits.rl import presets
from gym_bandits.rl.budget import BudgetEnv, StopTraining
from gym_bandits.sim.choice import job_for
from gym_bandits.sim.jobs import Rules, RunError

ENV = "Bandit-Bernoulli-v0(n_arms=3, resample=True)"
AUER_12 = "Bandit-Bernoulli-v0(means=[.9, .8, .8, .8, .7, .7, .7, .6, .6, .6])"
benchmark = functools.partial(gym_bandits.benchmark, workers=1, progress=False)


def play_here(agent, horizon=100, runs=range(1), model=Bernoulli):
    """A benchmark's job, without the cost of a process."""
    bandit = model(n_arms=3, resample=True, horizon=horizon)
    job = job_for(Recipe.of(agent), bandit, Rules(0, (horizon // 2, horizon)))
    return Record("env", "agent", {}, job.play(runs, np.zeros(2, np.int64)))


class RoundRobin:
    def __init__(self, n_arms, seed):
        self.n_arms, self.t = n_arms, 0

    def act(self, obs):
        return self.t % self.n_arms

    def observe(self, arm, reward):
        self.t += 1


def test_stock_ppo_is_cut_at_the_horizon():
    assert play_here("ppo(stock=True)").pulls.sum() == 100  # its first rollout is 2,048 long


@pytest.mark.parametrize(
    "agent",
    [
        "ppo(learning_rate=0.01)",
        "a2c",
        "dqn(learning_starts=10)",
        sb3.A2C,
        (sb3.PPO, {"n_steps": 32, "batch_size": 32, "n_epochs": 1}),
        "sb3_contrib:TRPO(n_steps=64, batch_size=64)",
        "sb3_contrib:QRDQN(learning_starts=90)",
        sb3_contrib.RecurrentPPO,
        sb3_contrib.MaskablePPO,
        sb3_contrib.ARS,
    ],
    ids=str,
)
def test_every_way_to_name_a_learner_plays_the_horizon(agent):
    assert play_here(agent).pulls.sum() == 100


def test_a_run_does_not_depend_on_the_runs_before_it():
    both, second = play_here("a2c", runs=range(2)), play_here("a2c", runs=range(1, 2))
    np.testing.assert_array_equal(both.curves[:, 1:], second.curves)


def test_seeds_resets_copies_and_overshoot_change_no_reward():
    def unruly(env):
        twin = copy.deepcopy(env)
        for t in range(10**9):
            try:
                if t % 7 == 0:
                    env.reset(seed=t)
                (twin if t % 2 else env).step(np.int64(t % 3))
            except Exception:
                pass

    np.testing.assert_array_equal(play_here(unruly).curves, play_here(RoundRobin).curves)


def test_a_vectorised_training_loop_shares_one_budget():
    def train(env, horizon, copies):
        envs = gym.vector.SyncVectorEnv([lambda: copy.deepcopy(env)] * copies)
        envs.reset(seed=0)
        for _ in range(horizon):
            envs.step(np.arange(copies))

    np.testing.assert_array_equal(
        play_here((train, {"copies": 3})).curves, play_here(RoundRobin).curves
    )


def test_workers_give_what_the_callers_process_does_and_report_an_early_stop():
    def quitter(env):
        for _ in range(9):
            env.step(0)

    with pytest.raises(BenchmarkError, match="stopped after 9 of 100 pulls") as caught:
        benchmark(ENV, ["ppo", quitter], horizon=100, runs=12, learner_runs=2)
    summary = caught.value.results.summary()
    assert summary["runs"].to_list() == [2]
    here = play_here("ppo", runs=range(2)).curves[0, :, -1]
    assert summary["regret"][0] == pytest.approx(here.mean())


def in_whole_batches(env, horizon, rounding):
    for t in range(rounding(horizon / 32) * 32):
        env.step(t % 3)


def test_a_learner_that_rounds_down_is_told_the_remedy_which_works():
    with pytest.raises(RunError, match=r"96 of 100 pulls.* math.ceil\(horizon / batch\) \* batch"):
        play_here((in_whole_batches, {"rounding": math.floor}))
    rounded_up = play_here((in_whole_batches, {"rounding": math.ceil}))
    np.testing.assert_array_equal(rounded_up.curves, play_here(RoundRobin).curves)


def fails_after(env, pulls, error):
    try:
        for t in range(pulls):
            env.step(t % 3)
    except BaseException as stop:  # as a task group would
        raise BaseExceptionGroup("stopped", [stop]) from None
    raise error


@pytest.mark.parametrize(("pulls", "logged"), [(100, "OSError('disk')"), (101, "'stopped'")])
def test_an_error_after_the_last_pull_is_logged_and_the_run_counts(pulls, logged, caplog):
    warn_once.cache_clear()
    entry = fails_after, {"pulls": pulls, "error": OSError("disk")}
    played, expected = play_here(entry, runs=range(2)), play_here(RoundRobin, runs=range(2))
    np.testing.assert_array_equal(played.curves, expected.curves)
    assert logged in caplog.text
    agent = gym_bandits.make_agent(entry, gym.make("Bandit-Bernoulli-v0", horizon=100))
    for _ in range(100):
        agent.observe(agent.act(), 0.0)
    assert agent.t == 100


def test_an_earlier_error_or_an_interrupt_still_ends_the_run():
    with pytest.raises(RunError, match="round 100: OSError: disk"):
        play_here((fails_after, {"pulls": 99, "error": OSError("disk")}))
    with pytest.raises(KeyboardInterrupt):
        play_here((fails_after, {"pulls": 100, "error": KeyboardInterrupt()}))


@pytest.mark.parametrize("caught", [Exception, BaseException])
@pytest.mark.parametrize("failing_round", [5, 100])
def test_a_loop_that_catches_errors_cannot_hide_the_bandits(failing_round, caught):
    class Failing(Bernoulli):
        def advance(self, arm, reward):
            if self.t == failing_round:
                raise OSError("disk")

    def train(env):
        for _ in range(200):
            with contextlib.suppress(caught):
                env.step(0)

    with pytest.raises(RunError, match="OSError: disk"):
        play_here(train, model=Failing)


def test_a_script_that_exits_with_an_error_is_quoted():
    with pytest.raises(RunError, match="bad flag"):
        play_here(lambda env: sys.exit("bad flag"))


def test_threads_make_no_pull_past_the_horizon():
    def pull(arm):
        time.sleep(0.005)  # lets the other threads run
        pulled.append(arm)
        return 0.0

    def train():
        with contextlib.suppress(StopTraining):
            for _ in range(5):
                env.step(0)

    env, pulled = BudgetEnv(2, 5), []
    env.budget.pull = pull
    threads = [threading.Thread(target=train) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(pulled) == 5


@pytest.mark.parametrize("verbose", [0, 1])
def test_a_learner_leaves_no_log_folder(verbose, tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("SB3_LOGDIR")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    play_here(("ppo", {"verbose": verbose}))
    assert not list(tmp_path.glob("SB3*"))
    assert ("total_timesteps" in capsys.readouterr().out) == verbose


def test_an_override_of_act_is_used():
    class Counting(presets.A2C):
        def act(self, obs=None):
            calls.append(obs)
            return super().act(obs)

    calls = []
    np.testing.assert_array_equal(play_here(Counting).curves, play_here("a2c").curves)
    assert len(calls) == 100


@pytest.mark.parametrize(
    ("agent", "options", "message"),
    [
        ("ppo(learning_rat=0.1)", {}, "Did you mean 'learning_rate'"),
        ("ppo(learning_rate=-1)", {}, "learning rate"),
        ("ppo(stock=1)", {}, "True or False"),
        ("ppo(env='CartPole-v1')", {}, "cannot set env="),
        ("ppo(horizon=10000)", {}, "cannot set horizon="),
        (sb3.SAC, {}, "discrete actions"),
        ((lambda env, rate=1: None, {"rat": 2}), {}, "Did you mean 'rate'"),
        ("ppo", {"delay": 1}, "delay= or batch="),
        ("dqn", {"batch": 2}, "delay= or batch="),
    ],
)
def test_bad_input_is_refused_before_any_work(agent, options, message):
    with pytest.raises(InputError, match=message):
        benchmark(ENV, [agent], **options)


@pytest.mark.slow
def test_each_preset_is_under_300_on_auers_instance_12():
    summary = benchmark(AUER_12, ["ppo", "a2c", "dqn"], horizon=10_000, runs=10).summary()
    assert summary["regret"].max() < 300


@pytest.mark.parametrize(
    "agent", [("dqn", {"gamma": float("nan")}), "dqn(learning_rate=inf)", "a2c(ent_coef='x')"]
)
def test_nonsense_hyper_parameters_are_refused_before_training(agent):
    with pytest.raises(gym_bandits.InputError, match="must be a number"):
        gym_bandits.benchmark("Bandit-Bernoulli-v0", [agent], horizon=10, runs=1)


def test_a_learner_meets_the_episodes_of_its_environment():
    def train(env, horizon):
        """Pulls the paying arm only after a step that ended an episode."""
        terminated = False
        for _ in range(horizon):
            terminated = env.step(int(terminated))[2]

    spec = "Bandit-Bernoulli-v0(means=[0, 1], horizon=10{})"
    made = gym.make("Bandit-Bernoulli-v0", means=[0, 1], horizon=10, episode="pull")
    envs = [spec.format(""), spec.format(", episode='pull'"), made]
    assert benchmark(envs, train, runs=1).summary()["reward"].to_list() == [0, 9, 9]
    for agent in train, "a2c":
        assert gym_bandits.make_agent(agent, made).training.env.terminates


def test_a_learner_cannot_reset_with_options():
    agent = gym_bandits.make_agent(
        lambda env: env.reset(options={"means": [1]}), gym.make("Bandit-Bernoulli-v0")
    )
    with pytest.raises(InputError, match="no option 'means'"):
        agent.act()


SCRIPT = """
import argparse
import gymnasium as gym

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for name in "env-id", "seed", "num-envs", "total-timesteps":
        parser.add_argument(f"--{name}")
    args = parser.parse_args()
    make = lambda: gym.wrappers.RecordEpisodeStatistics(gym.make(args.env_id))
    envs = gym.vector.SyncVectorEnv([make] * int(args.num_envs))
    envs.reset(seed=int(args.seed))
    for step in range(int(args.total_timesteps) // 128 * 128):
        envs.step([int(step % 4 == 0)])
"""


def test_the_guides_recipe_runs_an_unedited_script(tmp_path):
    guide = (Path(__file__).parents[2] / "docs/rl.md").read_text("utf-8")
    [recipe] = [b for b in re.findall(r"```python\n(.*?)```", guide, re.DOTALL) if "runpy" in b]
    (tmp_path / "recipe.py").write_text("import gymnasium as gym\n" + recipe)
    (tmp_path / "ppo.py").write_text(SCRIPT)
    entry = f"{tmp_path / 'recipe.py'}:script", {"path": str(tmp_path / "ppo.py")}
    results = benchmark("Bandit-Bernoulli-v0(means=[1, 0])", [entry], horizon=200, learner_runs=2)
    assert results.records[0].values("regret").tolist() == [50, 50]
