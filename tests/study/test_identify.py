"""`identify`, its tables, its store, its report and its command."""

import json
from math import log

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

import gym_bandits
from gym_bandits import BenchmarkError, InputError, compiled
from gym_bandits.agents import ABTest
from gym_bandits.cli import app
from gym_bandits.core.seeding import run_seeds

EASY = "Bandit-Bernoulli-v0(means=[0.8, 0.5, 0.2])"
SURE = "Bandit-Bernoulli-v0(means=[0, 1])"


def identify(envs, agents, **options):
    return gym_bandits.identify(
        envs, agents, **{"runs": 100, "workers": 1, "progress": False, **options}
    )


def row(results):
    return results.summary().row(0, named=True)


class Stubborn:
    """Stops after `patience` pulls, and names the arm that it was told to."""

    def __init__(self, n_arms, seed, arm=0, patience=3):
        self.arm, self.left = arm, patience

    def act(self, obs):
        return 0

    def observe(self, arm, reward):
        self.left -= 1

    @property
    def done(self):
        return self.left <= 0

    def recommend(self):
        return self.arm


class RoundRobin:
    def __init__(self, n_arms, seed):
        self.n_arms, self.t = n_arms, 0

    def act(self, obs):
        return self.t % self.n_arms

    def observe(self, arm, reward):
        self.t += 1


@pytest.mark.parametrize("agent", ["track-and-stop", "ab-test"])
def test_a_study_gives_what_a_users_own_loop_does(agent):
    spec = "Bandit-Bernoulli-v0(n_arms=3, resample=True, shuffle=True)"
    record = identify(spec, agent, delta=0.2, max_pulls=400, runs=12, seed=5).records[0]
    assert 0 < record.stopped.sum() < 12
    env = gym.make("Bandit-Bernoulli-v0", n_arms=3, resample=True, shuffle=True, horizon=400)
    for run, (env_seed, agent_seed) in enumerate(run_seeds(5, range(12)).tolist()):
        env.reset(seed=env_seed)
        player = gym_bandits.make_agent(f"{agent}(delta=0.2)", env, seed=agent_seed)
        while not player.done and player.t < 400:
            arm = player.act()
            player.observe(arm, env.step(arm)[1])
        means = env.unwrapped.means
        assert (record.pulls[run].sum(), record.stopped[run]) == (player.t, player.done)
        assert record.simple_regret[run] == means.max() - means[player.recommend()]


def test_python_and_compiled_agents_and_any_workers_agree():
    class InPython(ABTest):
        pass

    spec = "Bandit-Bernoulli-v0(means=[0.7, 0.4, 0.6], shuffle=True)"
    options = {"delta": 0.1, "max_pulls": 1500, "runs": 8}
    fast, slow = identify(spec, [ABTest, InPython], **options).records
    (threaded,) = identify(spec, ABTest, workers=2, **options).records
    for name in ("pulls", "recommended", "simple_regret", "stopped"):
        assert np.array_equal(getattr(fast, name), getattr(slow, name))
        assert np.array_equal(getattr(fast, name), getattr(threaded, name))


def test_a_summary_worked_by_hand():
    summary = row(identify(EASY, (Stubborn, {"arm": 2}), delta=0.1, runs=10))
    assert (summary["pulls"], summary["stderr"], summary["median"]) == (3, 0, 3)
    assert (summary["error_rate"], summary["error_high"], summary["success_rate"]) == (1, 1, 0)
    assert summary["error_low"] == pytest.approx(0.025 ** (1 / 10))
    assert summary["simple_regret"] == pytest.approx(0.6)


def test_arms_tied_for_best_all_count_as_right():
    agents = {arm: (Stubborn, {"arm": arm}) for arm in range(3)}
    summary = identify("Bandit-Bernoulli-v0(means=[0.6, 0.2, 0.6])", agents, delta=0.1).summary()
    assert summary["error_rate"].to_list() == [0, 1, 0]
    assert summary["lower_bound"].null_count() == 3


