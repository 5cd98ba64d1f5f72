import inspect
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

import gym_bandits
from gym_bandits import BenchmarkError, InputError, benchmark, load, theory, trace
from gym_bandits.cli import app
from gym_bandits.core.specs import parse_spec
from gym_bandits.study import attack as search
from gym_bandits.study import suites, traps
from gym_bandits.study.study import Study

QUIET = {"workers": 1, "progress": False}


def attack(agent, **settings):
    return gym_bandits.attack(agent, **{"horizon": 100, "workers": 1, **settings})


class Commits:
    """Tries each arm once, and keeps to the best."""

    def __init__(self, n_arms, seed):
        self.n_arms, self.rewards = n_arms, []

    def act(self, obs):
        is_open = len(self.rewards) < self.n_arms
        return len(self.rewards) if is_open else int(np.argmax(self.rewards))

    def observe(self, arm, reward):
        self.rewards += [reward] * (len(self.rewards) < self.n_arms)


class Guesses(Commits):
    """Keeps to a random arm."""

    def __init__(self, n_arms, seed):
        self.n_arms, self.rewards = 0, np.random.default_rng(seed).random(n_arms).tolist()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "least", "most"),
    [
        ("thompson", 8000, 10_000),
        ("ucb1", 6500, 10_000),
        ("epsilon-greedy", 4500, 10_000),
        ("exp3", 150, theory.exp3_tuned_regret_bound(2, 10_000)),
    ],
)
def test_what_a_search_finds_with_no_known_traps(agent, least, most, monkeypatch):
    monkeypatch.setattr(traps, "KNOWN", {})
    assert least <= attack(agent, horizon=10_000).regret <= most


def test_the_figure_is_a_benchmark_of_runs_that_chose_nothing(monkeypatch):
    seeds, run = [], Study.run

    def spy(study, executor):
        seeds.append(study.provenance["seed"])
        return run(study, executor)

    monkeypatch.setattr(Study, "run", spy)
    found = attack("ucb1", n_arms=4, trials=120, seed=3, delay=2, runs=50)
    assert seeds.count(3) == 1 < len(seeds)
    again = benchmark(found.env, "ucb1", seed=3, delay=2, runs=50, **QUIET).summary()
    assert (found.regret, found.stderr) == again.select("regret", "stderr").row(0)
    with ThreadPoolExecutor(2) as pool:
        other = attack("ucb1", n_arms=4, trials=120, seed=3, delay=2, runs=50, executor=pool)
    assert (other.env, other.regret) == (found.env, found.regret)


def test_the_known_worst_case_of_fixed_arms():
    """Uniform play loses most, (K − 1) / K a pull, where one arm pays 1 and the others 0."""
    found = attack("uniform", n_arms=4, fixed_arms=True, trials=200)
    name, arguments = parse_spec(found.env)
    assert (name, sorted(arguments["means"])) == ("Bandit-Bernoulli-v0", [0, 0, 0, 1])
    assert found.regret == pytest.approx(75, abs=4 * found.stderr)


def test_a_strangers_class_and_a_learner():
    def keeps_to_the_first_that_pays(env, horizon):
        env.reset()
        arm, has_paid = 0, False
        for _ in range(horizon):
            has_paid = env.step(arm)[1] or has_paid
            arm = arm if has_paid else 1 - arm

    assert attack(Commits).regret > 80
    assert attack(keeps_to_the_first_that_pays).regret > 50


def test_a_trap_by_hand():
    space = traps.Traps(n_arms=4, horizon=1000, pieces=3)
    means = [-0.1, 0.5, 1.1, 0.25, 0.5, 0.75, 1, 0, 0]
    rows = [[0, 0.5, 1, 1], [0.25, 0.5, 0.75, 0.75], [1, 0, 0, 0]]
    assert space.arguments(np.array([0.5, 0.1, *means])) == {"means": rows, "changes": [1, 125]}
    assert space.arguments(np.array([0, 1, *means])) == {"means": rows[1:2], "changes": []}
    assert space.arguments(np.array([0.5, 0.1, *means[:3] * 3]))["changes"] == []


def test_a_search_with_no_trials_finds_the_late_gap_that_hurts_exponential_weights():
    found = attack("exp3-ix", horizon=2000, trials=0)
    assert parse_spec(found.env)[1]["changes"] == [1500]


def test_the_picture_shows_the_trap():
    found = attack("ucb1", trials=0)
    trap, (left, right) = parse_spec(found.env)[1], found.plot().axes
    assert [list(line.get_ydata()[:-1]) for line in left.lines] == np.transpose(
        trap["means"]
    ).tolist()
    assert right.lines[0].get_ydata()[-1] == pytest.approx(found.regret)


@pytest.mark.parametrize(
    ("agent", "settings", "message"),
    [
        ("ucb1", {"n_arms": 1}, "n_arms"),
        ("ucb1", {"n_arms": 10**6}, "n_arms"),
        ("ucb1", {"horizon": 0}, "horizon"),
        ("ucb1", {"trials": -1}, "trials"),
        ("ucb1", {"runs": 0}, "runs"),
        ("ucb1", {"seed": -1}, "seed"),
        ("ucb1", {"fixed_arms": "yes"}, "fixed_arms"),
        ("ucb", {}, "Did you mean"),
        (["ucb1", "exp3"], {}, "one agent"),
        ("linucb", {}, "needs contexts, and a trap shows none"),
        ("gittins", {"horizon": 301}, "at most 300"),
        ("ucb1", {"checkpoints": [101]}, "checkpoint"),
        ("ucb1", {"out": __file__}, "Cannot write"),
    ],
)
def test_bad_input_is_refused_before_any_search(agent, settings, message, capsys):
    with pytest.raises(InputError, match=message):
        attack(agent, **settings)
    assert "Attacking" not in capsys.readouterr().err


