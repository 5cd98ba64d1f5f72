"""Labelled data, as users save it."""

import gzip

import gymnasium as gym
import numpy as np
import pandas as pd
import polars as pl
import pytest

from gym_bandits import InputError

CLEAN = "age,city,spend,plan\n20,Oslo,1.5,basic\n30,Rome,1.5,pro\n40,Oslo,1.5,basic\n50,,1.5,pro\n"


def make(source=None, **arguments):
    return gym.make("Bandit-Classification-v0", path=source, **arguments).bandit


@pytest.fixture
def saved(tmp_path):
    def save(content, name="people.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def test_numbers_are_standardised_and_text_is_one_hot(saved):
    bandit = make(saved(CLEAN), label="plan")
    assert bandit.feature_names == ("age", "city=", "city=Oslo", "city=Rome", "spend", "1")
    assert (bandit.arm_names, bandit.classes.tolist()) == (("basic", "pro"), [0, 1, 0, 1])
    assert bandit.rows[:, 0] == pytest.approx(np.array([-3, -1, 1, 3]) / np.sqrt(5))
    rest = [[0, 1, 0, 0, 1], [0, 0, 1, 0, 1], [0, 1, 0, 0, 1], [1, 0, 0, 0, 1]]
    assert bandit.rows[:, 1:].tolist() == rest


def test_the_other_scales():
    data = {"features": [[3, 4], [0, 0]], "labels": [10, 2]}
    assert make(**data, scale="unit", intercept=False).rows.tolist() == [[0.6, 0.8], [0, 0]]
    assert make(**data, scale="none").rows.tolist() == [[3, 4, 1], [0, 0, 1]]
    assert make(**data).arm_names == ("2", "10")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";").replace("1.5", "1,5"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n"),
        "Our customers\n\n" + CLEAN.replace("plan", "Plan ") + "\n,,,\n",
        "\ufeff" + CLEAN,
        "".join(f",{line},\n" for line in CLEAN.splitlines()),
    ],
)
def test_other_ways_to_save_it_give_the_same_rows(saved, content):
    clean, other = make(saved(CLEAN), label="plan"), make(saved(content), label="plan")
    assert other.rows.tolist() == clean.rows.tolist()
    assert other.classes.tolist() == clean.classes.tolist()


def test_every_source_gives_the_same_rows(saved):
    path = saved(CLEAN)
    frame, expected = pd.read_csv(path), make(path, label="plan").rows.tolist()
    pl.read_csv(path).write_parquet(parquet := path.with_suffix(".parquet"))
    for source in (
        frame,
        pl.read_csv(path),
        parquet,
        saved(gzip.compress(CLEAN.encode()), "a.csv.gz"),
    ):
        assert make(source, label="plan").rows.tolist() == expected
    assert make(features=frame.drop(columns="plan"), labels=frame["plan"]).rows.tolist() == expected


def many(**columns):
    return pl.DataFrame({"x": np.sin(np.arange(40)), "y": ["a", "b"] * 20} | columns)


@pytest.mark.parametrize(
    "column",
    [
        {"who": [f"u{i}" for i in range(40)]},
        {"userId": np.arange(40) * 7 + 1000},
        {"n": np.random.default_rng(0).permutation(40)},
        {"when": [f"2024-01-01 10:{i:02}" for i in range(40)]},
    ],
)
def test_a_column_of_ids_is_refused_until_it_is_ignored(column):
    (name,) = column
    with pytest.raises(InputError, match=rf"names the rows.*ignore=\['{name}'\]"):
        make(many(**column), label="y")
    assert make(many(**column), label="y", ignore=name).feature_names == ("x", "1")


def test_whole_numbers_that_all_differ_are_a_feature():
    assert make(many(price=np.arange(40) ** 2), label="y").feature_names == ("x", "price", "1")


@pytest.mark.parametrize(
    ("content", "arguments", "words"),
    [
        (CLEAN, {"label": None}, "give label=.*'plan'"),
        (CLEAN, {"label": "plans"}, "Did you mean 'plan'"),
        (CLEAN.replace(",pro\n40", ",\n40"), {}, r"row 3, column 4 \('plan'\).*no label"),
        (CLEAN.replace("30,", ","), {}, r"row 3, column 1 \('age'\): an empty"),
        (CLEAN.replace("30,", "?,"), {}, r"row 3, column 1 \('age'\): '\?' is not a number"),
        (CLEAN.replace("30,", "inf,"), {}, r"row 3, column 1 \('age'\)"),
        (CLEAN.replace("30,", "1e40,"), {}, r"row 3, column 1 \('age'\).*1e\+30"),
        (CLEAN.replace("pro", "basic"), {}, "at least two classes"),
        (CLEAN.replace(",pro\n40", ",Pro\n40"), {}, "Spell them alike"),
        (CLEAN.replace(",pro\n40", ",pro.\n40"), {}, "Spell them alike"),
        ("age,plan\n5,1\n9,2\n7,1.0\n", {}, "'1' and '1.0'. Spell them alike"),
        ("age,plan\n5,1\n9,2\n7,NA\n", {}, r"row 4, column 2 \('plan'\).*no label"),
        (CLEAN, {"ignore": ["age", "city", "spend"]}, "no column of features"),
        (CLEAN, {"features": [[1]]}, "either path="),
    ],
)
def test_a_bad_file_is_refused(saved, content, arguments, words):
    with pytest.raises(InputError, match=words):
        make(saved(content), **{"label": "plan"} | arguments)


def test_a_damaged_archive_is_refused(saved):
    with pytest.raises(InputError, match="cannot be read"):
        make(saved(gzip.compress(CLEAN.encode())[:-12], "a.csv.gz"), label="plan")


@pytest.mark.parametrize(
    ("features", "labels", "words"),
    [
        ([[1], [np.nan]], [0, 1], r"features\[1, 0\] is nan"),
        ([1, 2], [0, 1], "rows of numbers"),
        ([[1], [2], [3]], [0, 1], "3 rows, but labels has 2"),
        (many(), [0, 1], "40 rows, but labels has 2"),
        ([[1], [2], [3]], [0, 1, None], "row 3.*no label"),
        ([[1], [2], [3]], [0, 1, np.nan], "row 3.*no label"),
        ([[1], [2]], [[1, 0], [0, 1]], "a class for each row"),
        (np.ones((30, 1)), np.sin(np.arange(30)), "30 different labels in 30 rows"),
    ],
)
def test_bad_arrays_are_refused(features, labels, words):
    with pytest.raises(InputError, match=words):
        make(features=features, labels=labels)
