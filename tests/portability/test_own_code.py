"""Which code is the user's own: what travels to a worker, and what a stored run depends on."""

import importlib
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import gym_bandits
from gym_bandits.jit.packages import is_own, versions_of
from gym_bandits.study.benchmark import study_of
from gym_bandits.study.execution.serialization import pack, play, play_packed, software
from gym_bandits.study.storage.identity import Identities

ENV = "Bandit-Bernoulli-v0"
AGENT = """
import {imports}

class Mine:
    def __init__(self, n_arms, seed):
        {start}
    def act(self, obs):
        return {arm}
    def observe(self, arm, reward):
        pass
"""
# It cannot be pickled, and its state differs at each import.
TOOLS = """
import os, threading
LOCK, NONCE = threading.Lock(), os.urandom(8)
def pick():
    with LOCK:
        return 3 if NONCE else 0
"""
# Where `lab_tools` lies, and a file that tells what it is.
LAYOUTS = {
    "a cluster's module": ("lib/site-packages", "lib/empty", ""),
    "--target": ("lib", "lib/other_name-1.0.dist-info/RECORD", "lab_tools/__init__.py,,"),
    "no RECORD": ("lib", "lib/Lab_Tools-1.0.dist-info/METADATA", ""),
    "an egg": ("lib", "lib/other_name-1.0.egg-info/top_level.txt", "lab_tools"),
    "a checkout": ("lib", "lib/setup.py", ""),
    "a checkout with src": ("lib/src", "lib/pyproject.toml", ""),
}


def forget():
    for name in [name for name in sys.modules if name.startswith(("lab_", "mylab"))]:
        del sys.modules[name]


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files, and puts a folder on the path."""

    def write(folder, files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        monkeypatch.syspath_prepend(tmp_path / folder)
        forget()

    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield write
    forget()


def job_of(module):
    [job] = study_of(ENV, importlib.import_module(module).Mine, horizon=20).jobs.values()
    return job


def with_tools(write, layout, tools=TOOLS):
    folder, marker, text = LAYOUTS[layout]
    write(folder, {f"{folder}/lab_tools/__init__.py": tools, marker: text})
    agent = AGENT.format(imports="lab_tools", start="pass", arm="lab_tools.pick()")
    write("mine", {"mine/lab_agent.py": agent})
    return job_of("lab_agent")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_package_goes_by_reference_and_resumes_wherever_it_lies(write, layout):
    packed = pack(job := with_tools(write, layout))
    assert b"NONCE" not in packed
    assert play_packed(packed, range(1), software())[0]["pulls"][0, 3] == 20
    assert Identities().of(job) == Identities().of(with_tools(write, layout))


def test_an_edit_in_another_projects_checkout_shows(write):
    before = Identities().of(with_tools(write, "a checkout"))
    assert Identities().of(with_tools(write, "a checkout", TOOLS.replace("3", "4"))) != before


def test_a_checkout_is_yours_if_you_work_in_it_or_it_holds_the_agent(write, tmp_path, monkeypatch):
    write("lib", {"lib/lab_inside.py": "class Mine: pass", "lib/lab_tools.egg-info/PKG-INFO": ""})
    inside = importlib.import_module("lab_inside")
    with_tools(write, "a checkout")
    sys.modules["lab_inside"], tools = inside, sys.modules["lab_tools"]
    assert not is_own(tools)
    assert is_own(tools, [inside.Mine])
    monkeypatch.chdir(tmp_path / "lib" / "lab_tools")
    assert is_own(tools)


def test_a_file_beside_installed_packages_is_yours(write):
    write("lib", {"lib/lab_notes.py": ""})
    with_tools(write, "--target")
    assert is_own(importlib.import_module("lab_notes"))


UTILS = """
import random, threading
import mylab.utils

RNG = None
{more}
def seed(value):
    global RNG
    RNG = random.Random(value)
def draw():
    return mylab.utils.RNG.randrange(10)
"""
UNUSED = "LOCK, TABLE = threading.Lock(), bytes(10**6)"


@pytest.mark.parametrize(
    ("arm", "more"),
    [
        ("mylab.utils.draw()", UNUSED),
        ("mylab.utils.RNG.randrange(10)", UNUSED),
        ("getattr(mylab.utils, 'ward'[::-1])()", ""),
    ],
)
def test_your_package_travels_with_only_what_is_used(write, monkeypatch, arm, more):
    files = {
        "mine/mylab/__init__.py": "",
        "mine/mylab/utils.py": UTILS.format(more=more),
        "mine/mylab/agent.py": AGENT.format(
            imports="mylab.utils", start="mylab.utils.seed(seed)", arm=arm
        ),
    }
    write("mine", files)
    packed, digest = pack(job := job_of("mylab.agent")), Identities().of(job).digest
    here = play(job, range(3), np.zeros(2, np.int64))[0]["pulls"]
    write("mine", files)
    assert Identities().of(job_of("mylab.agent")).digest == digest
    forget()
    monkeypatch.undo()  # as on a worker, it cannot be imported
    assert np.array_equal(play_packed(packed, range(3), software())[0]["pulls"], here)
    assert len(packed) < 10**5


COMPILED = """
import gym_bandits, mylab.utils

@gym_bandits.compiled
class Mine(gym_bandits.Agent):
    def choose(self):
        return mylab.utils.pick(self.t)
"""


def test_your_compiled_agent_calls_its_package_on_a_worker(write, monkeypatch):
    utils = "import mylab.utils\nARMS = 2\ndef pick(t): return t % mylab.utils.ARMS"
    write("mine", {"mine/mylab/utils.py": utils, "mine/mylab/agent.py": COMPILED})
    packed = pack(job := job_of("mylab.agent"))
    forget()
    monkeypatch.undo()
    assert job.frees_gil
    assert play_packed(packed, range(1), software())[0]["pulls"][0, :2].tolist() == [10, 10]


def test_a_version_needs_no_metadata_and_an_absent_package_has_none(write):
    files = {
        "lib/lab_bare.py": "__version__ = '2.5'",
        "lib/lab_project.py": "",
    }
    write("lib", files)
    found = versions_of("lab_bare", "lab_project", "lab_absent", "numpy")
    assert found == {"lab_bare": "2.5", "lab_project": "unknown", "numpy": np.__version__}


STUDY = """
import numpy as np
import gym_bandits

class Drawing:
    def __init__(self, n_arms, seed):
        self.rng = np.random.default_rng(seed)
    def act(self, obs):
        return int(np.argmax(self.rng.random(10)))
    def observe(self, arm, reward):
        pass

def train(env):
    env.reset()
    while True:
        env.step(int(np.sqrt(4)))

for _ in range(2):
    results = gym_bandits.benchmark(
        "Bandit-Bernoulli-v0", [Drawing, train], horizon=5, runs=2, workers=1, out="out"
    )
print(*results.study["versions"], results.study["versions"]["gymnasium-bandits"][0].isdigit())
"""


def test_everything_on_pythonpath_without_extras_or_our_metadata(tmp_path):
    (packages := tmp_path / "packages").mkdir()
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not entry.name.startswith(("gym_bandits", "gymnasium_bandits", "torch", "stable_")):
            (packages / entry.name).symlink_to(entry)
    path = os.pathsep.join(map(str, [packages, Path(gym_bandits.__file__).parents[1]]))
    # An empty environment, so that the worker process too finds nothing but PYTHONPATH.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    command = [tmp_path / "bare" / "bin" / "python", "-c", STUDY]
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": path}}
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert "Reusing 4 of 4" in done.stderr
    assert done.stdout == "python gymnasium-bandits gymnasium numba numpy scipy True\n"
