import csv
import io
import signal
import sys
import threading
import time
import tracemalloc

import gymnasium as gym
import numpy as np
import polars as pl
import pytest
from scipy import stats

import gym_bandits
from gym_bandits import InputError, benchmark, make_agent, run_seeds, trace
from gym_bandits.cli import app
from gym_bandits.sim.compiled_job import CompiledJob
from gym_bandits.sim.jobs import RunError
from gym_bandits.sim.loop import PULLS, STOP
from gym_bandits.study import suites
from gym_bandits.study.execution import progress, tracer

QUIET = {"workers": 1, "progress": False}
COINS = "Bandit-Bernoulli-v0(n_arms=3, resample=True, shuffle=True)"
ROWS = "Bandit-Linear-v0(n_arms=3, dim=2, features='fresh', shuffle=True)"


class Turns:
    def __init__(self, n_arms, seed):
        self.n_arms, self.pulls = n_arms, 0
        self.rate, self.totals, self.mood = 1, np.zeros(n_arms), "new"

    def act(self, obs):
        return self.pulls % self.n_arms

    def observe(self, arm, reward):
        self.pulls, self.rate, self.mood = self.pulls + 1, self.rate / 2, "=old"
        self.totals[arm] += reward

    def twice(self):
        return 2 * self.pulls


def train(env, horizon):
    env.reset()
    for _ in range(horizon):
        env.step(env.action_space.sample())


@pytest.mark.parametrize(
    ("env", "agent", "late"),
    [
        (COINS, "ucb1", {}),
        (COINS, "exp3", {"delay": 3, "batch": 2}),
        ("Bandit-Piecewise-v0", Turns, {"delay": 1}),
        (ROWS, "squarecb", {"batch": 4}),
        (ROWS, train, {}),
    ],
)
def test_a_trace_is_its_benchmark_run(env, agent, late):
    settings = {"horizon": 40, "seed": 7, **late}
    results = benchmark(env, agent, runs=30, learner_runs=30, checkpoints=40, **settings, **QUIET)
    [record], runs = results.records, [29, 3, 4]
    pulls = trace(env, agent, runs=runs, **settings)
    assert pulls["run"].unique(maintain_order=True).to_list() == runs
    for run, own in zip(runs, pulls.partition_by("run"), strict=True):
        assert own["t"].to_list() == list(range(1, 41))
        for name in "regret", "dynamic_regret":
            assert own[name].to_numpy()[record.t - 1] == pytest.approx(record.curve(name)[run])
        assert own["reward"].sum() == pytest.approx(record.values("reward")[run])
    assert (
        trace(env, agent, runs=runs, watch="env.means", **settings).drop("env.means").equals(pulls)
    )


@pytest.mark.parametrize("watch", [[], ["t"]], ids=["compiled", "in Python"])
def test_each_row_is_what_ones_own_loop_sees(watch):
    [[env_seed, agent_seed]] = run_seeds(0, range(5, 6)).tolist()
    env = gym.make("Bandit-Linear-v0", n_arms=3, dim=2, features="fresh", shuffle=True, horizon=20)
    agent, (obs, _) = make_agent("squarecb", env, seed=agent_seed), env.reset(seed=env_seed)
    for row in trace(env, "squarecb", runs=[5], watch=["env.means", *watch]).iter_rows(named=True):
        assert (row["context"], row["env.means"]) == (obs.tolist(), env.unwrapped.means.tolist())
        arm = agent.act(obs)
        assert row["arm"] == arm
        assert row["propensity"] == pytest.approx(agent.probability(arm))
        obs, reward, *_ = env.step(arm)
        agent.observe(arm, reward)
        assert (row["reward"], row["regret"]) == pytest.approx((reward, env.unwrapped.regret))


def test_watching_a_strangers_agent_by_hand():
    watch = ["rate", "totals", "totals.size", "twice", "mood"]
    pulls = trace("Bandit-Bernoulli-v0(means=[1, 0])", Turns, horizon=3, watch=watch)
    assert pulls.drop("run", "dynamic_regret").rows() == [
        (1, 0, 1, None, 0, 1, [0, 0], 2, 0, "new"),
        (2, 1, 0, None, 1, 0.5, [1, 0], 2, 2, "=old"),
        (3, 0, 1, None, 1, 0.25, [1, 0], 2, 4, "=old"),
    ]


class Untidy(Turns):
    """Its attributes change their type or size, within a run or from one run to the next."""

    def __init__(self, n_arms, seed):
        super().__init__(n_arms, seed)
        self.is_first = seed == run_seeds(0, range(1))[0, 1]
        self.history, self.parts = [[], [0]], [len]
        self.scores = [0, 0] if self.is_first else [0.5, 0]
        self.alarms = [] if self.is_first else [7]
        self.note = "first" if self.is_first else None


