"""`gym-bandits run`, in this process and, for signals, in its own."""

import contextlib
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from gym_bandits import benchmark, load
from gym_bandits.cli import main
from gym_bandits.study import suites

# The parser warns when it reads sys.argv under pytest, which is what these tests are for.
pytestmark = pytest.mark.filterwarnings("ignore:Cyclopts application invoked without tokens")

ENV = "Bandit-Bernoulli-v0"
UCB1 = ["--env", ENV, "--agent", "ucb1"]
AGENT = """
import pathlib, random, time

class Mine:
    def __init__(self, n_arms, seed, arms=None):
        self.rng, self.arms = random.Random(seed), arms or n_arms
    def act(self, obs):
        return self.rng.randrange(self.arms)
    def observe(self, arm, reward):
        if pathlib.Path("slowly").exists():
            time.sleep(0.01)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(AGENT)


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["gym-bandits", "run", *arguments])
        with pytest.raises(SystemExit) as caught:
            main()
        return caught.value.code, *capsys.readouterr()

    return run


def test_json_is_all_that_standard_output_holds(run, tmp_path):
    options = ["--horizon", "1e2", "--runs", "5", "--seed", "3", "--out", "a b", "--format", "json"]
    status, out, err = run(*UCB1, "--agent", "uniform", *options)
    expected = benchmark(ENV, ["ucb1", "uniform"], horizon=100, runs=5, seed=3).summary()
    assert status == 0
    assert [row["regret"] for row in json.loads(out)] == expected["regret"].to_list()
    assert Path("a b/regret.png").read_bytes().startswith(b"\x89PNG")
    assert str(tmp_path / "a b" / "regret.png") in err


def test_a_plot_needs_no_store(run, tmp_path):
    status, out, _ = run(*UCB1, "--runs", "3", "--plot", "regret.PDF")
    assert (status, "ucb1" in out) == (0, True)
    assert Path("regret.PDF").read_bytes().startswith(b"%PDF")
    assert {path.name for path in tmp_path.iterdir()} == {"mine.py", "regret.PDF"}


def test_a_suite_prints_its_leaderboard(run, monkeypatch):
    envs = {"coins": suites.suite.shuffled("Bernoulli", 200, means=[0.9, 0.1])}
    monkeypatch.setitem(suites.SUITES, "tiny-v1", suites.Suite("tiny-v1", "", envs, "ucb1", 5))
    status, out, _ = run("--suite", "tiny-v1", "--agent", "mine.py:Mine")
    board = [line.split()[:2] for line in out.partition("Leaderboard")[2].splitlines()]
    assert status == 0
    assert ["1", "ucb1"] in board
    assert "mine.py:Mine" in {words[-1] for words in board if words}


def test_a_study_file_works_from_anywhere_and_options_override_it(run, tmp_path):
    Path("paper").mkdir()
    Path("mine.py").rename("paper/mine.py")
    Path("paper/study.toml").write_text(
        f'envs = ["{ENV}"]\nagents = ["mine.py:Mine"]\nhorizon = 9\nruns = 50\nout = "results"'
    )
    assert run("paper/study.toml", "--runs", "2")[0] == 0
    assert load("paper/results").summary().select("horizon", "runs").rows() == [(9, 2)]
    assert Path.cwd() == tmp_path


def test_the_horizon_option_may_not_undo_a_files_sweep(run):
    sweep = f"agents = ['ucb1']\nenvs = [{{name = '{ENV}', grid.horizon = [10, 20]}}]"
    Path("study.toml").write_text(sweep)
    status, _, err = run("study.toml", "--horizon", "5")
    assert (status, "differ only in their horizon" in err) == (2, True)


def test_an_edited_file_is_played_again_but_a_comment_is_no_edit(run):
    command = ["--env", ENV, "--agent", "mine.py:Mine", "--runs", "2", "--out", "out"]
    run(*command)
    Path("mine.py").write_text("# A comment.\n" + AGENT)
    assert "Reusing 2 of 2" in run(*command)[2]
    Path("mine.py").write_text(AGENT.replace("self.rng.randrange(self.arms)", "3"))
    assert "Set aside" in run(*command)[2]
    assert load("out").records[0].pulls[:, 3].tolist() == [1000, 1000]


def test_a_failing_agent_gives_status_1_and_the_others_rows(run):
    status, out, err = run(*UCB1, "mine.py:Mine(arms=99)", "--runs", "2", "--format", "json")
    assert status == 1
    assert [row["agent"] for row in json.loads(out)] == ["ucb1"]
    assert f"Failed: mine.py:Mine(arms=99) on {ENV}: run 0, round " in err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--env", f"{ENV}(means=[1.2])", "--agent", "ucb1"], "1.2"),
        (["--env", f"{ENV}(means=[])", "--agent", "ucb1"], "not empty"),
        (["--env", f"{ENV}(mean=[1])", "--agent", "ucb1"], "Did you mean 'means'"),
        (["--env", "Bandit-Bernouli-v0", "--agent", "ucb1"], f"Did you mean '{ENV}'"),
        (["--env", "Bandit-Adversarial-v0(rewards='no.csv')", "--agent", "ucb1"], "no.csv"),
        (["--env", "Bandit-Adversarial-v0(rewards=[[1], [1, 0]])", "--agent", "ucb1"], "length"),
        (["--env", "Bandit-Gaussian-v0", "--agent", "exp3"], "bounded"),
        ([*UCB1, "thomson"], "Did you mean 'thompson'"),
        ([*UCB1, "epsilon-greedy(epsilon=2)"], "epsilon"),
        ([*UCB1, "no.py:Mine"], "no.py"),
        ([*UCB1, "--horizon", "-5"], "--horizon"),
        ([*UCB1, "--runs", "2.5"], "--runs"),
        ([*UCB1, "--runs", "0"], "runs must be"),
        ([*UCB1, "--format", "xml"], "xml"),
        ([*UCB1, "--plot", "a.doc"], "'.png'"),
        ([*UCB1, "--plot", "no/a.png"], "folder that exists"),
        ([*UCB1, "--out", "mine.py"], "Cannot write"),
        ([*UCB1, "--scheduler", ""], "--scheduler"),
        (["--suite", "bayes"], "Did you mean 'bayesian'"),
        (["no.toml"], "Cannot read 'no.toml'"),
        (["mine.py"], "line 2"),
        (["no.toml", *UCB1], "taken as a study file"),
        ([], "no environments"),
    ],
)
def test_bad_input_gets_one_message_and_no_work(run, arguments, words, tmp_path):
    status, out, err = run(*arguments, *([] if "--out" in arguments else ["--out", "out"]))
    assert (status, out) == (2, "")
    assert words in err
    assert sum(line.startswith(("Error: ", "╭─ Error")) for line in err.splitlines()) == 1
    assert "Traceback" not in err
    assert not (tmp_path / "out").exists()


def test_a_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, err = run(*UCB1, "--scheduler", "tcp://127.0.0.1:0")
    assert (status, "gymnasium-bandits[dask]" in err) == (2, True)


@pytest.fixture
def start():
    processes = []

    def start(*arguments):
        # A test runner in the background hands down an ignored SIGINT.
        code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        code += "from gym_bandits.cli import main; main()"
        command = [sys.executable, "-c", code, "run", *arguments]
        processes.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()
        process.stderr.close()


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_resuming_gives_the_uninterrupted_result(run, start, name):
    command = [*UCB1, "mine.py:Mine", "--horizon", "10", "--runs", "300", "--workers", "1"]
    Path("slowly").touch()
    process = start(*command, "--out", "out")
    while not (Path("out/manifest.json").exists() and "mine.py:Mine" in load("out").agents):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.2)
    process.send_signal(getattr(signal, name))
    assert "Traceback" not in process.stderr.read()
    assert process.wait() != 0
    Path("slowly").unlink()
    stored = load("out")
    assert any(gap.unfinished for gap in stored.missing)
    status, _, err = run(*command, "--out", "out")
    assert status == 0
    assert f"Reusing {stored.summary()['runs'].sum()} of 600 runs" in err
    whole = benchmark(ENV, ["ucb1", "mine.py:Mine"], horizon=10, runs=300, workers=1)
    assert load("out").curves().equals(whole.curves())


def test_workers_end_when_their_parent_is_killed(start):
    Path("slowly").touch()
    process = start("--env", ENV, "--agent", "mine.py:Mine", "--horizon", "2e4", "--workers", "2")
    parent = psutil.Process(process.pid)
    while not any("LokyProcess" in str(child.cmdline()) for child in parent.children()):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.2)
    children = parent.children()
    process.kill()
    deadline = time.monotonic() + 60
    while (alive := list(filter(is_alive, children))) and time.monotonic() < deadline:
        time.sleep(0.2)
    for child in alive:
        child.kill()
    assert not alive


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_a_huge_compiled_run_is_announced_and_can_be_stopped(start):
    process = start(*UCB1, "--horizon", "1e13", "--runs", "1")
    assert any("At a first guess, this study will take about 12 days" in s for s in process.stderr)
    time.sleep(0.5)
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=120) == 130
    assert "Traceback" not in process.stderr.read()
