"""Folders that release 0.1.0 wrote, whole and damaged."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gym_bandits import load
from gym_bandits.errors import InputError

STORED = Path(__file__).with_name("stored_settings")
TABLES = json.loads((STORED / "tables.json").read_text())  # as that release gave them


@pytest.mark.parametrize("name", TABLES)
def test_a_study_has_the_numbers_that_its_release_gave(name):
    results = load(STORED / name)
    for method, expected in TABLES[name].items():
        rows = getattr(results, method)().to_dicts()
        for old, new in zip(expected, rows, strict=True):
            for column, value in old.items():
                is_float = isinstance(value, float)
                assert new[column] == (pytest.approx(value, 1e-12) if is_float else value)


def test_a_failed_pair_is_still_listed():
    assert "Failed: Bad on Bandit-Bernoulli-v0" in repr(load(STORED / "failed"))


def test_late_feedback_shows_in_the_title_and_survives_a_merge():
    late, prompt = load(STORED / "delay"), load(STORED / "failed")
    titles = [digest.title for digest in late.merge(prompt).digests()]
    assert late.digests()[0].title.endswith("T = 500, delay = 5, batch = 3")
    assert titles[0].endswith("T = 500, delay = 5, batch = 3") and titles[1].endswith("T = 500")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.booleans(), st.floats(0, 1), st.integers(0, 40), st.binary(max_size=3))
def test_damage_is_refused_or_changes_nothing(tmp_path_factory, in_manifest, where, lost, added):
    folder = shutil.copytree(STORED / "delay", tmp_path_factory.mktemp("damaged") / "study")
    path = folder / "manifest.json" if in_manifest else next(folder.glob("runs/*"))
    content = path.read_bytes()
    start = int(where * len(content))
    path.write_bytes(content[:start] + added + content[start + lost :])
    try:
        results = load(folder)
    except InputError as error:
        assert path.name in str(error)
    else:
        assert results.summary().equals(load(STORED / "delay").summary())
