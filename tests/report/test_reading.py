"""What a reader must not be misled by, in tables, figures and the page."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from gym_bandits import identify, load
from gym_bandits.errors import InputError
from gym_bandits.report import plots
from gym_bandits.report.style import Place
from gym_bandits.report.trace_plot import plot_trace
from gym_bandits.report.view import Results
from gym_bandits.results.measures import Measure
from gym_bandits.results.record import Record

ENV = "Bandit-Bernoulli-v0(n_arms=2)"


@pytest.fixture
def study(regret_record):
    """Builds a study with a mean regret of 2 for the first agent, and 8 for the second."""

    def build(agents=("ucb1", "uniform"), env=ENV, horizon=10, **settings):
        finals = np.tile([[1.0], [3.0]], (4, 1, 1))
        records = [
            regret_record(env, agent, [horizon], scale * finals, np.full((2, 2), horizon // 2))
            for agent, scale in zip(agents, (1, 4), strict=False)
        ]
        about = {"model": "Bernoulli", "n_arms": 2, "horizon": horizon}
        parameters = {agent: {"name": agent, "arguments": {}} for agent in agents}
        return Results(
            records, (), {"environments": {env: about}, "parameters": parameters} | settings
        )

    return build


def test_uniform_play_is_the_baseline_under_any_label(study):
    renamed = study().select(agents={"ucb1": "UCB", "uniform": "Random"})
    assert renamed.leaderboard().select("agent", "score").rows() == [("UCB", 0.75), ("Random", 0)]


def test_select_takes_a_column_of_labels(study):
    assert study().select(agents=study().ranking()["agent"].tail(1)).agents == ["uniform"]


@pytest.mark.parametrize(("seconds", "ns"), [([np.nan, 2e-6], 200), ([np.nan, np.nan], None)])
def test_the_cost_of_a_pull_is_from_the_timed_runs(study, seconds, ns):
    record = study().records[0]
    record = replace(record, columns=record.columns | {"seconds": np.array(seconds)})
    assert Results([record]).summary()["ns_per_pull"].to_list() == [pytest.approx(ns)]


def test_a_merge_keeps_the_note_on_a_replay(study):
    replayed = study(env="log", replay={"rows": 400, "kept": 300, "counted": 20})
    merged = replayed.merge(study()).merge(study(env="another"))
    assert len(merged.study["parts"]) == 3
    assert merged.caveats() == replayed.caveats() != []


def test_a_merge_never_gives_two_things_one_label(study):
    other = study(["exp3"], env="a(horizon=10)", horizon=30)
    with pytest.raises(InputError, match="different things"):
        study(env="a").merge(study(env="a", horizon=20), other)


def test_error_rates_have_exact_intervals_and_a_table():
    def record(agent, errors):
        columns = {"simple_regret": 0.3 * (np.arange(20) < errors), "done": np.zeros(20, bool)}
        columns |= {"recommended": np.zeros(20, int), "pulls": np.full((20, 2), 5)}
        return Record(ENV, agent, {"delta": None, "limit": 10, "complexity": None}, columns)

    results = Results([record("often", 15), record("never", 0)], objective="identification")
    never, often = results.ranking("error_rate", 0.9).rows(named=True)
    assert (never["error_rate"], often["error_rate"], often["best_rank"]) == (0, 0.75, 2)
    assert never["high"] == pytest.approx(1 - 0.05 ** (1 / 20))
    # The standard error of 15 in 20 is √(0.75 × 0.25 / 19).
    assert results.latex("error_rate").splitlines()[2:6] == [
        r"agent & Bernoulli(n\_arms=2) \\",
        r"\midrule",
        r"often & 0.750 $\pm$ 0.099 \\",
        r"never & \textbf{0.000} \\",
    ]


def test_a_title_stays_inside_the_figure_beside_long_labels(study):
    env = "A long label of an environment, which goes on for more than the width of a panel"
    results = study(["An agent with a long name, tuned on held-out runs"], env=env)
    figure = plots.plot_distributions(results, env, Measure("regret"), Place(width=5.5))
    figure.draw_without_rendering()
    assert figure.get_tightbbox().x1 <= figure.get_figwidth()


def test_a_page_with_nothing_to_score_has_no_leaderboard(study, tmp_path):
    record = study(["uniform"]).records[0]
    kept = {name: record.columns[name] for name in ("reward_curve", "pulls", "seconds")}
    page = Results([replace(record, columns=kept)]).report(tmp_path).read_text(encoding="utf-8")
    assert "Ranking by reward" in page and "leaderboard" not in page.lower()


@pytest.mark.parametrize("folder", [None, "", 3])
def test_a_report_needs_a_path(study, folder):
    with pytest.raises(InputError, match="must be a path"):
        study().report(folder)


@pytest.mark.parametrize("watched", ["", "a", "ab", "abc"])
def test_each_traced_run_starts_a_row(watched):
    columns = dict.fromkeys(["t", "arm", "regret", *watched], (0, 1))
    figure = plot_trace(pl.DataFrame(columns | {"run": (0, 1)}), "regret", list(watched))
    firsts = [axes for axes in figure.axes if axes.get_ylabel() == "arm"]
    assert [axes.get_subplotspec().is_first_col() for axes in firsts] == [True, True]


def test_a_tilde_before_no_users_name_is_part_of_the_path():
    with pytest.raises(InputError, match="Cannot read"):
        load("~nobody-has-this-name/study")


def test_an_error_rate_with_unstopped_runs_is_marked_as_too_low():
    env = "Bandit-Bernoulli-v0(means=[0.5, 0.49])"
    results = identify(env, "racing", delta=0.05, max_pulls=50, runs=5, progress=False)
    assert r"\geq" in results.latex("error_rate")


def test_a_wide_band_does_not_take_the_axis_below_every_run(study):
    (axes,) = study().plot().axes
    bottom, top = axes.get_ylim()
    assert top > 8 and bottom == pytest.approx(-0.05 * top)
    axes.plot([1, 10], [-1000, -1000])  # a user's own line is never cut off
    study().plot(ax=axes)
    assert axes.get_ylim()[0] < -1000