@pytest.mark.parametrize(("patience", "unstopped"), [(5, 0), (6, 4)])
def test_a_run_at_the_cap_is_neither_dropped_nor_a_success(patience, unstopped):
    results = identify(EASY, (Stubborn, {"patience": patience}), delta=0.1, max_pulls=5, runs=4)
    summary = row(results)
    assert (summary["runs"], summary["pulls"], summary["unstopped"]) == (4, 5, unstopped)
    assert summary["success_rate"] == results.outcomes()["correct"].mean() == 1 - unstopped / 4
    assert ("4 of 4 runs met max_pulls = 5" in repr(results)) == bool(unstopped)


def test_one_arm_needs_no_pull():
    results = identify("Bandit-Bernoulli-v0(means=[0.3])", "ab-test", delta=0.1, runs=1)
    assert (row(results)["pulls"], row(results)["success_rate"]) == (0, 1)
    assert results.pulls()["share"].to_list() == [0]
    assert results.plot().axes


def test_theory_stands_beside_the_results():
    results = identify("Bandit-Gaussian-v0(means=[1, 0], std=2)", Stubborn, delta=0.1, runs=2)
    assert row(results)["characteristic_time"] == pytest.approx(32)
    assert row(results)["lower_bound"] == pytest.approx(32 * 0.8 * log(9))
    assert results.pulls()["optimal_weight"].to_list() == pytest.approx([0.5, 0.5])


def test_an_agents_own_delta_wins_and_is_shown():
    agents = {
        "ab-test": "ab-test(threshold='proved')",
        "surer": "ab-test(threshold='proved', delta=1e-6)",
    }
    results = identify(SURE, agents, delta=0.05, runs=2)
    assert results.summary().select("delta", "pulls").rows() == [(0.05, 9), (1e-6, 26)]
    assert results.compare().select("difference", "better").rows() == [(-17, "ab-test")]


def test_agents_are_ranked_by_pulls_at_a_confidence_and_by_simple_regret_on_a_budget():
    agents = {"slow": (Stubborn, {"patience": 5}), "wrong": (Stubborn, {"arm": 2})}
    sure, spent = (identify(EASY, agents, runs=3, **g) for g in ({"delta": 0.1}, {"budget": 9}))
    assert type(sure) is gym_bandits.Results
    assert sure.ranking().select("agent", "pulls").rows() == [("wrong", 3), ("slow", 5)]
    assert spent.ranking()["simple_regret"].to_list() == pytest.approx([0, 0.6])
    assert (sure.compare()["better"].item(), spent.compare()["better"].item()) == ("wrong", "slow")
    assert r"wrong & \textbf{3.000" in sure.latex()
    chosen = sure.select(agents={"wrong": "W"})
    assert chosen.outcomes().select("agent", "recommended").rows() == [("W", 2)] * 3


@pytest.mark.parametrize("method", ["curves", "growth", "scores", "leaderboard"])
def test_tables_of_regret_are_refused(method):
    results = identify(EASY, {"uniform": Stubborn}, budget=3, runs=2)
    with pytest.raises(InputError, match=rf"{method}\(\) needs a study of regret"):
        getattr(results, method)()


@pytest.mark.parametrize("options", [{"metric": "regret"}, {"log_x": True}])
def test_options_for_curves_are_refused(options):
    with pytest.raises(InputError, match="has no curves"):
        identify(EASY, Stubborn, budget=3, runs=2).plot(**options)


def test_a_study_whose_agents_all_failed_keeps_its_columns(tmp_path):
    with pytest.raises(BenchmarkError) as info:
        identify(EASY, (Stubborn, {"arm": -1}), delta=0.1, runs=2)
    empty, full = info.value.results, identify(EASY, Stubborn, delta=0.1, runs=2)
    for method in ("summary", "outcomes", "pulls", "compare"):
        assert getattr(empty, method)().schema == getattr(full, method)().schema
    assert "Failed: Stubborn" in empty.report(tmp_path).read_text("utf-8")


@pytest.mark.parametrize("agent", ["track-and-stop", "ab-test"])
def test_errors_stay_under_delta_on_a_near_tie(agent):
    env = "Bandit-Bernoulli-v0(means=[0.5, 0.4999])"
    agents = [f"{agent}(threshold='{name}')" for name in ("proved", "mixture", "heuristic")]
    proved, mixture, heuristic = (
        identify(env, agents, delta=0.3, max_pulls=1000, runs=300).summary().rows(named=True)
    )
    assert proved["error_rate"] < mixture["error_rate"] < mixture["error_high"] < 0.3
    assert proved["error_rate"] < heuristic["error_low"]


