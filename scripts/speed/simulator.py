"""`benchmark`, against the hand-compiled loops."""

from math import sqrt

import numpy as np
import yardstick
from timing import Rows, bernoulli, figure, pull_ns, run, seconds, time_and_peak

from gym_bandits import IndexAgent, compiled
from gym_bandits.agents.base.index import Arm

AUER_12 = bernoulli(yardstick.AUER_12)
INSTANCES = {
    "K = 10, T = 10⁴": (yardstick.AUER_12, 10_000),
    "K = 1,000, T = 10⁵": (yardstick.THOUSAND_ARMS, 100_000),
    "K = 10, close means": ([0.55] + [0.45] * 9, 10_000),
    "K = 10, rates near 1%": (np.linspace(0.005, 0.015, 10), 10_000),
    "K = 10, drawn from U(0, 1)": (np.random.default_rng(2027).random(10), 10_000),
    "K = 2": ([0.9, 0.8], 10_000),
    "K = 2, near ½": ([0.45, 0.6], 10_000),
    "K = 1,000, close means": (0.45 + yardstick.THOUSAND_ARMS / 10, 100_000),
    "K = 1,000, rates near 1%": (0.005 + yardstick.THOUSAND_ARMS / 100, 100_000),
}
NEAREST_LOOP = {
    "ucb1": "ucb1",
    "moss": "ucb1",
    "kl-ucb": "kl-ucb",
    "imed": "kl-ucb",
    "decaying-epsilon-greedy": "epsilon-greedy",
    "thompson": "thompson",
}


def core() -> Rows:
    yield ["Speed-up (our ns per pull)", *yardstick.LOOPS]
    for title, (means, horizon) in INSTANCES.items():
        cells = []
        for agent in yardstick.LOOPS:
            # In turns, since a shared machine's speed drifts.
            turns = [
                (
                    pull_ns(bernoulli(means), agent, horizon),
                    yardstick.measure(agent, means, horizon, 0.3)[0],
                )
                for _ in range(3)
            ]
            ours, theirs = np.transpose(turns)
            cells.append(f"{np.median(theirs / ours):.1f}× ({figure(np.median(ours))})")
        yield [title, *cells]


def leaps() -> Rows:
    header = ["Seconds a run at T = 10⁹", "Speed-up over the nearest loop"]
    yield ["Agent", *header, "Leaping / stepping time at T = 10³", "at T = 10⁴", "at T = 10⁶"]
    for agent, loop in NEAREST_LOOP.items():
        ours = pull_ns(AUER_12, agent, 10**9, budget=1.0, leap=True)
        theirs, _ = yardstick.measure(loop, yardstick.AUER_12, 10**6)
        small = [
            pull_ns(AUER_12, agent, horizon, 0.2, leap=True) / pull_ns(AUER_12, agent, horizon, 0.2)
            for horizon in (10**3, 10**4, 10**6)
        ]
        yield [agent, figure(ours), f"{figure(theirs / ours)}×", *map(figure, small)]


@compiled
class Undeclared(IndexAgent):
    def index(self, arm: Arm, log_t: float) -> float:
        return arm.mean + sqrt(2 * log_t / arm.count)


@compiled
class Declared(Undeclared):
    grows_with = ("t", "mean", "1/count")


class Idle:
    def __init__(self, n_arms: int, seed: int) -> None:
        pass

    def act(self, obs: object) -> int:
        return 0

    def observe(self, arm: int, reward: float) -> None:
        pass


def plug_ins() -> Rows:
    yield ["ns per pull", "K = 10", "K = 1,000"]
    titles = {
        "ucb1": "Built-in `ucb1`",
        Declared: "A user's compiled copy",
        Undeclared: "The same without `grows_with`",
        Idle: "A plain Python agent that does nothing",
    }
    for agent, title in titles.items():
        sizes = list(INSTANCES.values())[:2]
        yield [title, *(figure(pull_ns(bernoulli(means), agent, t)) for means, t in sizes)]


def scaling() -> Rows:
    yield ["Measure", "Result"]
    for title, agent, runs in (("compiled", "ucb1", 20_000), ("plain Python", Idle, 4000)):
        one, two = (
            seconds(lambda: run(AUER_12, agent, 10_000, runs, workers=workers))  # noqa: B023
            for workers in (1, 2)
        )
        yield [f"Two workers against one, {title}", f"{one / two:.2f}×"]
    env = "Bandit-Bernoulli-v0(resample=True)"
    for agent in ("uniform", "ucb1", "thompson"):
        run(env, agent, 1, 1)
        one, hundred = (
            seconds(lambda: run(env, agent, horizon, 100_000)) * 10  # noqa: B023
            for horizon in (1, 100)
        )
        yield [f"A run of `{agent}` at T = 1 and T = 100", f"{one:.2f} and {hundred:.2f} µs"]
    _, peak = time_and_peak(
        "import time, gym_bandits; start = time.perf_counter(); "
        "gym_bandits.benchmark('Bandit-Bernoulli-v0', 'ucb1', horizon=10**6, runs=1000)"
    )
    yield ["Peak memory of 1,000 runs at T = 10⁶", f"{peak:.0f} MB"]
