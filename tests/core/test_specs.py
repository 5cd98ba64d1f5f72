import dataclasses
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gym_bandits.core.specs import check_keywords, keywords, parse_spec, write_spec
from gym_bandits.errors import InputError


@pytest.mark.parametrize(
    ("spec", "name", "arguments"),
    [
        (" ucb1 ", "ucb1", {}),
        ("ucb1 ()", "ucb1", {}),
        ("a(x=-1e-3, y=[1, (2, 3)], z=None)", "a", {"x": -0.001, "y": [1, (2, 3)], "z": None}),
        ("a(reward_range=(-inf, inf))", "a", {"reward_range": (-math.inf, math.inf)}),
        ("pkg.mod:Cls(on=True)", "pkg.mod:Cls", {"on": True}),
        ("old (2)/mine.py:Cls", "old (2)/mine.py:Cls", {}),
        ("old (2)/mine.py:Cls(c=1)", "old (2)/mine.py:Cls", {"c": 1}),
        ("a(inner='mine.py:Cls(c=1)')", "a", {"inner": "mine.py:Cls(c=1)"}),
        (r"a(path='C:\new\table.csv')", "a", {"path": r"C:\new\table.csv"}),
    ],
)
def test_specs_are_read(spec, name, arguments):
    assert parse_spec(spec) == (name, arguments)


@pytest.mark.parametrize(
    ("spec", "advice"),
    [
        ("a(x=1", "name\\(key=value"),
        ("a(x=1)(y=2)", "name\\(key=value"),
        ("a(x=1) + 2", "name\\(key=value"),
        ("a(x=" + "[" * 5000 + ")", "name\\(key=value"),
        ("a(0.1)", "its name"),
        ("a(**{'x': 1})", "its name"),
        ("a(x=1, x=2)", "once"),
        ("a(x=word)", "text in quotes"),
        ("a(x=2 * 3)", "Nothing is computed"),
        ("a(x={[1]: 2})", "plain number"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_specs_get_advice(spec, advice):
    with pytest.raises(InputError, match=advice):
        parse_spec(spec)


def test_nothing_in_a_spec_runs(tmp_path):
    with pytest.raises(InputError):
        parse_spec(f"a(x=open({str(tmp_path / 'made')!r}, 'w'))")
    assert not list(tmp_path.iterdir())


VALUES = st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.floats(allow_nan=False)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.dictionaries(st.sampled_from(["c", "prior", "x1"]), VALUES | st.tuples(VALUES, VALUES)))
def test_a_written_spec_reads_back(arguments):
    assert parse_spec(write_spec("some-agent", arguments)) == ("some-agent", arguments)


class Base:
    def __init__(self, n_arms, *, seed=None): ...


class Child(Base):
    def __init__(self, n_arms, rate, **rest): ...


def test_collected_keywords_are_the_base_classes():
    named, takes_any = keywords(Child)
    assert (list(named), takes_any) == (["n_arms", "rate", "seed"], False)


def test_keywords_of_other_callables():
    assert keywords(lambda a, **rest: None)[1]
    assert list(keywords(dataclasses.make_dataclass("Made", ["n_arms"]))[0]) == ["n_arms"]
    assert keywords(dict) == ({}, True)


def test_misspelt_and_missing_keywords_are_named():
    check_keywords("child", Child, ["n_arms", "rate", "seed"])
    with pytest.raises(InputError, match="Did you mean 'rate'"):
        check_keywords("child", Child, ["n_arms", "rat"])
    with pytest.raises(InputError, match="child needs rate="):
        check_keywords("child", Child, ["n_arms"])
