import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import gym_bandits
from gym_bandits import InputError, estimate
from gym_bandits.offline.intervals import BETS

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "log_coverage.py"))
SMALL = pl.DataFrame(
    {"arm": list("aabb"), "reward": [1, 0, 1, 1], "propensity": [0.5, 0.8, 0.5, 0.2]}
)


def row(frame, estimator):
    return frame.filter(estimator=estimator).row(0, named=True)


def values(frame):
    return frame["value"].drop_nulls().to_list()


def contextual_log(rows=4000, seed=0):
    """Arm 0 pays x and arm 1 pays 1 − x, plus noise. The logger prefers the worse one."""
    rng = np.random.default_rng(seed)
    x = rng.random(rows)
    first = np.where(x > 0.5, 0.2, 0.8)
    arms = (rng.random(rows) > first).astype(int)
    rewards = 0.1 + 0.8 * np.where(arms, 1 - x, x) + rng.uniform(-0.1, 0.1, rows)
    chances = np.where(arms, 1 - first, first)
    return pl.DataFrame({"x": x, "arm": arms, "reward": rewards, "propensity": chances})


def test_a_hand_worked_log():
    found = estimate(SMALL, {"a": 0.25, "b": 0.75}, predictions={"a": 0.4, "b": 0.8})
    # The weights are 0.5, 0.3125, 1.5 and 3.75, and the model's errors 0.6, −0.4, 0.2 and 0.2.
    assert found["estimator"].to_list() == ["ips", "snips", "dm", "dr", "anytime"]
    assert values(found) == pytest.approx([5.75 / 4, 5.75 / 6.0625, 0.7, 0.7 + 1.225 / 4])
    assert found["ess"][0] == pytest.approx(6.0625**2 / 16.66015625)


def test_a_dict_may_leave_arms_out_and_never_reorders_them():
    for policy in {"b": 1}, {"b": 1, "a": 0}, lambda _: {"b": 1}, lambda _: 1:
        found = estimate(SMALL, policy, arms=["a", "b"], predictions=[0.4, 0.8])
        assert values(found) == pytest.approx([7 / 4, 1, 0.8, 0.8 + 1.4 / 4])
    assert row(estimate(SMALL, {"b": 1}), "ips")["value"] == 7 / 4


@settings(derandomize=True, deadline=None, max_examples=15)
@given(seed=st.integers(0, 10**6), n_arms=st.integers(2, 5), low=st.sampled_from([-3, 0, 10]))
def test_the_estimates_are_the_textbook_formulas(seed, n_arms, low):
    rng, n = np.random.default_rng(seed), 400
    logger, policy = rng.dirichlet([5] * n_arms, (2, n))
    arms = np.array([rng.choice(n_arms, p=chances) for chances in logger])
    rewards, model = low + rng.random(n), low + rng.random((n, n_arms))
    log = pl.DataFrame({"arm": arms, "reward": rewards, "propensity": logger[range(n), arms]})
    found = estimate(log, policy, predictions=model, reward_range=(low, low + 1))
    w, direct = (policy / logger)[range(n), arms], (policy * model).sum(axis=1).mean()
    robust = direct + np.mean(w * (rewards - model[range(n), arms]))
    assert values(found) == pytest.approx([w @ rewards / n, w @ rewards / w.sum(), direct, robust])
    assert found["ess"][0] == pytest.approx(w.sum() ** 2 / (w @ w))
    # At each end of the sequence, the bettors' mean wealth is 1 / 0.025, less a little rounding.
    least, most = row(found, "anytime")["low"] - low, low + 1 - row(found, "anytime")["high"]
    for terms, end in (w * (rewards - low), least), (w * (low + 1 - rewards), most):
        wealth = np.mean([np.prod(1 - bet + bet * terms / end) for bet in BETS])
        assert 40 <= wealth < 40.1


def test_the_built_in_model_uses_earlier_rows_only():
    # Before each row, a's and b's predictions are (.5, .5), (1, 1), (.5, .5) and (5/9, 5/6).
    terms = [0.5 + 0.5, 1 - 0.625, 0.5 + 0.5, 25 / 36 + 2.5 / 6]
    found = estimate(SMALL, "uniform")
    assert row(found, "dr")["value"] == pytest.approx(np.mean(terms))
    assert row(found, "dm")["value"] == pytest.approx((1.75 / 3 + 2.75 / 3) / 2)


