"""The cache of machine code, seen from new processes, and the errors of compilation."""

import inspect
import os
import subprocess
import sys

import pytest
import scipy.special

from gym_bandits import Agent, IndexAgent, InputError, compiled
from gym_bandits.jit import cache

FILES = {
    "constants.py": "SHIFT = 1000",
    "tools.py": "from constants import SHIFT\ndef shift(): return SHIFT + 100",
    "base.py": """
from gym_bandits import Agent
class Base(Agent):
    def choose(self): return 10
""",
    "main.py": """
import sys
from base import Base
from gym_bandits import compiled
from tools import shift

n_arms, extra = map(int, sys.argv[1:])

@compiled
class Mine(Base):
    def __init__(self, n_arms, extra):
        super().__init__(n_arms)
        self.extra = extra
    def choose(self): return super().choose() + shift() + self.extra + 1

print(Mine(n_arms, extra).act())
""",
}
WAS_COMPILED = "(agent := Mine(n_arms, extra)).act(); assert '_packed_ref' in vars(agent)"


class Project:
    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "cache"
        for name, source in FILES.items():
            (folder / name).write_text(source)

    def start(self, n_arms=5000, extra=0):
        env = {**os.environ, "GYM_BANDITS_CACHE": str(self.cache)}
        # -B: Python's own cache misses an edit that keeps a file's size and second.
        command = [sys.executable, "-B", "-W", "error", "main.py", str(n_arms), str(extra)]
        return subprocess.Popen(command, cwd=self.folder, env=env, stdout=subprocess.PIPE)

    def run(self, **arguments):
        return answer(self.start(**arguments))

    def stored(self):
        return {file: file.stat().st_ino for file in self.cache.iterdir()}


def answer(process):
    out, _ = process.communicate()
    assert process.returncode == 0
    return int(out)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_edits_recompile_and_new_sizes_or_parameters_do_not(project):
    assert project.run() == 1111
    stored = project.stored()
    assert project.run(n_arms=6000, extra=7) == 1118
    assert project.stored() == stored != {}
    for name, old, new, expected in [
        ("main.py", "+ 1\n", "+ 2\n", 1112),
        ("base.py", "10", "20", 1122),
        ("tools.py", "100", "200", 1222),
        ("constants.py", "1000", "2000", 2222),
    ]:
        (project.folder / name).write_text(FILES[name].replace(old, new))
        assert project.run() == expected


def test_helpers_may_call_each_other_in_a_later_process_too(project):
    (project.folder / "tools.py").write_text(
        "def is_even(n):\n    if n == 0: return True\n    return is_odd(n - 1)\n"
        "def is_odd(n):\n    if n == 0: return False\n    return is_even(n - 1)\n"
        "def shift(): return int(is_even(len(range(6))))"
    )
    (project.folder / "main.py").write_text(FILES["main.py"] + WAS_COMPILED)
    assert [project.run(), project.run()] == [12, 12]


def test_a_folder_that_cannot_be_written_is_done_without(project):
    project.cache = project.folder / "main.py" / "cache"  # permissions would not stop root
    assert project.run() == 1111


