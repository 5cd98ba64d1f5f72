import numpy as np
import polars as pl
import pytest
from scipy import stats

from gym_bandits.errors import InputError
from gym_bandits.results.record import Missing
from gym_bandits.results.tables import Tables

METHODS = ["summary", "curves", "pulls", "growth", "compare", "ranking", "scores", "leaderboard"]


def test_summary_by_hand(record):
    bound = {"name": "theorem", "values": [None, 5, 50]}
    summary = Tables([record("a", [1, 2, 3, 10], extra_dynamic=7, bound=bound)]).summary()
    first = ["env", "agent", "runs", "regret", "stderr", "dynamic_regret", "reward"]
    assert summary.columns[:7] == first
    expected = {"runs": 4, "regret": 4, "stderr": (50 / 12) ** 0.5, "dynamic_regret": 11}
    expected |= {"reward": 96, "horizon": 100, "median": 2.5, "q90": 7.9, "worst": 10}
    expected |= {"optimal_share": 0.25, "ns_per_pull": 5000, "bound": 50, "bound_name": "theorem"}
    assert summary.select(list(expected)).row(0, named=True) == pytest.approx(expected)


def test_summary_keeps_order_and_horizons_and_omits_a_silent_bound(record):
    silent = {"name": "theorem", "values": [1, None]}
    records = [record("z", [1], "y", t=(1, 7), bound=silent), record("a", [1, 2], "x")]
    rows = Tables(records).summary().select("env", "agent", "horizon", "bound", "bound_name")
    assert rows.rows() == [("y", "z", 7, None, None), ("x", "a", 100, None, None)]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("leap", [False, True])
def test_one_run_gives_null_never_nan(record, method, leap):
    frame = getattr(Tables([record("uniform", [9]), record("a", [1], leap=leap)]), method)()
    assert not any(c.is_nan().any() for c in frame if c.dtype == pl.Float64)
    assert method == "curves" or frame.select(pl.col("^.*stderr$").is_null().all()).row(0)[0]
    assert method != "compare" or frame["resolved"].to_list() == [False]


@pytest.mark.parametrize("method", METHODS[:6])
def test_empty_tables_keep_their_columns(record, method):
    full = Tables([record("a", [1, 2]), record("b", [3, 5])])
    assert getattr(Tables([]), method)().schema == getattr(full, method)().schema


def test_curves_are_long_and_share_the_records_memory(record):
    records = [record("a", [10, 20], t=(1, 10)), record("b", [4], t=(1, 2))]
    curves = Tables(records).curves()
    assert curves.select("agent", "run", "t", "regret").rows() == [
        *[("a", 0, 1, 1), ("a", 0, 10, 10), ("a", 1, 1, 2), ("a", 1, 10, 20)],
        *[("b", 0, 1, 2), ("b", 0, 2, 4)],
    ]
    assert np.shares_memory(
        curves["regret"].get_chunks()[-1].to_numpy(), records[1].curve("regret")
    )


def test_pulls_by_hand(record):
    named = record("a", [1, 1], pulls=np.array([[90, 10], [70, 30]]), arm_names=("x", "y"))
    pulls = Tables([named, record("b", [1, 1])]).pulls()
    assert pulls["name"].to_list() == ["x", "y", "0", "1"]
    assert pulls.row(1)[4:] == pytest.approx((20, 10, 0.2))


def test_growth_recovers_known_laws(record):
    t = np.array([1, 100, 300, 1000])
    laws = {"log": 7 * np.log(t) + 3, "root": np.sqrt(t), "negative": -1.0 * t}
    records = [
        record(name, [0, 0], t=t, curves=np.stack([[0.5 * law, 1.5 * law]] * 4))
        for name, law in laws.items()
    ]
    log, root, negative = Tables(records).growth().iter_rows(named=True)
    assert (log["from_t"], log["log_slope"], log["log_slope_stderr"]) == pytest.approx(
        (100, 7, 3.5)
    )
    assert (root["power"], root["power_stderr"]) == pytest.approx((0.5, 0))
    assert negative["power"] is None


def test_compare_pairs_the_common_runs_and_corrects_for_three_pairs(record):
    noise = np.array([0, 100, 200, 300, 400])
    worse = noise + np.array([8, 9, 10, 11, 12])
    records = [record("a", [*noise, 9999]), record("b", worse), record("c", worse, leap=True)]
    paired, _, unpaired = Tables(records).compare().iter_rows(named=True)
    expected = stats.ttest_rel(noise, worse).confidence_interval(1 - 0.05 / 3)
    assert (paired["low"], paired["high"]) == pytest.approx(tuple(expected))
    assert (paired["runs"], paired["paired"], paired["better"]) == (5, True, "a")
    assert (unpaired["paired"], unpaired["resolved"]) == (False, False)
    assert unpaired["stderr"] == pytest.approx(101)  # √(2 · 101² · 2.5 / 5)


