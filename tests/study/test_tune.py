import json
import re
from concurrent.futures import ThreadPoolExecutor
from inspect import signature

import gymnasium as gym
import numpy as np
import polars as pl
import pytest

import gym_bandits
from gym_bandits import Bandit, BenchmarkError, InputError, benchmark
from gym_bandits.cli import app

QUIET = {"workers": 1, "progress": False}
COINS = "Bandit-Bernoulli-v0(means=[0.2, 0.5, 0.9], horizon=10)"
ARMS = {"arm": [0, 1, 2]}


def tune(*arguments, **settings):
    return gym_bandits.tune(*arguments, **{"runs": 4, **QUIET, **settings})


class Always:
    def __init__(self, n_arms, seed, arm=0, unused=None):
        self.arm = arm

    def act(self, obs):
        return self.arm

    def observe(self, arm, reward):
        pass


class Guess(Always):
    """Keeps to one random arm. `salt` changes its draws, and nothing about their distribution."""

    def __init__(self, n_arms, seed, salt=0):
        self.arm = int(np.random.default_rng([seed, salt]).integers(n_arms))


class Untouchable(Always):
    def act(self, obs):
        pytest.fail("It was played before the input was checked.")


def train(env, horizon, arm=0):
    env.reset()
    for _ in range(horizon):
        env.step(arm)


def test_trials_and_report_by_hand():
    tuned = tune(COINS, Always, grid=ARMS)
    assert tuned.best == (Always, {"arm": 2})
    assert tuned.trials["mean"].to_list() == pytest.approx([7, 4, 0])
    assert tuned.trials.select("arm", "chosen").rows() == [(0, False), (1, False), (2, True)]
    assert tuned.held_out.summary().select("agent", "regret").rows() == [("Always(arm=2)", 0)]


def test_the_reported_figure_is_not_flattered():
    """Every point's expected regret is ½. The least of 40 lies about 2.2 errors below that."""
    env, repeats, runs = "Bandit-Bernoulli-v0(means=[0, 1], horizon=1)", 20, 10
    in_trials, reported = [], []
    for seed in range(repeats):
        tuned = tune(env, Guess, grid={"salt": range(40)}, runs=runs, seed=seed)
        in_trials.append(tuned.trials.filter("chosen")["mean"].item())
        reported.append(tuned.held_out.summary()["regret"].item())
    stderr = 0.5 / np.sqrt(repeats * runs)
    assert np.mean(in_trials) < 0.5 - 4 * stderr
    assert abs(np.mean(reported) - 0.5) < 4 * stderr


def test_a_later_benchmark_repeats_the_report_and_no_trial(tmp_path):
    env = "Bandit-Gaussian-v0(n_arms=3, resample=True, horizon=20)"
    settings = {"seed": 3, "runs": 30, "delay": 2, "batch": 3}
    with ThreadPoolExecutor(1) as executor:
        rounds = iter([5, 9])
        more = {"out": tmp_path, "executor": executor, "checkpoints": rounds}
        tuned = tune(
            iter([env]), "epsilon-greedy", grid={"epsilon": [0.1, 0.5]}, **settings, **more
        )
    later = benchmark(env, tuned.best, checkpoints=[5, 9], **settings, **QUIET)
    assert later.curves().equals(tuned.held_out.curves())
    assert gym_bandits.load(tmp_path).curves().equals(later.curves())
    trials = gym_bandits.load(tmp_path / "trials")
    assert (trials.study["delay"], trials.study["batch"]) == (2, 3)
    assert not {*trials.curves()["reward"]} & {*later.curves()["reward"]}
    gym_bandits.make_agent(tuned.best, gym.make("Bandit-Bernoulli-v0"))


def test_a_second_call_plays_nothing_again(tmp_path):
    def files():
        tune(COINS, "epsilon-greedy", grid={"epsilon": [0.1, 0.5]}, out=tmp_path)
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.parquet")}

    assert files() == files() != {}


class OwnArms(Bandit):
    def __init__(self, instance_seed=0, **options):
        super().__init__(np.random.default_rng(instance_seed).random(3), **options)

    def reward(self, arm):
        return self.means[arm]