def test_every_form_of_one_policy_gives_the_same():
    log = contextual_log().with_columns(first=0.1 + 0.8 * pl.col("x"))
    log = log.with_columns(second=1 - pl.col("first"))
    forms = [
        log.select("first", "second").to_numpy(),
        log.select("first", "second").to_numpy().tolist(),
        {1: "second", "0": "first"},
        log.select(pl.col("second").alias("1"), pl.col("first").alias("0")),
        pd.DataFrame({1: log["second"].to_numpy(), 0: log["first"].to_numpy()}),
        {0: log["first"].to_numpy(), 1.0: log["second"]},
        lambda x: [0.1 + 0.8 * x[0], 0.9 - 0.8 * x[0]],
        lambda x: {1: 0.9 - 0.8 * x[0], 0: 0.1 + 0.8 * x[0]},
    ]
    weights = pl.when(arm=0).then("first").otherwise("second") / pl.col("propensity")
    expected = values(estimate(log, forms[0], context="x"))
    assert expected[0] == pytest.approx(log.select((weights * pl.col("reward")).mean()).item())
    for form in forms[1:]:
        assert values(estimate(log, form, context="x")) == pytest.approx(expected)


def test_contexts_find_the_value_and_narrow_the_interval():
    found = estimate(contextual_log(20_000), lambda x: int(x[0] < 0.5), context=["x"])
    assert ((found["low"] <= 0.7) & (found["high"] >= 0.7)).all()
    width = dict(zip(found["estimator"], found["high"] - found["low"], strict=True))
    assert 2 * width["dr"] < width["ips"] and max(width.values()) < 0.05
    assert row(found, "dm")["value"] == pytest.approx(0.7, abs=4 * (1 / 75 / 20_000) ** 0.5 + 0.002)


def test_a_function_sees_text_as_text_and_may_name_an_arm():
    log = contextual_log().with_columns(
        side=pl.when(pl.col("x") < 0.5).then(pl.lit("left")).otherwise(pl.lit("right")),
        arm=pl.col("arm").replace_strict({0: "Zebra", 1: "Ant"}),
    )
    named = estimate(log, lambda c: "Ant" if c[1] == "left" else "Zebra", context=["x", "side"])
    for policy in (lambda x: x[0] < 0.5), (lambda x: (x < 0.5).astype(int)):
        numbered = estimate(contextual_log(), policy, context="x")
        assert values(named)[:2] == pytest.approx(values(numbered)[:2])


def test_a_function_that_draws_its_arm_is_asked_in_every_row():
    rng = np.random.default_rng(0)
    found = row(estimate(contextual_log(), lambda _: rng.integers(2)), "ips")
    assert found["low"] < 0.5 < found["high"]
    # A policy that kept to its first draw would have an effective size of 16% of the rows.
    log = contextual_log().with_columns(reward=pl.col("arm"))
    for policy in (lambda _: rng.integers(2)), (lambda _: np.eye(2)[rng.integers(2)]):
        found = row(estimate(log, policy), "snips")
        assert 0.4 < found["low"] < 0.5 < found["high"] < 0.6


class Threshold:
    def __init__(self):
        self.calls = 0

    def act(self, obs):
        self.calls += 1
        return int(obs[0] < 0.5)

    def observe(self, arm, reward):
        raise AssertionError("A fixed policy learns nothing.")


def test_a_strangers_agent_is_a_policy_and_is_left_alone():
    agent, log = Threshold(), contextual_log()
    expected = estimate(log, lambda x: int(x[0] < 0.5), context="x")
    assert estimate(log, agent, context="x").equals(expected)
    assert agent.calls == 0


def test_a_trained_agent_gives_its_probabilities():
    log = contextual_log()
    agent = gym_bandits.agents.ThompsonSampling(2, seed=0)
    for arm, reward in [(0, 1), (1, 0)]:
        agent.observe(arm, reward)
    assert values(estimate(log, agent)) == pytest.approx(values(estimate(log, [5 / 6, 1 / 6])))


def test_a_trained_contextual_agent_is_asked_in_each_context():
    log = contextual_log(1500)
    agent = gym_bandits.agents.LinearGreedy(2, epsilon=0.2, context_shape=1, intercept=True, seed=0)
    for x, arm, reward, _ in contextual_log(300, seed=1).iter_rows():
        agent.observe(arm, reward, context=[x])
    found = estimate(log, agent, context="x")
    assert ((found["low"] < 0.66) & (found["high"] > 0.66)).all()
    assert row(found, "dr")["low"] > 0.6
    with pytest.raises(InputError, match="Name their columns with context="):
        estimate(log, agent)


