"""Every command, with standard output as it is when redirected on Windows, or in the C locale."""

import io
import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from gym_bandits.cli import app, main

pytestmark = pytest.mark.filterwarnings("ignore:Cyclopts application invoked without tokens")

LABEL = "ε ± 🎰"
PLAY = f"--env Bandit-Bernoulli-v0 --agent '{LABEL}=ucb1' --horizon 20 --runs 2 --workers 1"
LOG = "log.csv --arm arm --reward reward --propensity p"
COMMANDS = {
    "run": PLAY,
    "identify": "--env 'μ=Bandit-Bernoulli-v0(n_arms=2)' --agent ab-test --delta 0.1 --runs 2",
    "tune": f"{PLAY} --grid c=[1,2]",
    "trace": "--env Bandit-Bernoulli-v0 --agent mine.py:Μ --horizon 5",
    "attack": "mine.py:Μ --horizon 10 --runs 2 --workers 1",
    "replay": f"{LOG} --agent '{LABEL}=mine.py:Μ' --workers 1",
    "estimate": f"{LOG} --policy α=0.2 β=0.8",
    "report": "σ",
    "reproduce": "ucb1 --quick --workers 1",
    "check-agent": "ucb1",
    "list": "",
    "describe": "ucb1",
}
AGENT = """
class Μ:
    def __init__(self, n_arms, seed): pass
    def act(self, obs): return 0
    def observe(self, arm, reward): pass
"""


@pytest.fixture
def output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(AGENT, encoding="utf-8")
    Path("log.csv").write_text("arm,reward,p\n" + "α,1,0.5\nβ,0,0.5\n" * 20, encoding="utf-8")
    shutil.copytree(Path(__file__).parents[1] / "results" / "stored_study", "σ")

    def output(line, encoding):
        stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as end:
            patch.setattr(sys, "stdout", stream)
            patch.setattr(sys, "argv", ["gym-bandits", *shlex.split(line)])
            main()
            sys.exit()
        assert not end.value.code
        return stream.buffer.getvalue().decode(encoding)

    return output


def test_every_command_is_tried():
    assert {name for name in app if not name.startswith("-")} == set(COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_and_its_help_print_in_ascii(output, command):
    assert output(f"{command} {COMMANDS[command]}", "ascii").strip()
    assert command in output(f"{command} --help", "ascii")


def test_a_character_that_the_encoding_lacks_is_escaped(output):
    assert "\\u03bc" in output("list", "cp1252")
    assert "\\u03b5 ± \\U0001f3b0" in output(f"run {PLAY} --format csv", "cp1252")


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_json_loses_nothing(output, encoding):
    assert json.loads(output(f"run {PLAY} --format json", encoding))[0]["agent"] == LABEL