@pytest.mark.parametrize("out", [None, "pulls.parquet"])
def test_watching_untidy_attributes(out, tmp_path):
    watch = ["history", "parts", "scores", "note"]
    pulls = trace(COINS, Untidy, horizon=1, runs=[0, 2], watch=watch, out=out and tmp_path / out)
    assert pulls.lazy().select(watch).collect().rows() == [
        ("[[], [0]]", str([len]), [0, 0], "first"),
        ("[[], [0]]", str([len]), [0.5, 0], None),
    ]


def test_a_size_may_differ_between_runs_except_in_a_file(tmp_path):
    settings = {"horizon": 1, "runs": [0, 2], "watch": "alarms"}
    assert trace(COINS, Untidy, **settings)["alarms"].to_list() == [[], [7]]
    with pytest.raises(InputError, match=r"alarms is .* in later ones"):
        trace(COINS, Untidy, out=tmp_path / "pulls.parquet", **settings)


class Sampler(Turns):
    """Estimates its probabilities with the generator that also chooses its arms."""

    def __init__(self, n_arms, seed):
        super().__init__(n_arms, seed)
        self.rng = np.random.default_rng(seed)

    def act(self, obs=None):
        return self.rng.integers(self.n_arms)

    def probability(self, arm):
        return np.mean(self.rng.integers(self.n_arms, size=50) == arm)


@pytest.mark.parametrize("looking", [{}, {"propensities": False, "watch": "act"}])
def test_looking_may_not_change_the_pulls(looking):
    with pytest.raises(InputError, match="pulls other arms"):
        trace(COINS, Sampler, horizon=30, **looking)


def test_an_unseeded_agent_is_traced_with_a_note(caplog):
    assert trace(COINS, lambda n_arms, seed: Sampler(n_arms, None), horizon=50).height == 50
    assert "The seed does not fix" in caplog.text


def test_a_suites_run_by_its_labels(monkeypatch):
    envs = {"K = 3": suites.suite.shuffled("Bernoulli", 30, n_arms=3)}
    small = suites.Suite("small-v1", "", envs, "", 4, by_contexts={"best": ("ucb1", "linucb")})
    monkeypatch.setitem(suites.SUITES, small.name, small)
    record = benchmark(suite=small.name, **QUIET).record("K = 3", "best")
    assert trace("K = 3", "best", suite=small.name, runs=[3])["regret"][-1] == pytest.approx(
        record.values("regret")[3]
    )
    with pytest.raises(InputError, match="Did you mean 'K = 3'"):
        trace("K=3", "best", suite=small.name)


def test_a_long_trace_says_so(capsys, monkeypatch):
    monkeypatch.setattr(progress, "LONG_SECONDS", 0)
    trace(COINS, Turns, horizon=5)
    assert "will take about" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_ctrl_c_stops_the_machine_code(monkeypatch):
    controls, fill = [], CompiledJob.fill

    def interrupted(job, runs, recorder, control):
        controls.append(control)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
        time.sleep(1)
        fill(job, runs, recorder, control)

    monkeypatch.setattr(CompiledJob, "fill", interrupted)
    usual = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        trace(COINS, "ucb1", horizon=5000)
    signal.signal(signal.SIGUSR1, usual)
    assert (controls[0][STOP], controls[0][PULLS]) == (1, 0)


def test_probabilities_that_do_not_compile():
    @gym_bandits.compiled
    class Coin(gym_bandits.Agent):
        def choose(self):
            return int(self.rng.random() < 0.25)

        @property
        def probabilities(self):
            return stats.bernoulli(0.25).pmf([0, 1])

    pulls = trace("Bandit-Bernoulli-v0(n_arms=2)", Coin, horizon=30)
    assert pulls["propensity"].to_numpy() == pytest.approx(np.where(pulls["arm"], 0.25, 0.75))


@pytest.mark.parametrize("agent", ["ucb1", "thompson"])
def test_a_trace_is_a_valid_log(agent):
    [[_, seed]] = run_seeds(0, range(1)).tolist()
    pulls = trace(COINS, agent, horizon=60)
    again = make_agent(agent, gym.make("Bandit-Bernoulli-v0", n_arms=3), seed=seed)
    for arm, reward, propensity in pulls.select("arm", "reward", "propensity").rows():
        assert 0 < propensity == pytest.approx(again.probability(arm), rel=1e-12)
        again.observe(arm, reward)
    assert pulls["propensity"][0] == pytest.approx(1 / 3)


def test_propensities_can_be_left_out(capsys):
    pulls = trace(COINS, "ucb1", horizon=5, propensities=False, watch="t")
    assert pulls["propensity"].is_null().all()
    assert pulls["arm"].equals(trace(COINS, "ucb1", horizon=5)["arm"])
    command = f"trace --env {COINS.replace(' ', '')} --agent ucb1 --horizon 1 --watch t"
    app([*command.split(), "--no-propensities", "--format", "csv"], result_action="return_value")
    assert next(csv.DictReader(io.StringIO(capsys.readouterr().out)))["propensity"] == ""


