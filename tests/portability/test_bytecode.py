"""What we read from bytecode and classes, which changes with each Python."""

import abc
import dataclasses
import typing

import cloudpickle
import pytest

from gym_bandits import Agent, benchmark, compiled
from gym_bandits.jit.compiling import is_compiled
from gym_bandits.jit.fingerprint import fingerprint
from gym_bandits.jit.inspection import users_methods, uses_in

ENV = "Bandit-Bernoulli-v0"


class Plays(abc.ABC):  # noqa: B024
    def act(self, obs: object) -> int:
        return self.arm

    def observe(self, arm: int, reward: float) -> None:
        self.latest = reward


def new_dataclass():
    @dataclasses.dataclass
    class Mine(Plays):
        n_arms: int
        seed: int
        arm: int = 1
        rewards: list[float] = dataclasses.field(default_factory=list)

    return Mine


def new_annotated():
    class Mine(Plays):
        arm: int = 1

        def __init__(self, n_arms: int, seed: int) -> None:
            pass

    return Mine


@pytest.mark.parametrize("new", [new_dataclass, new_annotated])
def test_an_annotated_agent_resumes_whatever_python_has_cached(new, tmp_path, capsys):
    study = {"horizon": 10, "runs": 3, "workers": 1, "out": tmp_path}
    benchmark(ENV, agent := new(), **study)
    typing.get_type_hints(agent)
    for same in agent, new():
        benchmark(ENV, same, **study)
        assert "Reusing 3 of 3" in capsys.readouterr().err


def test_annotations_are_not_code():
    agent = new_annotated()
    before = fingerprint(agent)
    typing.get_type_hints(agent)
    assert fingerprint(cloudpickle.loads(cloudpickle.dumps(agent))) == before
    assert {method.__name__ for method in users_methods(agent)} == {"__init__", "act", "observe"}


def test_each_use_of_an_attribute_is_seen():
    class Mine:
        def method(self, other):
            self.total += super().bonus(other.size)
            other.size += self.counts[other.arm]
            for self.last in super().arms:
                other.seen = self.rate

    uses = uses_in([Mine.method])
    assert {use.name for use in uses if use.on_self} == {
        *("total", "bonus", "counts", "last", "arms", "rate")
    }
    assert {use.name for use in uses if not use.on_self} == {"size", "arm", "seen"}
    assert {use.name for use in uses if use.assigns} == {"total", "size", "last", "seen"}


def test_an_annotated_method_with_super_and_a_closure_compiles():
    step = 3

    class First(Agent):
        def choose(self) -> int:
            return self.t % 2

    @compiled
    class Mine(First):
        unused: int

        def choose(self) -> int:
            arm: int = super().choose()
            return arm + step

    agent = Mine(n_arms=5, seed=0)
    for arm in 3, 4, 3:
        assert agent.act() == arm
        agent.observe(arm, 1.0)
    assert is_compiled(agent)