@pytest.mark.parametrize(
    ("env", "instances"),
    [
        ("Bandit-Bernoulli-v0(n_arms=3)", "many"),
        ("Bandit-Gaussian-v0(n_arms=3, instance_seed=7)", "many"),
        (gym.make("Bandit-Bernoulli-v0", n_arms=3), "many"),
        ("Bandit-Piecewise-v0(n_arms=3, resample=True)", "many"),
        (OwnArms, "another"),
        (OwnArms(horizon=10), "the same"),
        (COINS, "the same"),
    ],
)
def test_which_instances_choose(env, instances):
    tuned = tune(env, Always, grid=ARMS, horizon=10)
    points = [(Always, {"arm": arm}) for arm in range(3)]
    reported = benchmark(env, points, horizon=10, runs=4, **QUIET).summary()["dynamic_regret"]
    assert np.allclose(tuned.trials["mean"], reported) == (instances == "the same")
    assert (tuned.trials["stderr"].max() > 1e-9) == (instances == "many")
    assert any("only one instance" in note for note in tuned.notes) == (instances == "the same")
    assert tuned.held_out.summary()["dynamic_regret"].item() == reported[tuned.best[1]["arm"]]


def test_held_out_environments_choose_nothing():
    other = "Bandit-Bernoulli-v0(means=[0.9, 0.5, 0.3], horizon=10)"
    tuned = tune(COINS, Always, grid=ARMS, held_out=other)
    assert tuned.held_out.envs == [other]
    assert tuned.held_out.summary()["regret"].item() == pytest.approx(6)
    drawn = "Bandit-Bernoulli-v0(n_arms=3, horizon=10)"
    tuned = tune(drawn, Always, grid=ARMS, held_out=drawn)
    assert tuned.trials.filter("chosen")["mean"].item() == 0  # the one instance, as given


def test_a_suite_reports_the_winner_beside_its_baselines(monkeypatch):
    from gym_bandits.study.suites import SUITES, Suite

    envs = {"Coins": ("Bandit-Bernoulli-v0", {"means": [0.1, 0.9], "horizon": 10})}
    monkeypatch.setitem(SUITES, "tiny-v1", Suite("tiny-v1", "", envs, "epsilon-greedy", runs=3))
    grid = {"epsilon": [0.2, 1]}
    for given, chosen_on in (None, "Coins"), (COINS, COINS):
        tuned = tune(given, "epsilon-greedy", grid=grid, suite="tiny-v1", runs=None)
        assert tuned.held_out.agents[:2] == ["uniform", "epsilon-greedy"]
        assert (tuned.held_out.envs, len(tuned.held_out.agents)) == (["Coins"], 3)
        assert tuned.trials.select("env", "runs").unique().rows() == [(chosen_on, 3)]


class Wears(Bandit):
    """Arm 0 is the better in every round, but pulling it spoils both."""

    rank_by = "reward"

    def __init__(self, **options):
        super().__init__([1.0, 0.5], **options)

    def reward(self, arm):
        return self.means[arm]

    def advance(self, arm, reward):
        if arm == 0:
            self.means *= 0.5


def test_it_follows_the_bandits_metric():
    tuned = tune(Wears, Always, grid={"arm": [0, 1]}, horizon=10)
    assert tuned.trials["mean"].to_list() == [2 - 0.5**9, 5]
    assert tuned.best[1] == {"arm": 1}


class Gambles(Always):
    """On `COINS`, a regret of 4, or else of 7 in a fifth of the runs and 0 in the rest."""

    def __init__(self, n_arms, seed, is_safe=True):
        self.arm = 1 if is_safe else 0 if np.random.default_rng(seed).random() < 0.2 else 2


@pytest.mark.parametrize(
    ("metric", "is_safe", "figure"),
    [
        ("median", False, 0),
        ("regret_tail95", True, 4),
        ("regret_q99_per_pull", True, 0.4),
        ("optimal_pulls_median", False, 10),
    ],
)
def test_a_named_measure_chooses(metric, is_safe, figure):
    tuned = tune(COINS, Gambles, grid={"is_safe": [True, False]}, metric=metric, trial_runs=200)
    assert tuned.best[1] == {"is_safe": is_safe}
    name, mean = tuned.trials.filter("chosen").select("metric", "mean").row(0)
    assert name.endswith(metric)
    assert mean == pytest.approx(figure)
    if is_safe:  # 7 − 4, over uniform play's 11/3, whose runs have a deviation below 1
        assert tuned.trials["shortfall"].max() == pytest.approx(9 / 11, rel=4 / (3 * np.sqrt(200)))


