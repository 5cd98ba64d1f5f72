"""What the randomised, resampling and change-aware agents must all survive."""

import numpy as np
import pytest

import gym_bandits
from gym_bandits.core.registry import AGENTS
from gym_bandits.errors import InputError
from gym_bandits.jit.compiling import interpreted

BAD = {
    "phe": {"a": 0},
    "rb-sda": {"forced": 1},
    "npts": {},
    "kl-maillard": {},
    "exp3-s": {"gamma": 0, "alpha": 2, "changes": 0},
    "exp3-p": {"delta": 0},
    "exp3-ix": {"eta": -1},
    "exp3-plus-plus": {"alpha": 0, "beta": 0},
    "tsallis-inf": {"reduced_variance": "yes"},
    "softmax": {"temperature": 0, "initial": np.inf},
    "gradient": {"alpha": 0, "baseline": 0.5},
    "sw-ucb": {"window": 0, "changes": 1.5, "xi": -1, "kl": 1},
    "sw-thompson": {"window": 10**9, "changes": -1},
    "d-ucb": {"discount": 0, "changes": 0, "xi": -1},
    "d-thompson": {"discount": 1.1},
    "glr-kl-ucb": {"alpha": 2, "delta": 0, "changes": 0, "local": 0},
}
# In T = 10⁶ pulls of three arms, of which one always pays and two never do.
LOG_T, MINIMAX = np.log(1e6), np.sqrt(3e6 * np.log(3))
MOST_REGRET = {
    "phe": LOG_T,
    "rb-sda": 2,  # one failure rules an arm out
    "npts": 2,
    "kl-maillard": 2,
    "exp3-s": 4 * MINIMAX,  # its uniform pulls alone cost 2.8 of these
    "exp3-p": 3 * MINIMAX,
    "exp3-ix": MINIMAX,
    "exp3-plus-plus": MINIMAX,
    "tsallis-inf": 4 * LOG_T,
    "softmax": 2 + 91 + 4.5 * np.sqrt(91),  # a Poisson count with mean 2 T exp(−10)
    "gradient": LOG_T / 0.1,
    "sw-ucb": 2 * 6 * 135,  # ⌈ξ ln τ⌉ pulls of each arm, in each of T / τ windows
    "sw-thompson": 2 * 135,
    "d-ucb": 2 * 20 * 250,  # 4 ξ ln Σn pulls of each arm, in each of T (1 − γ) memory spans
    "d-thompson": 250,
    "glr-kl-ucb": 2 * 108,  # ⌈α T / K⌉ sweeps
}
KEEP_HISTORY = ["rb-sda", "npts"]
each_agent = pytest.mark.parametrize("name", BAD)


def build(name, n_arms, horizon, seed=0, **arguments):
    return AGENTS.find(name)(n_arms, horizon=horizon, seed=seed, **arguments)


@pytest.mark.parametrize(("name", "key"), [(name, key) for name in BAD for key in BAD[name]])
def test_bad_parameters_are_named(name, key):
    for value in (BAD[name][key], np.nan):
        with pytest.raises(InputError, match=key):
            build(name, 2, 100, **{key: value})


@each_agent
def test_asks_for_a_horizon_if_its_defaults_need_one(name):
    if AGENTS.find(name).needs_horizon:
        with pytest.raises(InputError, match="horizon"):
            build(name, 2, None)
    else:
        assert interpreted(build(name, 2, None)).act() in (0, 1)


@each_agent
@pytest.mark.parametrize(("n_arms", "horizon"), [(1, 1), (1, 50), (20, 3), (2, 1), (3, 100)])
def test_takes_any_feedback_up_to_its_horizon_and_past_it(name, n_arms, horizon):
    agent, rng = interpreted(build(name, n_arms, horizon)), np.random.default_rng(0)
    rounds = horizon if name in KEEP_HISTORY else 100
    for _ in range(rounds):
        assert all(0 <= agent.act() < n_arms for _ in range(rng.integers(3)))
        propensity = [None, None, None, 1e-100][rng.integers(4)]
        feedback = rng.integers(n_arms), rng.choice([0, 1, rng.random()])
        try:
            agent.observe(*feedback, propensity)
        except InputError as error:
            assert "cannot tell which pull" in str(error) and propensity is None
            agent.observe(*feedback, 0.5)
    if hasattr(agent, "probabilities"):
        assert agent.probabilities.sum() == pytest.approx(1)
    assert 0 <= agent.act() < n_arms


@pytest.mark.parametrize("name", KEEP_HISTORY)
def test_a_history_has_a_limit(fed, name):
    with pytest.raises(InputError, match="5,000,000"):
        build(name, 2, 5_000_001)
    agent = fed(build(name, 2, 1), [(0, 0.5)])
    with pytest.raises(InputError, match="larger horizon"):
        agent.observe(1, 0.5)
    assert (agent.t, agent.counts.tolist()) == (1, [1, 0])


@each_agent
def test_favours_no_position(name):
    pulls = np.zeros((6, 3))
    for seed in range(150):
        agent = interpreted(build(name, 3, 10, seed))
        for t in range(6):
            arm = agent.act()
            agent.observe(arm, 0.5)
            pulls[t, arm] += 1
    assert np.abs(pulls - 50).max() < 4.5 * np.sqrt(150 * 2 / 9)


@pytest.mark.slow
@each_agent
@pytest.mark.parametrize("n_arms", [3, 40])
@pytest.mark.parametrize("levels", [1, 7])
def test_compiled_pulls_are_pythons(name, n_arms, levels):
    agent, rng = build(name, n_arms, 1500), np.random.default_rng(0)
    twin = interpreted(agent)
    for t in range(1500):
        arm = agent.act()
        assert arm == twin.act()
        reward = rng.binomial(levels, (0.9 * arm / n_arms + t // 1000 / 2) % 1) / levels
        agent.observe(arm, reward)
        twin.observe(arm, reward)


@pytest.mark.slow
@each_agent
def test_survives_a_million_pulls_of_sure_arms(name):
    envs = [f"Bandit-Bernoulli-v0(means={means})" for means in ([0, 1, 0], [0, 0], [1, 1])]
    results = gym_bandits.benchmark(envs, [name], horizon=10**6, runs=2, workers=1, progress=False)
    regret = results.summary()["regret"].to_list()
    assert 2 <= regret[0] <= MOST_REGRET[name]
    assert regret[1:] == [0, 0]
