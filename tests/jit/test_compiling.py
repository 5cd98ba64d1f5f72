import copy
import pickle
import runpy

import numpy as np
import pytest

from gym_bandits import Agent, InputError, compiled
from gym_bandits.agents import UCB1
from gym_bandits.jit.compiling import Copies, bind, is_compiled
from gym_bandits.jit.memory import constant


@compiled
class Counter:
    step = 2

    def __init__(self):
        self.count, self.flag = 0, False

    def add(self):
        self.count += self.step
        self.flag = not self.flag


@compiled
class Doubler(Counter):
    step = 5

    def add(self):
        super().add()
        self.count *= 2


@compiled
class Holder:
    def __init__(self, part):
        self.part, self.name = part, "kept in Python"
        self.grid, self.table = np.zeros((2, 3)), constant(np.arange(6.0).reshape(2, 3))

    @property
    def corner(self):
        return self.table[1, 2]

    def work(self, column):
        self.part.add()
        self.grid[1, column] += self.corner * self.part.count
        return self.part.count


def test_compiled_methods_change_what_python_sees():
    holder = Holder(Doubler())
    assert bind(holder, "work", int)(2) == 10
    assert holder.grid.tolist() == [[0, 0, 0], [0, 0, 50]]
    assert (holder.part.count, holder.part.flag, holder.name) == (10, True, "kept in Python")
    holder.part.count = 1
    assert bind(holder, "work", int)(0) == 12


def test_a_users_index_is_checked():
    with pytest.raises(IndexError):
        bind(Holder(Doubler()), "work", int)(3)


def test_copies_are_separate_but_share_constants():
    holder = Holder(Doubler())
    bind(holder, "work", int)(0)
    for twin in (copy.deepcopy(holder), pickle.loads(pickle.dumps(holder, 4))):
        assert bind(twin, "work", int)(0) == 30
        assert holder.part.count == 10 and not twin.table.flags.writeable
    assert copy.deepcopy(holder).table is holder.table


def test_fresh_copies_forget_the_last_one():
    copies = Copies(Holder(Doubler()))
    for tamper in (False, True, False):
        live = copies.fresh()
        assert bind(live, "work", int)(0) == 10
        if tamper:
            live.grid = np.ones((2, 3))


def test_a_part_that_did_not_opt_in_keeps_the_whole_in_python():
    class Custom(Counter):
        def add(self):
            self.count += len(str(self.count))

    holder = Holder(Custom())
    assert not is_compiled(holder)
    assert bind(holder, "work", int)(0) == 1


def test_one_array_may_have_two_names_but_one_object_may_not():
    holder = Holder(Doubler())
    holder.alias = holder.grid
    bind(holder, "work", int)(0)
    assert holder.alias[1, 0] == 50
    holder.other = holder.part
    with pytest.raises(InputError, match="one object"):
        bind(holder, "work", int)


def test_a_changed_attribute_or_method_takes_effect_mid_run():
    agent = UCB1(2, seed=0)
    for arm, reward in [(0, 0.6)] * 90 + [(1, 0.4)] * 10:
        agent.observe(arm, reward)
    assert agent.act() == 1
    agent.choose = lambda: 0
    assert agent.act() == 0 and agent.t == 100


def test_drawing_from_the_agents_generator_advances_its_own_stream():
    @compiled
    class Echo(Agent):
        def choose(self):
            return self.rng.integers(self.n_arms)

    one, other = Echo(1000, seed=3), Echo(1000, seed=3)
    expected = [one.act() for _ in range(3)]
    assert [other.act(), other.rng.integers(1000), other.act()] == expected


def test_a_file_edited_after_its_import_is_not_compiled_as_the_old_code(tmp_path):
    source = (
        "from gym_bandits import compiled\n"
        "class Base:\n    def get(self):\n        return 0\n"
        "@compiled\nclass Child(Base):\n    def get(self):\n        return super().get() + 1\n"
    )
    (file := tmp_path / "edited.py").write_text(source)
    child = runpy.run_path(str(file))["Child"]
    file.write_text(source.replace("+ 1", "+ 2"))
    with pytest.raises(InputError, match="edited since"):
        bind(child(), "get")


def test_a_fractional_arm_is_refused():
    class Vague(Agent):
        def choose(self):
            return 0.5

    with pytest.raises(ValueError, match="integer"):
        Vague(2).act()