def test_it_takes_benchmarks_settings_alike():
    ours, theirs = (list(signature(f).parameters.values()) for f in (gym_bandits.tune, benchmark))
    assert ours[:2] + ours[6:] == theirs


def test_printing_shows_the_choice_the_table_and_the_notes():
    tuned = tune(COINS, {"Ours": Always, "Plain": "uniform"}, grid={"Ours": ARMS})
    assert str(tuned).startswith(f"Chosen:\n  Ours: arm=2\n\n{tuned.held_out}")
    assert str(tuned).endswith(tuned.notes[-1])
    assert "  Always: arm=2" in str(tune(COINS, Always, grid=ARMS))


def test_a_suites_unsuitable_environments_are_skipped(monkeypatch):
    from gym_bandits.study.suites import SUITES, Suite

    envs = {"Coins": ("Bandit-Bernoulli-v0", {"horizon": 10}), "Normal": ("Bandit-Gaussian-v0", {})}
    monkeypatch.setitem(SUITES, "tiny-v1", Suite("tiny-v1", "", envs, "epsilon-greedy", runs=3))
    tuned = tune(None, "exp3", grid={"gamma": [0.1, 1]}, suite="tiny-v1", horizon=10)
    assert tuned.trials["env"].to_list() == ["Coins"] * 2
    assert not any("left out" in note for note in tuned.notes)
    with pytest.raises(InputError, match="linucb suits none"):
        tune(None, "linucb", grid={"alpha": [0.1, 1]}, suite="tiny-v1")


def test_a_large_scale_does_not_outvote_other_environments():
    means = [[0, 1000], [1, 0], [2, 0]]
    envs = [("Bandit-Gaussian-v0", {"means": row, "horizon": 2000}) for row in means]
    tuned = tune(envs, Always, grid={"arm": [0, 1]})
    assert tuned.best[1] == {"arm": 0}
    # The wrong arm loses twice what uniform play does, whose share has an error of 1 / √8000.
    assert tuned.trials["shortfall"].unique(maintain_order=True).to_list() == pytest.approx(
        [2 / 3, 4 / 3], rel=4 / np.sqrt(8000)
    )


def test_rivals_spend_the_same():
    agents = {"Ours {arm}": Always, "Learner": train, "Plain": "uniform"}
    grid = {"Ours {arm}": {"arm": np.arange(3), "unused": [None, [1]]}, "Learner": {"arm": [1, 2]}}
    tuned = tune(COINS, agents, grid=grid, runs={"Ours {arm}": 5, "Plain": 6}, learner_runs=2)
    spent = tuned.trials.group_by("agent").agg(pl.sum("runs"))
    assert dict(spent.rows()) == {"Ours {arm}": 12, "Learner": 12}
    assert tuned.best["Learner"] == (train, {"arm": 2})
    rows = tuned.held_out.summary().select("agent", "runs").rows()
    assert rows == [("Ours 2", 5), ("Learner", 2), ("Plain", 6)]
    assert tune(COINS, Always, grid=ARMS, trial_runs=9).trials["runs"].to_list() == [9] * 3


@pytest.mark.parametrize(
    ("means", "advice"), [([9, 5, 1], "smaller"), ([5, 9, 1], None), ([1, 5, 9], "larger")]
)
def test_an_edge_is_reported(means, advice, caplog):
    env = ("Bandit-Gaussian-v0", {"means": means, "horizon": 5})
    tuned = tune(env, Always, grid={"arm": [1, 2, 0], "unused": [True, False]}, held_out=env)
    assert [note.split("Try ")[1].split()[0] for note in tuned.notes] == [advice] * bool(advice)
    assert all(note in caplog.text for note in tuned.notes)


