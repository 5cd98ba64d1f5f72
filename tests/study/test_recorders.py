"""A new recorder is one class. Running, storing, loading and the tables follow from it."""

import numpy as np
import polars as pl
import pytest

from gym_bandits import InputError, benchmark, compiled, load
from gym_bandits.sim.recorders import Recorder, column
from gym_bandits.study.benchmark import study_of

ENV = "Bandit-Bernoulli-v0(means=[0.9, 0.6, 0.3], horizon=30)"


@compiled
class Coverage(Recorder):
    arms_tried = column("int64", per="checkpoint")
    most_pulls = column()

    def record(self, agent, bandit, run, checkpoint):
        super().record(agent, bandit, run, checkpoint)
        for count in bandit.counts:
            self.arms_tried[run, checkpoint] += count > 0
            self.most_pulls[run] = max(self.most_pulls[run], count)


class First:
    def __init__(self, n_arms, seed):
        pass

    def act(self, obs):
        return 0

    def observe(self, arm, reward):
        pass


def play(runs, out):
    settings = {"runs": runs, "checkpoints": [1, 2], "workers": 1, "progress": False, "out": out}
    return study_of(ENV, ["ucb1", First], Coverage, **settings).run()


def test_a_study_with_a_new_recorder_is_played_stored_resumed_and_loaded(tmp_path, capsys):
    play(3, tmp_path)
    resumed = play(5, tmp_path)
    assert "Reusing 6 of 10 runs" in capsys.readouterr().err
    pulls = benchmark(ENV, "ucb1", runs=5, workers=1, progress=False).records[0].pulls
    for results in resumed, load(tmp_path):
        ucb1, first = results.records
        assert list(ucb1.columns) == ["arms_tried_curve", "pulls", "most_pulls", "seconds"]
        assert ucb1.curve("arms_tried").tolist() == [[1, 2, 3]] * 5
        assert np.array_equal(ucb1.most_pulls, pulls.max(axis=1))
        assert first.pulls.tolist() == [[30, 0, 0]] * 5
    files = pl.read_parquet(tmp_path / "runs").filter(agent="First")
    assert files.select("arms_tried", "t", "most_pulls").rows() == [(1, [1, 2, 30], 30)] * 5


def test_its_columns_reach_the_tables_and_the_page(tmp_path):
    results = play(3, None)
    assert results.summary()["arms_tried"].to_list() == [3, 1]
    assert results.ranking()["agent"].to_list() == ["First", "ucb1"]
    assert results.ranking("most_pulls")["agent"].to_list() == ["ucb1", "First"]
    assert results.curves().filter(agent="ucb1", run=0)["arms_tried"].to_list() == [1, 2, 3]
    assert "by arms tried" in repr(results)
    assert "Curves of arms tried" in results.report(tmp_path).read_text("utf-8")
    with pytest.raises(InputError, match="needs a study of regret"):
        results.growth()
