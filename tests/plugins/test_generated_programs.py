"""Random small agents and bandits: every path gives what plain Python gives, or raises.

The tests try a few. To try 300: python tests/plugins/test_generated_programs.py 0 300
"""

import collections
import copy
import logging
import random
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pytest

import gym_bandits
from gym_bandits import BanditEnv, BenchmarkError, InputError
from gym_bandits.core.prepare_bandit import make_playable
from gym_bandits.core.registry import locate
from gym_bandits.core.seeding import run_seeds
from gym_bandits.envs.vector import BanditVectorEnv
from gym_bandits.jit.compiling import is_compiled, use_python

HORIZON = 500
BANDIT_SEED, AGENT_SEED = run_seeds(0, range(1))[0].tolist()
NAMES = "low high offset span order lost restart tally receive pull origin ranking luck".split()  # noqa: SIM905
HEADER = """import math
import numpy as np
from gym_bandits import Agent, Bandit, Resettable, compiled, random_argmax, weighted_draw
from gym_bandits.agents import EXP3, UCB1, ThompsonSampling, Uniform
"""
# Each leaves `self.read` as an array that shares its memory with `self.written`.
VIEWS = [
    "self.written = np.ones(K); self.read = self.written",
    "self.both = np.ones((2, K)); self.written, self.read = self.both[1], self.both[1]",
    "self.both = np.ones((K, 2)); self.written, self.read = self.both[:, 0], self.both.T[0]",
    "self.written = np.ones(K); self.read = self.written[::-1]",
    "self.both = np.ones(2 * K); self.written, self.read = self.both[:K], self.both[1 : K + 1]",
    "self.written = np.ones(K); self.read = self.written.reshape(1, K)[0]",
]
RESIZES = ["self.means = np.full(K + 3, 0.5)", "self.counts = np.zeros(1, int)", "self.n_arms += 1"]
INTEGERS = [
    *("self.t", "self.n_arms", "self.counts[0]", "self.small[0]", "(self.t - 400)", "(3 - self.t)"),
    *("2", "7", "(self.t // 100)", "(self.t > 400)", "(self.counts[1] > 30)"),
]
FLOATS = ["0.5", "self.means[0]", "self.rng.random()", "self.{name}", "self.read[1]"]
FORMS = [
    *(
        "({} + {})",
        "({} - {})",
        "({} * {})",
        "({} / {})",
        "({} // (1 + abs({})))",
        "({} % (0.5 + abs({})))",
    ),
    *("min({}, {})", "({} ** (int({}) % 9))", "((1 + abs({})) ** -1 * {})"),
    *("(2 ** -(int({}) % 5) * {})", "(math.sqrt(abs({})) + int({}))", "math.log(1 + abs({} * {}))"),
]


def formula(rng, name, depth=2):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(INTEGERS if rng.random() < 0.65 else FLOATS).format(name=name)
    return rng.choice(FORMS).format(*(formula(rng, name, depth - 1) for _ in range(2)))


def shared_parts(rng):
    """A formula in [0, 1], lines for `__init__`, and a method with a natural name."""
    name, method = rng.sample(NAMES, 2)
    value = f"min(float(abs({formula(rng, name)})) % 1.0, 1.0)"
    if rng.random() < 0.5:  # past the rounds that a short trial sees
        value = f"({value} if self.t > 380 else 0.3)"
    lines = [f"self.{name} = 0.25", "self.small = np.full(1, 100, np.int8)", rng.choice(VIEWS)]
    lines += [rng.choice(RESIZES)] * (rng.random() < 0.04)
    return f"self.{method}()", "\n        ".join(lines), f"def {method}(self): return {value}"


def agent_source(rng):
    value, setup, method = shared_parts(rng)
    kinds = rng.choices(["UCB1", "EXP3", "Uniform", "ThompsonSampling"], k=2)
    built = [f"{kind}(K, **setting)" for kind in kinds]
    bases, base = rng.choice(
        [("0", "")] * 3
        + [(built[0], "self.bases"), (f"Resettable({built[0]})", "self.bases")]
        + [(f"[{', '.join(built)}]", "self.bases[self.t % 2]")]
    )
    rule = rng.choice(["random_argmax(self.read, self.rng)", "weighted_draw(self.read, self.rng)"])
    resets = "if self.t % 190 == 0: self.bases.reset()" if "Resettable" in bases else ""
    return f"""
class Learning:
    def learn(self, arm, reward):
        self.written[arm] += reward * reward
        {base and f"{base}.observe(arm, reward, 0.5)"}
        {resets}

class Plain(Learning, Agent):
    families = ("bernoulli",)
    def __init__(self, n_arms, **setting):
        super().__init__(n_arms, **setting)
        K = n_arms
        self.bases = {bases}
        {setup}
    {method}
    def choose(self):
        if self.rng.random() < {value}:
            return {f"{base}.act()" if base else "self.random_arm()"}
        return {rule}
"""


def bandit_source(rng):
    value, setup, method = shared_parts(rng)
    change = rng.choice(
        [f"self.means[arm] = {value}", f"self.first[0] = {value}", "self.means[:] = self.read % 1"]
    )
    advance = f"def advance(self, arm, reward): self.written[arm] += 0.3; {change}"
    draw = rng.choice(["float(self.rng.random() < self.means[arm])", "self.means[arm]"])
    where = rng.choice(["mixin", "mixin", "class", "class"] * 2 + ["reward"])
    return f"""
class Moving:
    {advance if where == "mixin" else "pass"}

class Plain(Moving, Bandit):
    def __init__(self, **options):
        super().__init__([0.2, 0.8, 0.5], **options)
        K = 3
        self.first = self.means[:1]
        {setup}
    {method}
    {advance if where == "class" else ""}
    def reward(self, arm):
        {f"if self.t == 420: {change}" if where == "reward" else ""}
        return {draw}
"""