def test_it_takes_benchmarks_keywords():
    ours, theirs = (inspect.signature(f).parameters for f in (gym_bandits.attack, benchmark))
    assert list(ours.values())[4:] == list(theirs.values())[3:]
    found = attack(Commits, trials=0, runs=2, checkpoints=iter([7]))
    assert list(found.results.records[0].t) == [7, 100]


def test_a_stored_trap_is_reused_while_it_holds(tmp_path, capsys):
    hidden = tmp_path / "pulls.txt"

    class Reads(Commits):
        def act(self, obs):
            return super().act(obs) if self.rewards else int(hidden.read_text())

    def searches(agent, **settings):
        settings = {"horizon": 20, "trials": 0, "runs": 2, "out": tmp_path / "out", **settings}
        return attack(agent, **settings).env, "Attacking" in capsys.readouterr().err

    hidden.write_text("0")
    trap, did_search = searches(Reads)
    assert did_search
    assert searches(Reads, runs=3) == (trap, False)
    [stored] = (tmp_path / "out" / "traps").iterdir()
    stored.write_text("[0.5]")
    with pytest.raises(InputError, match="Remove it"):
        searches(Reads)
    hidden.write_text("1")
    assert searches(Reads)[1]
    changes = {}, {"seed": 1}, {"batch": 2}, {"n_arms": 3}, {"horizon": 21}, {"trials": 1}
    assert all(searches(Commits, **change)[1] for change in changes)
    assert not searches(Commits, seed=9, progress=False)[1]


def test_an_agent_that_fails_is_named_with_the_trap():
    class Divides(Commits):
        def observe(self, arm, reward):
            self.last = 1 / reward

    with pytest.raises(BenchmarkError, match=r"^Ours failed on Bandit-Adversarial-v0\(means=.*$"):
        attack({"Ours": Divides})
    with pytest.raises(BenchmarkError, match="ZeroDivisionError"):
        attack(lambda n_arms, seed: 1 / 0)


def test_the_command(capsys, tmp_path):
    command = ["attack", "ucb1", "--horizon", "100", "--trials", "0", "--workers", "1"]
    app([*command, "--format", "json"], result_action="return_value")
    [row], found = json.loads(capsys.readouterr().out), attack("ucb1", trials=0)
    assert (row["env"], row["regret"]) == (found.env, found.regret)
    app([*command, "--plot", str(tmp_path / "trap.pdf")], result_action="return_value")
    assert capsys.readouterr().out == f"{found}\n"
    assert str(found).startswith(f'--env "{found.env}"\nucb1 has a regret of {found.regret:#.4g}')
    assert (tmp_path / "trap.pdf").read_bytes().startswith(b"%PDF")


@pytest.fixture
def small_suite(monkeypatch):
    """The adversarial suite on two arms, with fewer baselines and a short search."""
    whole = suites.suite_named("adversarial")
    envs = {label: env for label, env in whole.envs.items() if label.endswith("K = 2")}
    small = replace(whole, name="small-v1", envs=envs, rivals="exp3 ucb1", runs=100)
    monkeypatch.setitem(suites.SUITES, "small-v1", small)
    monkeypatch.setattr(search, "COMPILED", search.LEARNER)
    monkeypatch.setattr(search, "PYTHON", search.LEARNER)


@pytest.mark.usefixtures("small_suite")
def test_the_suite_ranks_by_the_worst_case_whoever_else_plays(tmp_path, capsys):
    settings = {"suite": "small-v1", "runs": {"Commits": 10, "Guesses": 10}, **QUIET}
    results = benchmark(agents=[Commits, Guesses], out=tmp_path, **settings)
    assert capsys.readouterr().err == ""
    board = dict(results.leaderboard().select("agent", "score").rows())
    assert next(iter(board)) == "exp3"
    for agent, score in board.items():
        means = [results.record(env, agent).values("regret").mean() for env in results.envs]
        assert score == pytest.approx(max(means) / 20_000**0.5)
    alone = dict(benchmark(suite="small-v1", **QUIET).leaderboard().select("agent", "score").rows())
    assert alone == {agent: board[agent] for agent in alone}

    resumed = benchmark(agents=[Commits, Guesses], out=tmp_path, **settings | {"progress": True})
    assert "Attacking" not in capsys.readouterr().err
    assert resumed.leaderboard().equals(results.leaderboard())

    record = load(tmp_path).record("Own attack, K = 2", "ucb1")
    again = benchmark(record.facts["trap"], "ucb1", runs=100, **QUIET).records[0]
    assert again.values("regret").tolist() == record.values("regret").tolist()
    assert load(tmp_path).leaderboard().equals(results.leaderboard())
    assert "lower is better" in results.select(envs=results.envs[:1]).report(tmp_path).read_text()


def test_each_agent_meets_its_own_shadow():
    own = "Bandit-Shadow-v0(against='player', n_arms=3, horizon=60)"
    results = benchmark(own, ["exp3", Commits], runs=5, **QUIET)
    for agent, record in zip(["exp3", Commits], results.records, strict=True):
        named = "Bandit-Shadow-v0", {"against": agent, "n_arms": 3, "horizon": 60}
        [expected] = benchmark(named, agent, runs=5, **QUIET).records
        assert record.values("reward").tolist() == expected.values("reward").tolist()
    assert trace(own, Commits)["reward"].sum() == 0
    with pytest.raises(InputError, match="Only a study knows"):
        gym.make("Bandit-Shadow-v0", against="player").reset()