@pytest.mark.parametrize(
    "env", ["Bandit-Contextual-v0(dim=2)", "Bandit-Linear-v0(dim=2, features='fresh')"]
)
def test_a_trace_is_a_log_with_its_contexts(env, tmp_path):
    env, file = (env, {"n_arms": 3}), tmp_path / "log.parquet"
    pulls = gym_bandits.trace(env, "uniform", horizon=3000, watch="env.means", out=file).collect()
    means = pulls["env.means"].to_numpy()
    found = estimate(file, np.eye(3)[means.argmax(axis=1)])
    dr, ips = row(found, "dr"), row(found, "ips")
    assert dr["low"] < means.max(axis=1).mean() < dr["high"]
    assert dr["high"] - dr["low"] < 0.7 * (ips["high"] - ips["low"])
    assert "reward_range" in row(found, "anytime")["note"]


@pytest.mark.parametrize(
    ("logs", "means"),
    [
        (SCRIPT["fixed"]([0.7, 0.2, 0.1]), SCRIPT["RARE"]),
        (SCRIPT["fixed"]([0.7, 0.2, 0.1]), [0.995] * 3),
        (SCRIPT["made_by"]("thompson"), SCRIPT["RARE"]),
    ],
)
def test_intervals_cover_when_clicks_are_rare(logs, means):
    count, truth = 150, np.mean(means)
    found = pl.concat(estimate(log, "uniform") for log in logs(means, 1000, count))
    assert found["note"].is_null().all()
    misses = found.group_by("estimator").agg(
        ((pl.col("low") > truth) | (pl.col("high") < truth)).sum()
    )
    assert misses["low"].max() <= stats.binom.isf(1e-3, count, 0.05)
    widths = found.filter(estimator="snips").select(pl.col("high") - pl.col("low"))
    assert widths.median().item() < 0.04


@pytest.mark.parametrize("key", ["arm", "reward"])
def test_a_sorted_export_does_not_bias_the_model(key):
    [log] = SCRIPT["fixed"]([0.5, 0.5])([0.9, 0.1], 20_000, 1)
    found = row(estimate(log.sort(key), [0.2, 0.8]), "dr")
    assert found["value"] == pytest.approx(0.26, abs=4 * (0.09 * 1.36 / 20_000) ** 0.5)


def is_silent_on(found, words):
    rows = found.filter(pl.col("estimator") != "anytime")
    return rows["note"].str.contains(words).all() and set(rows["high"] - rows["low"]) == {1}


def test_one_huge_weight_gives_no_confident_number(caplog):
    [log] = SCRIPT["fixed"]([0.5, 0.5])([0.3, 0.3], 1000, 1)
    log[0, "propensity"] = 1e-4
    assert is_silent_on(estimate(log, "uniform"), "effective sample size is 1.4")
    assert "Do not trust" in caplog.text


def test_a_deterministic_agents_log_has_no_overlap():
    log = gym_bandits.trace("Bandit-Bernoulli-v0(means=[0.8, 0.2])", "ucb1", horizon=5000)
    found = estimate(log, "uniform")
    assert is_silent_on(found, "No overlap: the mean weight is 0.5")
    assert found["value"].is_null().all()
    assert row(found, "anytime")["low"] < 0.5 < row(found, "anytime")["high"]


@pytest.mark.parametrize("policy", [[0.45, 0.45, 0.1], [0, 0, 1]])
def test_an_arm_that_the_log_lacks_has_no_overlap(policy):
    assert is_silent_on(estimate(contextual_log(), policy), "never pulls the arm '2'")


def test_rows_chosen_by_their_arm_are_noticed():
    found = estimate(contextual_log().filter(arm=0), "uniform")
    assert is_silent_on(found, "propensities do not fit")
    assert row(found, "anytime")["high"] == 1


def test_an_export_as_it_comes(tmp_path):
    log = contextual_log(500).with_columns(pl.col("arm").cast(float), site=pl.lit("shop"))
    text = log.rename(str.title).write_csv(separator=";", decimal_comma=True)
    (file := tmp_path / "log.csv").write_text("Our test\n\n" + text, newline="\r\n")
    found = estimate(file, [0.3, 0.7], where={"site": "shop"})
    assert values(found) == pytest.approx(values(estimate(contextual_log(500), [0.3, 0.7])))


