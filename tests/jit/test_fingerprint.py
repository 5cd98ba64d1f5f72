import sys
import types

import pytest

from gym_bandits.jit.fingerprint import fingerprint
from gym_bandits.jit.inspection import globals_in

SOURCE = """
import collections, enum
import numpy as np
from gym_bandits import compiled

RATE = 0.5
TABLE = np.array([1, 2])
Mode = enum.Enum("Mode", "FAST SLOW")
MODE = Mode.FAST
PAIR = collections.namedtuple("Pair", "low high")(0, 1)

def inner(x, by=3): return x * by * RATE
def outer(x): return [inner(v) for v in TABLE]
def unused(): return 4

class Base:
    width = 7
    def bonus(self): return 11

@compiled
class Mine(Base):
    @property
    def size(self): return 13
    def choose(self): return outer(self.c) + self.t, MODE, PAIR.low, later()
"""


def load(source=SOURCE):
    names = {"__name__": "notebook"}
    exec(source, names)
    return names


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("+ self.t", "- self.t"),
        ("self.c", "self.d"),
        ("return 13", "return 13.0"),
        ("return 11", "return 12"),
        ("width = 7", "width = 8"),
        ("x * by", "x / by"),
        ("by=3", "by=2"),
        ("RATE = 0.5", "RATE = 0.25"),
        ("[1, 2]", "[1, 3]"),
        ("= Mode.FAST", "= Mode.SLOW"),
        ("low high", "high low"),
    ],
)
def test_any_edit_that_reaches_the_code_shows(old, new):
    assert fingerprint(load(SOURCE.replace(old, new))["Mine"]) != fingerprint(load()["Mine"])


@pytest.mark.parametrize(
    "source",
    [
        SOURCE,
        "\n\n# moved\n" + SOURCE,
        SOURCE.replace("return 4", "return 5"),
        SOURCE + "c = t = 1",
    ],
    ids=["reloaded", "moved", "unused function", "variables named like attributes"],
)
def test_other_edits_do_not(source):
    assert fingerprint(load(source)["Mine"]) == fingerprint(load()["Mine"])


@pytest.mark.parametrize(
    "cell",
    [
        "RATE = 0.25",
        "def inner(x): return x",
        "def later(): return 1",
        "Base.width = 8",
        "Mine.bonus = lambda self: 0",
        "Base.bonus.__code__ = (lambda self: 0).__code__",  # what IPython's autoreload does
        "inner.__defaults__ = (2,)",
    ],
)
def test_a_later_cell_shows_in_a_class_that_was_already_used(cell):
    names = load()
    names["TABLE"].flags.writeable = False  # or else every call would look afresh
    before = fingerprint(names["Mine"])
    exec(cell, names)
    assert fingerprint(names["Mine"]) != before


def test_an_array_changed_in_place_shows():
    names = load()
    before = fingerprint(names["Mine"])
    names["TABLE"][0] = 9
    assert fingerprint(names["Mine"]) != before


def test_closures_and_recursion():
    def make(step):
        def count(n):
            return n and count(n - step)

        return count

    assert fingerprint(make(1)) == fingerprint(make(1)) != fingerprint(make(2))


@pytest.mark.parametrize("edit", [("return 1", "return 3"), ("return 2", "return 3")])
def test_an_upgraded_package_shows_in_a_compiled_class_that_builds_on_it(edit, monkeypatch):
    def with_packages(old="", new=""):
        sources = {
            "lab_tools": "def bonus(): return 1",
            "lab_agents": "class Base:\n    def learn(self): return 2",
        }
        for name, source in sources.items():
            package = types.ModuleType(name)
            package.__file__ = f"/lib/site-packages/{name}.py"
            exec(source.replace(old, new), vars(package))
            monkeypatch.setitem(sys.modules, name, package)
        imports = "from lab_tools import bonus as later\nfrom lab_agents import Base\n@compiled"
        return fingerprint(load(SOURCE.replace("@compiled", imports))["Mine"])

    assert with_packages() == with_packages() != with_packages(*edit)


def test_globals_are_found_past_the_first_256_names():
    names = [f"name_{number}" for number in range(300)]
    code = load(f"def many(self): return {', '.join(names)}, self.other")["many"].__code__
    assert list(globals_in(code)) == sorted(names)
