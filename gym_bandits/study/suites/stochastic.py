"""The suites with random rewards and no adversary."""

from dataclasses import replace

from gym_bandits.study.suites.suite import AUER, BESSON_1, GARIVIER_CAPPE, Suite, shuffled

STOCHASTIC = Suite(
    "stochastic-v1",
    "Shows mean regret on six well-known sets of fixed Bernoulli arms (Auer et al. 2002; Garivier "
    "& Cappé 2011), and not on other arms: an agent can be tuned to these.",
    {
        **{f"Auer {n}": shuffled("Bernoulli", 10_000, means=AUER[n]) for n in (2, 3, 11, 12, 14)},
        "Rare rewards": shuffled("Bernoulli", 10_000, means=GARIVIER_CAPPE[2]),
    },
    "epsilon-greedy ucb1 ucb-tuned moss kl-ucb imed thompson bayes-ucb kl-maillard",
    runs=2000,
)
BAYESIAN = Suite(
    "bayesian-v1",
    "Shows short runs on new Bernoulli arms each time (Jacko 2019; Duan et al. 2016; Baudry et al. "
    "2020), where little exploring is best, and not long runs or other priors.",
    {
        "2 arms, 60 pulls": shuffled("Bernoulli", 60, n_arms=2, resample=True),
        "5 arms, 100 pulls": shuffled("Bernoulli", 100, n_arms=5, resample=True),
        "10 arms, 100 pulls": shuffled("Bernoulli", 100, n_arms=10, resample=True),
        "10 arms, 1,000 pulls": shuffled("Bernoulli", 1000, n_arms=10, resample=True),
    },
    "epsilon-greedy ucb1 moss kl-ucb imed thompson bayes-ucb ids gittins",
    runs=10_000,
)
MANY_ARMS = Suite(
    "many-arms-v1",
    "Shows what it costs to try 100 or 1,000 arms, and not the long run in which that pays off.",
    {
        "U(0, 1), 100 arms": shuffled("Bernoulli", 10_000, n_arms=100, resample=True),
        "U(0, 1), 1,000 arms": shuffled("Bernoulli", 20_000, n_arms=1000, resample=True),
        "One good arm in 100": shuffled("Bernoulli", 20_000, means=[0.7, *[0.5] * 99]),
    },
    "epsilon-greedy(epsilon=0.0) epsilon-greedy ucb1 ucb-tuned moss kl-ucb imed thompson",
    runs=1000,
)
NONSTATIONARY = Suite(
    "nonstationary-v1",
    "Shows how agents follow arms that jump (Besson 2019, problem 1, and at random) or drift. The "
    "baselines are told how many changes to expect, so it does not show how to guess that.",
    {
        "Besson 1": shuffled("Piecewise", 5000, means=BESSON_1),
        "Random pieces": shuffled("Piecewise", 10_000, n_arms=5, resample=True),
        "Drifting": shuffled("Drifting", 10_000, n_arms=5, resample=True),
    },
    "ucb1 thompson exp3-s(changes=4) sw-ucb(changes=4) d-ucb(changes=4) "
    "sw-thompson(changes=4) d-thompson(changes=4) glr-kl-ucb(changes=4)",
    runs=2000,
)
NONSTATIONARY_2 = replace(
    NONSTATIONARY,
    name="nonstationary-v2",
    about=NONSTATIONARY.about.replace(" or drift", ", drift or wear out")
    + " `d-ucb` has SMPyBandits' bonus, since the default, which its proof needs, explores far "
    "more. `m-ucb` and `cusum-ucb` are set as in Besson's experiments, where `m-ucb` expects one "
    "change. `raw-ucb` is told nothing, and assumes that no arm improves.",
    envs=NONSTATIONARY.envs
    | {"Rotting": shuffled("Rotting", 10_000, n_arms=5, decay=0.9998, resample=True)},
    rivals="ucb1 thompson exp3-s(changes=4) sw-ucb(changes=4) d-ucb(changes=4,xi=0.125) "
    "d-kl-ucb(changes=4) sw-thompson(changes=4) d-thompson(changes=4) m-ucb(kl=True) "
    "cusum-ucb(changes=4,kl=True) glr-kl-ucb(changes=4) raw-ucb",
)
CONTEXTUAL = Suite(
    "contextual-v1",
    "Shows untuned agents on linear and logistic rewards, and on the wheel of Riquelme et al. "
    "2018, where greed fails. It does not show real data, or what tuning would gain.",
    {
        "Vector": shuffled("Contextual", 5000, resample=True),
        "Vector, clicks": shuffled("Contextual", 5000, link="logistic", resample=True),
        "Fixed rows": shuffled("Linear", 5000, n_arms=100, dim=20, resample=True),
        "Fresh rows": shuffled("Linear", 5000, std=1.0, features="fresh", resample=True),
        "Wheel, 0.7": shuffled("Wheel", 5000, delta=0.7, intercept=True),
        "Wheel, 0.95": shuffled("Wheel", 5000, delta=0.95, intercept=True),
    },
    "thompson linucb oful lints bayesian-linear linear-greedy linear-greedy(epsilon=0.0) squarecb",
    runs=1000,
)
