import threading

import numpy as np
import polars as pl
import pytest

import gym_bandits
from gym_bandits import ContextualAgent, InputError, benchmark, compiled, replay

QUIET = {"workers": 1, "progress": False}
MEANS = [0.6, 0.4, 0.3]
CONTEXTUAL = "Bandit-Contextual-v0(n_arms=3, dim=2, link='logistic')"


def assert_agree(replayed, env, agents, **settings):
    horizon = replayed.records[0].t[-1]
    live = benchmark(env, agents, horizon=horizon, runs=2000, **QUIET, **settings)
    for ours, theirs in zip(replayed.records, live.records, strict=True):
        first, second = ours.values("reward"), theirs.values("reward")
        error = second.std() * (1 / len(first) + 1 / len(second)) ** 0.5
        assert abs(first.mean() - second.mean()) < 4 * error
        # Runs that shared rows would vary too little.
        assert first.std() == pytest.approx(second.std(), rel=4 / (2 * len(first)) ** 0.5 + 0.07)


def confounded_log(rows=300_000):
    """The logger shows arm 2 mostly to eager visitors, so its logged mean is the best."""
    rng = np.random.default_rng(0)
    eager = rng.random(rows) < 0.5
    chances = np.where(eager[:, None], [0.1, 0.1, 0.8], [0.6, 0.3, 0.1])
    arms = (rng.random((rows, 1)) > chances.cumsum(axis=1)[:, :2]).sum(axis=1)
    rewards = rng.random(rows) < np.take(MEANS, arms) + np.where(eager, 0.3, -0.3)
    return pl.DataFrame({"arm": arms, "reward": rewards, "propensity": chances[range(rows), arms]})


@pytest.mark.parametrize("order", [[], ["arm"], ["reward"]])
def test_a_biased_log_gives_what_a_benchmark_does(order):
    log, agents = confounded_log(), ["thompson", "exp3"]
    assert log.group_by("arm").mean().sort("reward")["arm"][-1] == 2
    results = replay(log.sort(order) if order else log, agents, horizon=100, **QUIET)
    assert results.records[0].runs > 150
    assert results.ranking()["agent"].to_list() == agents
    assert_agree(results, ("Bandit-Bernoulli-v0", {"means": MEANS}), agents)


def test_a_trace_of_an_adaptive_agent_gives_what_a_benchmark_does():
    env = "Bandit-Bernoulli-v0", {"means": MEANS}
    log = gym_bandits.trace(env, "epsilon-greedy(epsilon=0.3)", horizon=200_000)
    assert_agree(replay(log, "thompson", horizon=100, **QUIET), env, "thompson")


@pytest.fixture(scope="module")
def contextual_log():
    return gym_bandits.trace(CONTEXTUAL, "linear-greedy(epsilon=0.5)", horizon=300_000)


@pytest.mark.parametrize("rules", [{}, {"delay": 20}])
def test_with_contexts_it_gives_what_a_benchmark_does(contextual_log, rules):
    agents = ["lints"] if rules else ["lints", "thompson"]
    results = replay(contextual_log, agents, horizon=150, **QUIET, **rules)
    assert_agree(results, CONTEXTUAL, agents, **rules)


class TakesTurns:
    """It counts in `act`, as many agents do."""

    def __init__(self, n_arms, seed):
        self.n_arms, self.calls = n_arms, 0

    def act(self, obs):
        self.calls += 1
        return self.calls % self.n_arms

    def observe(self, arm, reward):
        pass


@compiled
class CompiledTurns(ContextualAgent):
    def __init__(self, n_arms, **setting):
        super().__init__(n_arms, **setting)
        self.calls = 0

    def choose(self):
        self.calls += 1
        return self.calls % self.n_arms


@pytest.mark.parametrize(
    ("agent", "context"), [(TakesTurns, None), (TakesTurns, []), (CompiledTurns, None)]
)
def test_a_choice_that_does_not_count_leaves_no_mark(contextual_log, agent, context):
    results = replay(contextual_log[:3000], agent, context=context, horizon=30, runs=4, **QUIET)
    assert (results.records[0].pulls == 10).all()


class TakesTurnsLater(TakesTurns):
    """It starts to count after a warm-up, as an agent that decays its ε often does."""

    rewards = 0

    def act(self, obs):
        return 0 if self.rewards < 30 else super().act(obs)

    def observe(self, arm, reward):
        self.rewards += 1


class CountsInAHook(gym_bandits.agents.LinUCB):
    """Its `choose` is built in, and asks for one radius for each arm."""

    calls = 0

    def radius(self, model):
        self.calls += 1
        return 1.0

    def learn(self, arm, reward):
        assert self.calls == 3 * self.t
        super().learn(arm, reward)


def test_a_late_or_indirect_side_effect_is_undone_too(contextual_log):
    agents = [TakesTurnsLater, CountsInAHook]
    results = replay(contextual_log[:3000], agents, horizon=60, runs=3, **QUIET)
    assert results.records[0].pulls.tolist() == [[40, 10, 10]] * 3
    assert results.records[1].pulls.sum() == 180