def test_rounding_is_no_difference(record):
    tables = Tables([record("a", [0.3] * 5), record("b", [0.1 + 0.2] * 5)])
    assert tables.compare()["resolved"].to_list() == [False]


@pytest.mark.parametrize("leap", [False, True])
def test_all_intervals_hold_at_once_on_skewed_regret(record, leap):
    rng, studies, runs = np.random.default_rng(0), 400, 200
    chances = {"a": 0.0, "b": 0.03, "c": 0.03, "d": 0.1}
    records = []
    for study in range(studies):
        noise = rng.gamma(4, 5, runs)
        for agent, chance in chances.items():
            shared = rng.permutation(noise) if leap else noise
            finals = shared + rng.exponential(5, runs) + 1000 * (rng.random(runs) < chance)
            records.append(record(agent, finals, str(study), leap=leap))
    agent, other = (
        pl.col(c).replace_strict(chances, return_dtype=float) for c in ("agent", "other")
    )
    holds = (1000 * (agent - other)).is_between("low", "high").all().alias("holds")
    covered = Tables(records).compare().group_by("env").agg(holds)["holds"].mean()
    assert covered >= 0.95 - 3 * np.sqrt(0.95 * 0.05 / studies)


def test_ranking_says_what_is_not_resolved_and_follows_the_metric(record):
    tables = Tables(
        [
            record("c", [50, 51, 52, 53]),
            record("a", [1, 4, 1, 4], extra_dynamic=500),
            record("b", [4, 2, 4, 2]),
        ]
    )
    assert tables.ranking().select(
        "agent", "rank", "best_rank", "worst_rank", "unresolved"
    ).rows() == [
        ("a", 1, 1, 2, ["b"]),
        ("b", 2, 1, 2, ["a"]),
        ("c", 3, 3, 3, []),
    ]
    assert tables.ranking("dynamic_regret")["agent"].to_list() == ["b", "c", "a"]


def test_leaderboard_does_not_flatter_an_agent_that_skipped_the_hard_environment(record):
    records = [record("uniform", [100, 100], env) for env in ("easy", "hard")]
    records += [record("a", [10, 30], "easy"), record("a", [50, 70], "hard")]
    records += [record("shy", [0, 0], "easy"), record("uniform", [0, 0], "all arms equal")]
    tables = Tables(records, [Missing("hard", "shy", "unsuitable")])
    assert tables.scores()["score"].to_list() == pytest.approx([0, 0, 0.8, 0.4, 1, None])
    best, uniform, shy = tables.leaderboard().iter_rows(named=True)
    # The two environments err together, so averaging them does not shrink the error.
    assert (best["agent"], best["score"], best["stderr"]) == pytest.approx(("a", 0.6, 0.1))
    assert (uniform["score"], uniform["stderr"]) == (0, 0)
    assert (shy["rank"], shy["score"], shy["missing"]) == (None, None, ["hard"])


@pytest.mark.parametrize("leap", [False, True])
def test_score_errors_match_the_spread_between_studies(record, leap):
    rng, studies, records = np.random.default_rng(0), 500, []
    for study in range(studies):
        noise = rng.gamma(9, 10, 200)
        finals = 0.3 * (rng.gamma(9, 10, 60) if leap else noise[:60]) + rng.exponential(9, 60)
        records += [
            record("uniform", noise, str(study)),
            record("a", finals, str(study), leap=leap),
        ]
    scores = Tables(records).scores().filter(agent="a")
    spread = scores["score"].std()
    assert scores["stderr"].mean() == pytest.approx(spread, rel=4 / np.sqrt(2 * studies))
    assert scores["score"].mean() == pytest.approx(0.6, abs=4 * spread / np.sqrt(studies))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: t.record("e", "ucb"), "Did you mean 'ucb1'"),
        (lambda t: t.record("f", "ucb1"), "Unknown environment"),
        (lambda t: t.record("e", "exp3"), "unbounded"),
        (lambda t: t.compare("regrets"), "Did you mean 'regret'"),
        (lambda t: t.ranking(confidence=95), "confidence"),
        (lambda t: t.outcomes(), "needs a study of identification"),
        (lambda t: t.scores(), "Add the agent 'uniform'"),
        (lambda t: Tables(t.records * 2), "Two records"),
    ],
)
def test_bad_input(record, call, message):
    with pytest.raises(InputError, match=message):
        call(Tables([record("ucb1", [1])], [Missing("e", "exp3", "unbounded")]))
