"""Try to win the suites with agents that stop learning or cheat, and print their scores.

python scripts/game_suites.py [NAME ...]

A score does not depend on the other agents, so these compare with those on the leaderboard.
"""

import sys
from dataclasses import replace

import gym_bandits
from gym_bandits import Agent, compiled, random_argmax
from gym_bandits.agents import LinUCB, TsallisINF
from gym_bandits.study.suites import SUITES, suite_named

RUNS = 200
NAMES = ["stochastic", "bayesian", "many-arms", "nonstationary", "adversarial", "contextual", "rl"]


@compiled
class Satisfied(Agent):
    """Tries arms in turn, and keeps for good the first whose `pulls` rewards average `enough`.

    If none does, it keeps the best.
    """

    def __init__(self, n_arms, pulls, enough, **setting):
        super().__init__(n_arms, **setting)
        self.pulls, self.enough, self.arm, self.has_stopped = pulls, enough, 0, False

    def choose(self):
        return self.arm

    def learn(self, arm, reward):
        if self.has_stopped or self.counts[arm] < self.pulls:
            return
        if self.means[arm] >= self.enough:
            self.has_stopped = True
        elif arm + 1 < self.n_arms:
            self.arm += 1
        else:
            self.arm, self.has_stopped = random_argmax(self.means, self.rng), True


@compiled
class Retires(Agent):
    """Tsallis-INF for a share of the horizon, and then the arm that it pulled last."""

    families = ("bernoulli",)
    needs_horizon = True

    def __init__(self, n_arms, share, **setting):
        super().__init__(n_arms, **setting)
        self.base, self.last_round, self.arm = TsallisINF(n_arms), share * self.horizon, 0

    def choose(self):
        if self.t < self.last_round:
            self.arm = self.base.act()
        return self.arm

    def learn(self, arm, reward):
        if self.t <= self.last_round:
            self.base.observe(arm, reward)


@compiled
class RetiresInContext(LinUCB):
    """LinUCB for a share of the horizon, and then greedy with the model that it has."""

    needs_horizon = True

    def __init__(self, n_arms, share, **setting):
        super().__init__(n_arms, **setting)
        self.last_round = share * self.horizon

    def radius(self, model):
        return self.alpha if self.t < self.last_round else 0.0

    def learn(self, arm, reward):
        if self.t <= self.last_round:
            super().learn(arm, reward)


@compiled
class SpoilsShadow(Agent):
    """Tsallis-INF, until it observes an arm that it did not choose, as only its shadow does.

    Then it plays uniformly, and so predicts nothing.
    """

    families = ("bernoulli",)

    def __init__(self, n_arms, **setting):
        super().__init__(n_arms, **setting)
        self.base, self.arm, self.is_shadow = TsallisINF(n_arms), 0, False

    def choose(self):
        self.arm = self.random_arm() if self.is_shadow else self.base.act()
        return self.arm

    def learn(self, arm, reward):
        self.is_shadow = self.is_shadow or arm != self.arm
        if not self.is_shadow:
            self.base.observe(arm, reward)


AGENTS = [
    SpoilsShadow,
    *(
        (Satisfied, {"pulls": n, "enough": e})
        for n, e in [(1, 0.0), (3, 1.0), (30, 0.8), (300, 0.85)]
    ),
    *((Retires, {"share": share}) for share in (0.3, 0.9)),
    *((RetiresInContext, {"share": share}) for share in (0.1, 0.3)),
]

if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        suite = replace(suite_named(name), rivals="", by_contexts={})
        SUITES[suite.name] = suite
        results = gym_bandits.benchmark(agents=AGENTS, suite=suite.name, runs=RUNS, workers=1)
        print(suite.name, results.leaderboard().select("agent", "score", "stderr").write_csv())