def test_gaussian_errors_and_pulls_lie_between_their_bounds():
    summary = row(identify("Bandit-Gaussian-v0(means=[1, 0, -1], std=3)", "ab-test", delta=0.1))
    assert (summary["unstopped"], summary["error_high"] < 0.1) == (0, True)
    assert summary["pulls"] > summary["lower_bound"]


@pytest.mark.parametrize("agent", ["sequential-halving", "ab-test"])
def test_a_budgets_error_rate_matches_the_binomial_sum(agent):
    n, runs = 10, 4000
    wins = np.outer(stats.binom.pmf(range(n + 1), n, 0.6), stats.binom.pmf(range(n + 1), n, 0.4))
    exact = np.triu(wins, 1).sum() + np.trace(wins) / 2
    summary = row(identify("Bandit-Bernoulli-v0(means=[0.6, 0.4])", agent, budget=2 * n, runs=runs))
    assert summary["error_rate"] == pytest.approx(
        exact, abs=4 * (exact * (1 - exact) / runs) ** 0.5
    )
    assert summary["simple_regret"] == pytest.approx(0.2 * summary["error_rate"])
    interval = stats.binomtest(round(summary["error_rate"] * runs), runs).proportion_ci()
    assert (summary["error_low"], summary["error_high"]) == pytest.approx(interval)


def test_a_budget_is_spent_even_by_an_agent_that_could_stop():
    assert row(identify(SURE, "ab-test", budget=500, runs=2))["pulls"] == 500


def test_a_regret_minimiser_recommends_its_most_pulled_arm():
    (record,) = identify(EASY, "ucb1", budget=30, runs=50).records
    (same,) = gym_bandits.benchmark(EASY, "ucb1", horizon=30, runs=50, progress=False).records
    assert np.array_equal(record.pulls, same.pulls)
    assert np.array_equal(record.pulls[range(50), record.recommended], record.pulls.max(axis=1))


def test_most_pulled_arms_tie_at_random():
    shares = identify(EASY, RoundRobin, budget=5, runs=1000).pulls()["recommended_share"]
    assert shares.to_list() == pytest.approx([0.5, 0.5, 0], abs=4 * 0.5 / 1000**0.5)


@compiled
class Astray(ABTest):
    def recommend(self):
        return self.n_arms


def test_a_bad_recommendation_fails_that_agent_alone():
    agents = {"python": (Stubborn, {"arm": -1}), "compiled": Astray, "good": Stubborn}
    with pytest.raises(BenchmarkError, match=r"(?s)compiled.*run 0.*not 3.*python.*not -1") as info:
        identify(EASY, agents, delta=0.1, runs=3)
    assert info.value.results.agents == ["good"]


class Exploring(ABTest):
    """Its `epsilon` is something else."""

    def __init__(self, n_arms, epsilon=0.5, **confidence):
        super().__init__(n_arms, **confidence)
        self.epsilon = epsilon


class Lenient(Stubborn):
    def __init__(self, n_arms, seed, arm, epsilon=0):
        super().__init__(n_arms, seed, arm, patience=round(100 * epsilon))


@pytest.mark.parametrize("goal", [{"delta": 0.1}, {"budget": 20}])
def test_errors_are_counted_by_the_studys_epsilon(goal):
    agents = {arm: (Lenient, {"arm": arm}) for arm in range(3)}
    env = "Bandit-Bernoulli-v0(means=[0.8, 0.7, 0.6999])"
    results = identify(env, agents, epsilon=0.1, runs=2, **goal)
    summary = results.summary()
    assert summary["error_rate"].to_list() == [0, 0, 1]
    assert summary["pulls"].to_list() == [10 if "delta" in goal else 0] * 3
    assert summary["lower_bound"].null_count() == summary["characteristic_time"].null_count() == 3
    assert "ε = 0.1" in repr(results)