class CountsRarely:
    """Choosing changes an array in place, in one round only."""

    def __init__(self, n_arms, seed):
        self.rewards, self.calls = 0, np.zeros(1)

    def act(self, obs):
        self.calls[0] += self.rewards == 40
        return 0

    def observe(self, arm, reward):
        self.rewards += 1
        assert self.calls[0] == (self.rewards > 40)


class CountsAfterTheTrial(CountsRarely):
    def act(self, obs):
        if self.rewards == 1050:
            self.calls = self.calls + 1
        return 0

    def observe(self, arm, reward):
        self.rewards += 1
        assert self.calls[0] == (self.rewards > 1050)


@pytest.mark.parametrize(("agent", "horizon"), [(CountsRarely, 50), (CountsAfterTheTrial, 1060)])
def test_a_side_effect_in_a_single_round_is_undone_too(contextual_log, agent, horizon):
    results = replay(contextual_log, agent, horizon=horizon, runs=5, **QUIET)
    assert results.records[0].pulls.tolist() == [[horizon, 0, 0]] * 5


class FollowsSign:
    copies = 0

    def __init__(self, n_arms, seed):
        self.rng = np.random.default_rng(seed)

    def __setstate__(self, state):
        FollowsSign.copies += 1
        vars(self).update(state)

    def act(self, obs):
        self.seen, self.noise = obs, self.rng.random()
        return int(obs[0] > 0)

    def observe(self, arm, reward):
        assert reward == self.seen[1]


def test_a_hand_worked_log():
    log = pl.DataFrame(
        {
            "sign": [1, 1, -1, -1, 1, -1, 1, 1],
            "hint": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8],
            "arm": list("abbabbab"),
        }
    ).with_columns(reward="hint")
    options = {"propensity": "uniform", "context": ["sign", "hint"], "runs": 1, **QUIET}
    results = replay(log, FollowsSign, horizon=4, **options)
    assert results.records[0].curve("reward")[0] == pytest.approx([0.2, 0.6, 1.1, 1.9])
    assert results.records[0].arm_names == ("a", "b")
    assert results.study["replay"] == {"rows": 8, "kept": 8, "counted": 4}
    with pytest.raises(gym_bandits.BenchmarkError, match=r"round 4.*ran out"):
        replay(log[[0, 1, 2, 3, 4, 5, 6, 0]], FollowsSign, horizon=4, **options)


def test_an_agent_that_only_remembers_its_last_context_is_not_copied(contextual_log):
    FollowsSign.copies = 0
    first = pl.col("context").arr.first()
    log = contextual_log[:3000].with_columns(x=first, hint="reward")
    replay(log, FollowsSign, context=["x", "hint"], horizon=300, runs=1, **QUIET)
    assert FollowsSign.copies < 50


def test_a_log_that_takes_the_arms_in_turn_serves_every_run():
    log = pl.DataFrame({"arm": [0, 1] * 5000, "reward": [0, 1] * 5000})
    results = replay(log, "thompson", propensity="uniform", **QUIET)
    assert results.records[0].runs == 10
    assert results.records[0].values("reward").min() > 0.95 * results.records[0].t[-1]
    assert 0.8 * 5000 < results.study["replay"]["counted"] <= 5000


def test_it_is_stored_and_says_how_many_rows_counted(tmp_path, capsys):
    results = replay(confounded_log(9000), "thompson", horizon=50, runs=3, out=tmp_path, **QUIET)
    stored = gym_bandits.load(tmp_path)
    assert stored.summary().equals(results.summary())
    stored.show()
    assert "150 of 9,000 rows counted" in capsys.readouterr().out


def test_a_learner_plays_without_contexts_only(contextual_log):
    def train(env, horizon):
        env.reset()
        for _ in range(horizon):
            env.step(1)

    results = replay(contextual_log[:3000], train, context=[], horizon=20, runs=2, **QUIET)
    assert results.records[0].pulls.tolist() == [[0, 20, 0]] * 2
    with pytest.raises(InputError, match=r"RL learner needs a reward.*context=\[\]"):
        replay(contextual_log[:3000], train, **QUIET)


class Locked(TakesTurns):
    def __init__(self, n_arms, seed):
        super().__init__(n_arms, seed)
        self.lock = threading.Lock()


def test_what_cannot_be_replayed_is_refused(contextual_log):
    deterministic = confounded_log(3000).with_columns(propensity=1.0)
    for log, agent, options, words in [
        (deterministic, "thompson", {}, "cannot be replayed. No overlap"),
        (confounded_log(3000), "thompson", {"arms": range(4)}, "never pulls the arm '3'"),
        (confounded_log(3000), "thompson", {"horizon": 400}, r"1 × 400 pulls.*about \d{3} would"),
        (confounded_log(20), "thompson", {}, "Too few rows"),
        (confounded_log(3000), "linucb", {}, "needs contexts"),
        (contextual_log[:3000], Locked, {}, "must copy the agent"),
    ]:
        with pytest.raises(InputError, match=words):
            replay(log, agent, **options, **QUIET)
