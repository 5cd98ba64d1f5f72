"""Whatever is typed as a spec or in a study file gives a study or an InputError."""

import contextlib

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gym_bandits import InputError, benchmark, load
from gym_bandits.cli.options import labelled
from gym_bandits.study.benchmark import study_of
from gym_bandits.study.study_file import read_study_file

ENV = "Bandit-Bernoulli-v0"
SEEDED = settings(derandomize=True, deadline=None, max_examples=150)


def one_of(words):
    return st.sampled_from(words.split())


NAMES = one_of(f"ucb1 {ENV} Bandit-Shadow-v0 FrozenLake-v1 none.py:A : :A x:y-v0 math:pi")
KEYS = one_of("c means n_arms horizon model episode against reward_range seed self")
VALUES = one_of("2 -1 0.5 1e400 nan None true ... [] [0.1,0.9] {1,2} {1:2} 'x' b'x' 1j 'ucb1' 007")
SLIPS = st.sampled_from(["", "", "", *"()=:,'\"\n# \\[\0é"])


@st.composite
def specs(draw):
    arguments = ", ".join(map("=".join, draw(st.lists(st.tuples(KEYS, VALUES), max_size=2))))
    spec, at = f"{draw(NAMES)}({arguments})", draw(st.integers(0, 30))
    return spec[:at] + draw(SLIPS) + spec[at:]


@SEEDED
@given(specs())
@example("a:b:c-v0")
@example("math:sqrt")
@example("FrozenLake-v1(map_name='x')")
def test_specs(spec):
    with contextlib.suppress(InputError):
        assert study_of(labelled([spec]), "uniform").jobs
    with contextlib.suppress(InputError):
        assert study_of(ENV, labelled([spec])).jobs


TOML = one_of(
    '2 0 2.5 nan true "x" "" [] [1,2] {} 2020-01-01 "{" "{c}" "{c:d}" ["ucb1"] {c=[1,1.0]} '
    "{c=12:00:00} {c=[{a=1}]} {n_arms=[2,3]} {n_arms=2}"
)


def tables(keys):
    lines = st.dictionaries(one_of(keys), TOML, max_size=1)
    return lines.map(lambda table: "".join(f"{key} = {value}\n" for key, value in table.items()))


ENTRY = tables("label arguments grid runs")


@SEEDED
@given(tables("suite horizon runs learner_runs seed checkpoints delay leap out envs"), ENTRY, ENTRY)
def test_study_files(tmp_path_factory, top, env, agent):
    path = tmp_path_factory.getbasetemp() / "study.toml"
    path.write_text(f'{top}[[envs]]\nname = "{ENV}"\n{env}[[agents]]\nname = "ucb1"\n{agent}')
    with contextlib.suppress(InputError):
        jobs = study_of(**read_study_file(path)).jobs
        assert jobs
        assert all(pair.env and pair.agent for pair in jobs)


def test_a_file_that_is_not_toml_is_called_so(tmp_path):
    (path := tmp_path / "study.yaml").write_text("runs: 3")
    with pytest.raises(InputError, match=r"not valid TOML.*line 1"):
        read_study_file(path)


def test_a_label_in_another_encoding_can_be_stored(tmp_path):
    label = b"caf\xe9".decode(errors="surrogateescape")  # as the command line delivers it
    benchmark(ENV, {label: "uniform"}, horizon=2, runs=2, workers=1, out=tmp_path)
    assert load(tmp_path).agents == [r"caf\udce9"]