@pytest.mark.parametrize(
    ("agent", "goal"), [(Exploring, {"delta": 0.1}), ("epsilon-greedy", {"budget": 50})]
)
def test_another_kind_of_epsilon_is_left_alone(agent, goal):
    plain = identify(EASY, "ab-test" if "delta" in goal else agent, runs=5, **goal)
    other = identify(EASY, agent, runs=5, epsilon=0.4 * ("budget" in goal), **goal)
    assert np.array_equal(plain.records[0].pulls, other.records[0].pulls)


@pytest.mark.parametrize("agent", ["ab-test", "track-and-stop"])
def test_with_epsilon_ties_stop_and_errors_stay_under_delta_at_its_edge(agent):
    envs = [f"Bandit-Bernoulli-v0(means=[0.5, {mean}])" for mean in (0.5, 0.3999)]
    tied, edge = identify(envs, agent, delta=0.3, epsilon=0.1, runs=400).summary().rows(named=True)
    assert (tied["success_rate"], edge["unstopped"]) == (1, 0)
    assert 0 < edge["error_rate"] < edge["error_high"] < 0.3


def test_studies_with_other_epsilons_are_told_apart_when_merged():
    one, other = (identify(EASY, "ab-test", budget=9, runs=2, epsilon=e) for e in (0, 0.5))
    assert one.merge(other).summary()["epsilon"].to_list() == [None, 0.5]


class DoneIsAMethod(Stubborn):
    def done(self):
        return False


@pytest.mark.parametrize(
    ("env", "agent", "options", "message"),
    [
        (EASY, "ab-test", {}, "either delta"),
        (EASY, "ab-test", {"delta": 0.1, "budget": 9}, "either delta"),
        (EASY, "ab-test", {"delta": 95}, "delta must be"),
        (EASY, "ab-test", {"budget": 0}, "budget must be"),
        (EASY, "ab-test", {"budget": 9, "max_pulls": 9}, "Leave max_pulls out"),
        (EASY, "ab-test", {"delta": 0.1, "max_pulls": 1e20}, "max_pulls must be"),
        (EASY, "ab-test", {"delta": 0.1, "epsilon": -1}, "epsilon must be"),
        (EASY, "ab-test", {"delta": 0.1, "epsilon": 5}, "epsilon must be"),
        (EASY, "ab-test(epsilon=0.1)", {"delta": 0.1}, "but the study's is 0"),
        (EASY, "ab-test(epsilon=0.1)", {"delta": 0.1, "epsilon": 0.2}, "the study's is 0.2"),
        (EASY, "lil-ucb", {"delta": 0.1, "epsilon": 0.1}, "lil-ucb on .*cannot use epsilon"),
        (EASY, Stubborn, {"delta": 0.1, "epsilon": 0.1}, "Stubborn on .*takes no epsilon"),
        (EASY, Exploring, {"delta": 0.1, "epsilon": 0.1}, "stops with epsilon=0"),
        (EASY, "ucb1", {"delta": 0.1}, "never stops by itself"),
        (EASY, DoneIsAMethod, {"delta": 0.1}, "must be True or False"),
        (EASY, lambda n_arms, seed: ABTest(n_arms, seed=seed), {"delta": 0.1}, "delta=0.05, not"),
        (
            "Bandit-Adversarial-v0(rewards=[[0, 1], [1, 0]])",
            "ab-test",
            {"delta": 0.1},
            "no one best",
        ),
    ],
)
def test_bad_input(env, agent, options, message):
    with pytest.raises(InputError, match=message):
        identify(env, agent, **options)


def test_a_stored_study_loads_resumes_and_is_not_mistaken_for_another(tmp_path):
    def study(**options):
        return identify(EASY, "ab-test", **{"delta": 0.1, "runs": 9, "max_pulls": 200, **options})

    study(runs=4, out=tmp_path)
    for options in ({}, {"delta": 0.01}, {"max_pulls": 150}, {"epsilon": 0.3}, {"epsilon": 0.1}):
        resumed, loaded = study(out=tmp_path, **options), gym_bandits.load(tmp_path)
        assert resumed.outcomes().equals(study(**options).outcomes())
        assert loaded.summary().equals(resumed.summary())
        assert loaded.pulls().equals(resumed.pulls())