def coins():
    (env := BanditEnv("Bandit-Bernoulli-v0", means=[0.2, 0.8, 0.5], horizon=HORIZON)).reset(
        seed=BANDIT_SEED
    )
    return env


def study(env, agent):
    settings = {"horizon": HORIZON, "runs": 2, "workers": 1, "progress": False}
    record = gym_bandits.benchmark([env], [agent], **settings).records[0]
    totals = [record.curve(name)[0, -1] for name in ("regret", "dynamic_regret", "reward")]
    return [*totals, *record.pulls[0]]


def own_loop(env, agent, copied=False):
    total, pulls = 0.0, np.zeros(3)
    for t in range(HORIZON):
        if copied and t == 150:
            env, agent = copy.deepcopy((env, agent))
        reward = env.step(arm := agent.act())[1]
        agent.observe(arm, reward)
        total, pulls[arm] = total + reward, pulls[arm] + 1
    return [env.regret, env.dynamic_regret, total, *pulls]


def agent_paths(plain, fast):
    def made(cls):
        return gym_bandits.make_agent(cls, coins(), seed=AGENT_SEED)

    yield lambda: own_loop(coins(), use_python(made(plain)))
    for cls in (plain, fast):
        yield lambda cls=cls: own_loop(coins(), made(cls), copied=True)
        yield lambda cls=cls: study(coins(), cls)


def bandit_paths(plain, fast):
    def uniform():
        return gym_bandits.make_agent("uniform", coins(), seed=AGENT_SEED)

    def by_hand():
        """On the object that the constructor gave, with regret from its definition."""
        make_playable("it", bandit := plain(horizon=HORIZON))
        bandit._begin_episode(BANDIT_SEED, 0)
        agent, means, arms, total = uniform(), [], [], 0.0
        for _ in range(HORIZON):
            means.append(bandit.means.copy())
            arms.append(agent.act())
            total += bandit._play_round(arms[-1])
        means = np.array(means)
        earned = means[np.arange(HORIZON), arms].sum()
        regrets = means.sum(axis=0).max() - earned, means.max(axis=1).sum() - earned
        return [*regrets, total, *np.bincount(arms)]

    def single(cls):
        (env := BanditEnv(cls, horizon=HORIZON)).reset(seed=BANDIT_SEED)
        return own_loop(env, uniform(), copied=True)

    def vector(cls):
        (envs := BanditVectorEnv(cls, 1, horizon=HORIZON)).reset(seed=BANDIT_SEED)
        agent = uniform()
        arms = [agent.act() for _ in range(HORIZON)]
        total = sum(envs.step([arm])[1].item() for arm in arms)
        return [*envs.regret, *envs.dynamic_regret, total, *np.bincount(arms)]

    yield by_hand
    for cls in (plain, fast):
        yield lambda cls=cls: single(cls)
        yield lambda cls=cls: vector(cls)
        yield lambda cls=cls: study(cls, "uniform")


def outcome(path):
    try:
        return path()
    except (
        ArithmeticError,
        BenchmarkError,
        IndexError,
        InputError,
        TypeError,
        ValueError,
    ) as error:
        return error


def try_program(seed, folder):
    """What became of it. It raises AssertionError on a silent difference."""
    rng, is_agent = random.Random(seed), seed % 2 == 0
    source = HEADER + (agent_source if is_agent else bandit_source)(rng)
    (file := folder / f"program_{seed}.py").write_text(
        source + "@compiled\nclass Fast(Plain): pass"
    )
    plain, fast = (locate(f"{file}:{name}") for name in ("Plain", "Fast"))
    with warnings.catch_warnings(action="ignore"):
        expected, *others = map(outcome, (agent_paths if is_agent else bandit_paths)(plain, fast))
    for place, seen in enumerate(others):
        if isinstance(expected, Exception):
            assert isinstance(seen, Exception), (place, expected, source)
        elif isinstance(seen, Exception):
            # Only run 0 is compared, and a study also plays run 1.
            assert f"{file}, line" in str(seen) or "run 1," in str(seen), (place, seen, source)
        else:
            assert seen == pytest.approx(expected, rel=1e-9, abs=1e-9), (place, source)
    if isinstance(expected, Exception):
        return "raises in Python, and on every path"
    if any(isinstance(seen, Exception) for seen in others):
        return "a path raises, naming the line"
    if is_agent:
        (obj := fast(3, horizon=HORIZON, seed=0)).act()
    else:
        (env := BanditEnv(fast, horizon=HORIZON)).reset()
        obj = env.bandit
    return "the same on every path, " + ("compiled" if is_compiled(obj) else "as Python")


@pytest.mark.parametrize("seed", range(8))
def test_no_path_differs_in_silence(seed, tmp_path):
    try_program(seed, tmp_path)


if __name__ == "__main__":
    logging.disable()
    tally = collections.Counter()
    with tempfile.TemporaryDirectory() as name:
        for seed in range(*map(int, sys.argv[1:])):
            try:
                tally[try_program(seed, Path(name))] += 1
            except AssertionError as difference:
                tally["DIFFERENT"] += 1
                print(seed, *difference.args[0], sep="\n", flush=True)
    print(*(f"{count:4} {kind}" for kind, count in tally.most_common()), sep="\n")
    sys.exit("DIFFERENT" in tally)