def test_two_processes_may_compile_at_once_and_damage_is_repaired(project):
    assert [answer(process) for process in [project.start(), project.start()]] == [1111, 1111]
    whole = {file: file.read_bytes() for file in project.stored()}
    for damage in (lambda code: code[: len(code) // 2], lambda code: code.replace(b"ELF", b"elf")):
        for file, code in whole.items():
            file.write_bytes(damage(code))
        assert project.run() == 1111
        assert all(cache.read(file) for file in whole)
    repaired = project.stored()
    assert project.run() == 1111
    assert project.stored() == repaired


def test_the_files_used_longest_ago_are_pruned_and_nobody_elses(tmp_path, monkeypatch):
    monkeypatch.setenv("GYM_BANDITS_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "MAX_BYTES", 3500)
    (other := tmp_path / "notes.code").write_bytes(bytes(9000))
    paths = [cache.path_of(cache.short_hash(n), cache.short_hash()) for n in range(4)]
    for age, path in enumerate(paths[:3]):
        cache.write(path, bytes(1000))
        os.utime(path, (age, age))
    assert cache.read(paths[0]) == bytes(1000)
    cache.write(paths[3], bytes(1000))
    assert set(tmp_path.iterdir()) == {other, paths[0], paths[2], paths[3]}


def test_a_short_run_on_two_cores_fills_the_cache_for_a_long_one(tmp_path):
    def compiles(at_once, horizon):
        env = {**os.environ, "GYM_BANDITS_CACHE": str(tmp_path), "GYM_BANDITS_COMPILE": at_once}
        code = (
            "import gym_bandits, logging; logging.basicConfig(level=logging.INFO); "
            "gym_bandits.benchmark('Bandit-Bernoulli-v0', ['uniform', 'exp3'], "
            f"horizon={horizon}, runs=2, workers=2, progress=False)"
        )
        done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return [line.partition("Compiling ")[2] for line in done.stderr.splitlines()]

    first = compiles("1", 10)
    assert first[0] == "2 pairs of classes, on 2 cores"
    assert sum(line.endswith("on Bernoulli") for line in first) == 1  # another process did one
    assert compiles("0", 10**5) == []


class Slipping(Agent):
    def __init__(self, n_arms):
        super().__init__(n_arms)
        self.history, self.table, self.mode, self.total, self.seen = [], {}, "fast", 0, False

    def choose(self):
        return 0


def uses_a_list(self):
    self.history.append(1)  # here


def uses_a_dict(self):
    return self.table[0]  # here


def uses_text(self):
    return self.mode == "fast"  # here


def adds_a_float_to_an_int(self):
    self.total += self.rng.random()  # here
    return 0


def counts_in_a_flag(self):
    self.seen += 2  # here
    return 0


def sets_a_new_attribute(self):
    self.last = 1  # here


def calls_scipy(self):
    return scipy.special.betaincinv(1, 1, 0.5)  # here


def calls_choice(self):
    return self.rng.choice(2)  # here


def uses_a_walrus(self):
    if (draw := self.rng.random()) < 0.5:  # here
        return int(draw)
    return 1


def misspells(self):
    return undefined()  # here  # noqa: F821


def imports(self):
    import math  # here

    return math.floor(0.5)


def forgets_to_return(self):  # here
    self.random_arm()


def misspells_in_an_index(self, arm, log_t):
    return arm.average  # here


def calls_a_helper(self):
    return uses_text(self)


def complaint(cls):
    with pytest.raises(InputError) as caught:
        compiled(cls)(2).act()
    return str(caught.value)


def marked_line(function):
    lines, first = inspect.getsourcelines(function)
    offset = next(offset for offset, line in enumerate(lines) if "# here" in line)
    return f"{__file__}, line {first + offset}, in {function.__name__}: {lines[offset].strip()}"


@pytest.mark.parametrize(
    ("choose", "reason"),
    [
        (uses_a_list, "Mine.history is not a number"),
        (uses_a_dict, "use an array of fixed size"),
        (uses_text, "Mine.mode is not a number"),
        (adds_a_float_to_an_int, "start it as a float"),
        (counts_in_a_flag, "starts as bool"),
        (sets_a_new_attribute, "first value in __init__"),
        (calls_scipy, "SciPy cannot be called"),
        (calls_choice, "rng.integers"),
        (uses_a_walrus, ":="),
        (misspells, "'undefined' is not defined"),
        (imports, "top of the file"),
        (forgets_to_return, "returns nothing"),
    ],
)
def test_a_slip_is_reported_with_its_line_and_a_remedy(choose, reason):
    message = complaint(type("Mine", (Slipping,), {"choose": choose}))
    assert marked_line(choose) in message
    assert reason in message.replace(marked_line(choose), "")


def test_the_line_is_the_innermost_of_the_authors():
    assert marked_line(uses_text) in complaint(type("A", (Slipping,), {"choose": calls_a_helper}))
    message = complaint(type("B", (IndexAgent,), {"index": misspells_in_an_index}))
    assert marked_line(misspells_in_an_index) in message
    assert "Unknown attribute 'average'" in message


def test_a_missing_choose_is_named():
    assert "Idle has no choose()" in complaint(type("Idle", (Agent,), {}))


def test_super_without_source_is_explained():
    names = {"Slipping": Slipping, "__name__": "repl"}
    exec("class Typed(Slipping):\n    def choose(self): return super().choose()", names)
    assert "Typed.choose: super() needs the method's source" in complaint(names["Typed"])