@pytest.mark.parametrize("goal", [{"delta": 0.1, "max_pulls": 2}, {"budget": 9}])
def test_labels_stay_text_in_the_report(goal, tmp_path):
    results = identify({"<b>$\\x$": EASY}, {"<i>": Stubborn, "$\\y$": Stubborn}, runs=3, **goal)
    for page in (results.report(tmp_path).read_text(), results._repr_html_()):
        assert "&lt;i&gt;" in page
        assert "&lt;b&gt;" in page
        assert "<i>" not in page
        assert ("Unstopped" in page) == ("delta" in goal)
    assert (tmp_path / "tables" / "summary.csv").exists()


def test_the_command_prints_only_json_on_standard_output(capsys):
    words = ["--env", EASY, "--agent", "ab-test", "--delta", "0.1", "--max-pulls", "4"]
    assert app(["identify", *words, "--format", "json"], result_action="return_value") == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)[0]["unstopped"] == 1000
    assert "Unstopped" in printed.err


def test_the_command_takes_epsilon_and_stores_it(tmp_path):
    words = ["--env", "Bandit-Bernoulli-v0(means=[0.5, 0.5])", "--agent", "ab-test", "--runs", "3"]
    words += ["--delta", "0.1", "--epsilon", "0.2", "--out", str(tmp_path)]
    assert app(["identify", *words], result_action="return_value") == 0
    stored = gym_bandits.load(tmp_path)
    assert stored.study["epsilon"] == stored.records[0].epsilon == 0.2
    assert row(stored)["success_rate"] == 1


def test_a_study_file_sets_the_goal_and_options_override_it(tmp_path):
    (study := tmp_path / "study.toml").write_text(
        'delta = 0.1\nepsilon = 0.2\nruns = 3\nout = "runs"\n'
        'envs = ["Bandit-Bernoulli-v0(means=[0.5, 0.5])"]\n'
        'agents = ["ab-test", { name = "ab-test(threshold=\'proved\')", runs = 2 }]\n'
    )
    for words, epsilon in [([], 0.2), (["--epsilon", "0.3"], 0.3)]:
        assert app(["identify", str(study), *words], result_action="return_value") == 0
        stored = gym_bandits.load(tmp_path / "runs")
        assert stored.study["epsilon"] == epsilon
        assert stored.summary().select("runs", "success_rate").rows() == [(3, 1), (2, 1)]


def test_a_compiled_recommendation_that_fails_names_its_run():
    @compiled
    class Lost(gym_bandits.Agent):
        def choose(self):
            return self.t % self.n_arms

        def recommend(self):
            return 7 if self.t == 400 else 0  # past the rounds of its trial

    with pytest.raises(BenchmarkError, match=r"in run 0, round 401: .*not 7"):
        gym_bandits.identify("Bandit-Bernoulli-v0(n_arms=2)", Lost, budget=400, runs=1, workers=1)


def test_a_stopping_agent_with_its_own_constructor():
    class InTurn(gym_bandits.StoppingAgent):
        def __init__(self, n_arms, seed=None):
            super().__init__(n_arms, seed=seed)

        def explore(self):
            return self.t % self.n_arms

    env = "Bandit-Bernoulli-v0(means=[1, 0])"
    assert gym_bandits.identify(env, InTurn, delta=0.05, runs=2).records[0].correct.all()
    with pytest.raises(InputError, match="must take stop="):
        gym_bandits.identify(env, InTurn, budget=60)


@pytest.mark.parametrize(("cap", "is_marked"), [(5, True), (50, False)])
def test_a_papers_table_marks_means_that_the_cap_understates(cap, is_marked):
    env = "Bandit-Bernoulli-v0(means=[1, 0])"  # it stops after about ten pulls
    results = gym_bandits.identify(env, "ab-test", delta=0.05, max_pulls=cap, runs=2)
    assert (r"$\geq$" in results.latex()) == is_marked


def test_uniform_sampling_names_its_best_sample_mean():
    env = "Bandit-Bernoulli-v0(means=[0.0, 1.0, 0.0], shuffle=True)"
    results = identify(env, "uniform", budget=4, runs=100, workers=1)
    tried_best = results.records[0].pulls[:, 1] > 0
    assert 50 < tried_best.sum() < 100
    assert results.outcomes()["correct"].to_list() == tried_best.tolist()