@pytest.mark.parametrize(("env", "agent"), [(COINS, "rb-sda"), (ROWS, "lints")])
def test_an_agent_without_a_formula_has_null_propensities(env, agent):
    assert trace(env, agent, horizon=5, watch="t")["propensity"].is_null().all()
    with pytest.raises(InputError, match=r"Cannot watch probabilities.*no formula"):
        trace(env, agent, horizon=5, watch="probabilities")


def test_watching_a_learner():
    pulls = trace(COINS, "a2c(learning_rate=0.02)", horizon=10, watch="model.learning_rate")
    assert pulls["model.learning_rate"].to_list() == [0.02] * 10


def test_the_worst_run_follows_the_environments_metric():
    results = benchmark([COINS, "Bandit-Rotting-v0"], "uniform", horizon=50, runs=20, **QUIET)
    coins, rotting = results.records
    worst = [coins.values("regret").argmax(), rotting.values("reward").argmin()]
    assert results.summary()["worst_run"].to_list() == worst


def test_a_file_holds_the_same_pulls_in_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(tracer, "CHUNK_BYTES", 1e6)
    expected = trace(COINS, "ucb1", runs=2000)
    tracemalloc.start()
    scan = trace(COINS, "ucb1", runs=2000, out=tmp_path / "[a].parquet")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert scan.collect().equals(expected)
    assert peak < expected.estimated_size() / 3


def test_a_failure_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tracer, "CHUNK_BYTES", 1)
    unlucky = run_seeds(0, range(2, 3))[0, 1]

    def fragile(n_arms, seed):
        return Turns(0 if seed == unlucky else n_arms, seed)

    with pytest.raises(RunError, match="run 2, round 1: ZeroDivisionError"):
        trace(COINS, fragile, runs=4, horizon=5, out=tmp_path / "pulls.parquet")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"watch": "indexes"}, "indices"),
        ({"watch": "counts[0]"}, "takes names"),
        ({"propensities": "no"}, "propensities"),
        ({"progress": "no"}, "progress"),
        ({"watch": "observe"}, "Cannot watch observe: TypeError"),
        ({"watch": 3}, "takes names"),
        ({"runs": []}, "at least one run"),
        ({"runs": [1, 1]}, "each once"),
        ({"runs": [-1]}, "A run"),
        ({"runs": 0}, "runs"),
        ({"runs": 10**6, "horizon": 10**6}, "give out="),
        ({"horizon": 10**12}, "shorter horizon"),
        ({"out": "pulls.csv"}, r"\.parquet"),
        ({"out": "mine.parquet"}, "exists already"),
        ({"plot": "run.gif"}, "ending"),
    ],
)
def test_bad_input(settings, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (mine := tmp_path / "mine.parquet").write_text("mine")
    with pytest.raises(InputError, match=message):
        trace(COINS, "ucb1", **{"horizon": 5, **settings})
    assert mine.read_text() == "mine"


def test_the_picture_has_a_panel_for_each_number():
    from gym_bandits.report.trace_plot import plot_trace

    watched = ["rate", "totals", "mood"]
    pulls = trace("Bandit-Bernoulli-v0(means=[1, 0])", Turns, horizon=3, runs=2, watch=watched)
    panels = plot_trace(pulls, "reward", watched).axes
    assert [axes.get_ylabel() for axes in panels] == ["arm", "reward", "rate", "totals"] * 2
    drawn = [[list(line.get_ydata()) for line in axes.lines] for axes in panels[4:]]
    assert drawn == [[[0, 1, 0]], [[1, 1, 2]], [[1, 0.5, 0.25]], [[0, 1, 1], [0, 0, 0]]]


def test_the_command(capsys, tmp_path):
    def run(*more):
        command = ["trace", "--env", ROWS, "--agent", "squarecb", "--horizon", "2", "--run", "8"]
        app([*command, *map(str, more)], result_action="return_value")
        return capsys.readouterr().out

    expected = trace(ROWS, "squarecb", horizon=2, runs=[8])
    rows = list(csv.DictReader(io.StringIO(run("--format", "csv"))))
    assert [float(row["context[2][1]"]) for row in rows] == [c[2][1] for c in expected["context"]]
    assert "propensity" in run()
    assert not run("--out", tmp_path / "a.parquet", "--plot", tmp_path / "a.png")
    assert pl.read_parquet(tmp_path / "a.parquet").equals(expected)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="exclude each other"):
        run("--runs", 2)


@pytest.mark.parametrize("agent", ["Broken", "Broken(c=0)"])
def test_the_command_names_an_agents_failure(agent, capsys, tmp_path):
    (path := tmp_path / "mine.py").write_text(
        "class Broken:\n"
        "    def __init__(self, n_arms, seed, c=1): 1 / c\n"
        "    def act(self, obs): 1 / 0\n"
        "    observe = print\n"
    )
    command = ["trace", "--env", COINS, "--agent", f"Ours={path}:{agent}"]
    assert app(command, result_action="return_value") == 1
    assert "run 0, round 1: ZeroDivisionError" in capsys.readouterr().err