def test_a_point_that_fails_is_left_out():
    tuned = tune(COINS, Always, grid={"arm": [7, 1, 0]})
    assert tuned.best[1] == {"arm": 1}
    assert tuned.trials["mean"].is_null().to_list() == [True, False, False]
    assert any(note.startswith("Always(arm=7) is left out") for note in tuned.notes)
    with pytest.raises(BenchmarkError, match=r"Always\(arm=8\) failed"):
        tune(COINS, Always, grid={"arm": [7, 8]})


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"grid": {}}, "nothing to tune"),
        ({"grid": {"arm": 1}}, "arm needs a list"),
        ({"grid": {"arm": "01"}}, "arm needs a list"),
        ({"grid": {"arm": [1, 1]}}, "different values"),
        ({"grid": {"arn": [1]}}, "Did you mean 'arm'"),
        ({"grid": {"Untouchabel": ARMS}}, "Did you mean 'Untouchable'"),
        ({"grid": {"arm": range(200), "unused": range(200)}}, "40,000 points"),
        ({"grid": {"arm": range(10**12)}}, "past the limit"),
        ({"agents": (Untouchable, {"arm": 1})}, "both in"),
        ({"agents": "epsilon-greedy", "grid": {"epsilon": [0.1, 2]}}, "epsilon must be"),
        ({"agents": None}, "no agent"),
        ({"envs": None, "held_out": COINS}, "trials have no environments"),
        ({"held_out": "Bandit-Bernouli-v0"}, "Did you mean"),
        ({"metric": "regert"}, "Did you mean 'regret'"),
        ({"metric": "honest_regret"}, "Unknown metric"),
        ({"agents": {"A{arm}": Untouchable, "A2": Always}, "grid": {"A{arm}": ARMS}}, "Relabel"),
        ({"checkpoints": [11]}, "checkpoint must be"),
        ({"runs": {"Other": 3}}, "agent in runs"),
        ({"trial_runs": 0}, "trial_runs must be"),
    ],
)
def test_bad_input_is_refused_before_any_work(changes, words):
    with pytest.raises(InputError, match=words):
        tune(**{"envs": COINS, "agents": Untouchable, "grid": ARMS, **changes})


def command(*words):
    return app(["tune", *map(str, words), "--workers", "1"], result_action="return_value")


def test_the_command_and_a_study_file_agree_with_python(tmp_path, capsys):
    other = "Bandit-Bernoulli-v0(n_arms=4, horizon=30)"
    agents, grid = ["epsilon-greedy(initial=1)", "uniform"], {"epsilon": [1.0, 0.1]}
    expected = tune(COINS, agents, grid={agents[0]: grid}, held_out=other, trial_runs=50, delay=1)
    (tmp_path / "study.toml").write_text(f"""
        envs = ["{COINS}"]
        held_out = ["{other}"]
        agents = [{{name = "{agents[0]}", grid.epsilon = [1.0, 0.1], runs = 4}}, "uniform"]
        runs = 4
        trial_runs = 50
        delay = 1
        out = "results"
    """)
    options = ["--env", COINS, "--held-out", other, "--agent", *agents, "--runs", 4, "--delay", 1]
    options += ["--grid", "epsilon=[1.0, 0.1]", "", "--trial-runs", 50]
    for words in options, [tmp_path / "study.toml"]:
        assert command(*words, "--format", "json") == 0
        rows = [(row["agent"], row["regret"]) for row in json.loads(capsys.readouterr().out)]
        assert rows == expected.held_out.summary().select("agent", "regret").rows()
    assert gym_bandits.load(tmp_path / "results" / "trials").records[1].runs == 50
    command(*options)
    assert "Trials of epsilon-greedy(initial=1)" in capsys.readouterr().out
    labelled = ["--env", f"Coins={COINS}", "--agent", "Ours=epsilon-greedy", "uniform"]
    labelled += ["--metric", "reward", "--plot", tmp_path / "winners.pdf"]
    command(*labelled, "--grid", "epsilon=[0.123456, 1]", "", "--runs", 4)
    assert re.search(r"(?s)Trials of Ours for Coins, by reward.*0\.123456", capsys.readouterr().out)
    assert (tmp_path / "winners.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(InputError, match="2 grids for 1 agents"):
        command("--env", COINS, "--agent", "ucb1", "--grid", "c=[1]", "c=[2]")
    for text in "c=1,2", "mine.py:Mine":  # the second is an agent in the wrong place
        with pytest.raises(InputError, match="Cannot read --grid"):
            command("--env", COINS, "--agent", "ucb1", "uniform", "--grid", "c=[1]", text)