def test_an_even_split_needs_no_column_of_propensities():
    found = estimate(SMALL.drop("propensity"), {"a": 1, "b": 0}, propensity="uniform")
    assert row(found, "ips")["value"] == 0.5


def changed(**columns):
    return SMALL.with_columns(pl.Series(name, cells) for name, cells in columns.items())


@pytest.mark.parametrize(
    ("log", "policy", "options", "words"),
    [
        (
            changed(propensity=[0.5, 0, 1, 1]),
            "uniform",
            {},
            r"row 2, column 3 \('propensity'\): '0",
        ),
        (
            changed(propensity=[0.5, 1, 50, 1]),
            "uniform",
            {},
            "row 3, column 3 .* not a probability",
        ),
        (changed(propensity=[0.5, 1, 1, None]), "uniform", {}, "row 4, column 3"),
        (changed(reward=["1", "x", "0", "1"]), "uniform", {}, "row 2, column 2"),
        (SMALL.drop("propensity"), "uniform", {}, "column 'propensity'.*propensity=\"uniform\""),
        (SMALL, "uniform", {"reward": "rewad"}, "Did you mean 'reward'"),
        (SMALL, "uniform", {"context": ["reward"]}, "chosen twice"),
        (changed(context=[[1.0], [2], [None], [3]]), "uniform", {}, "row 3, column 4 .* missing"),
        (changed(context=[[1.0], [2], [1, 2], [3]]), "uniform", {}, "all of one shape"),
        (SMALL, "uniform", {"arms": ["a"]}, r"row 3, column 1 \('arm'\): 'b' is not among the"),
        (SMALL, {"a": 0.99, "bb": 0.01}, {}, "Unknown arm 'bb'. Did you mean 'b'"),
        (SMALL, {"a": 0.5}, {}, "must sum to 1"),
        (SMALL, "uniform", {"predictions": [0.4, 0.8]}, "Name all the arms, in order"),
        (changed(x=[0, 1, 0, 1]), Threshold(), {"context": "x"}, "chose 1, .* give arms="),
        (SMALL, [0.5, 0.5], {}, "row 1, column 1 .* Name all the arms"),
        (SMALL, [0.5, 0.5], {"arms": list("abc")}, "2 arms are numbered, but arms= has 3"),
        (SMALL, "uniform", {"arms": 2}, "arms must list"),
        (SMALL, {"a": 0.5, "b": 0.6}, {}, "must sum to 1"),
        (SMALL, {"a": [1, 1, 2, 1], "b": [0, 0, -1, 0]}, {}, "row 3: .* not be negative"),
        (SMALL, np.full((3, 2), 0.5), {"arms": list("ab")}, "log has 4 chosen rows"),
        (SMALL, lambda _: "c", {}, "row 1: the policy chose 'c'"),
        (SMALL, lambda x: x[0], {}, "empty context.*context="),
        (SMALL, "thompson", {}, "use replay"),
        (SMALL, Threshold, {}, "not its class"),
        (SMALL, None, {}, "policy must be a list of numbers"),
        (
            SMALL,
            "uniform",
            {"predictions": np.array([[0, 0]] * 3 + [[0, np.nan]]), "arms": list("ab")},
            "row 4: a pre",
        ),
        (SMALL, "uniform", {"predictions": {"a": 1}}, "nothing for the arm 'b'"),
        (SMALL, "uniform", {"reward_range": (0, 0.5)}, "does not cover"),
        (SMALL, "uniform", {"confidence": 95}, r"confidence must be a number in \(0, 1\)"),
    ],
)
def test_bad_input_is_named(log, policy, options, words):
    with pytest.raises(InputError, match=words):
        estimate(log, policy, **options)


def test_an_answer_is_a_name_where_the_names_are_numbers():
    log = pl.DataFrame({"arm": [1, 2, 3] * 60, "x": np.repeat([0, 1, 2], 60)})
    log = log.with_columns(reward=pl.col("arm") == pl.col("x") + 1)
    options = {"propensity": "uniform", "context": "x", "arms": [1, 2, 3]}
    assert estimate(log, lambda x: int(x[0]) + 1, **options)["value"][0] == pytest.approx(1)
    with pytest.raises(InputError, match="chose 0, which is no arm"):
        estimate(log, lambda x: int(x[0]), **options)
