"""A Numba that cannot compile costs only speed, and we leave a user's own Numba code alone."""

import os
import subprocess
import sys

import numba
import pytest

import gym_bandits

PROGRAM = """
import gymnasium as gym, gym_bandits as gb

@gb.compiled
class Mine(gb.IndexAgent):
    def index(self, arm, log_t): return arm.mean + log_t / arm.count

env = gym.make("Bandit-Bernoulli-v0", n_arms=2, horizon=30)
for kind in "exp3", "gittins", Mine:
    agent = gb.make_agent(kind, env, seed=0)
    env.reset(seed=0)
    for _ in range(30):
        agent.observe(arm := agent.act(), env.step(arm)[1])
    print(agent.counts, env.unwrapped.regret)
many = gym.make_vec("Bandit-Bernoulli-v0", 3)
many.reset(seed=0)
print(many.step([0, 1, 2])[1])
options = dict(horizon=3000, runs=2, leap=True, workers=1, progress=False)
results = gb.benchmark("Bandit-Bernoulli-v0(means=[0.9, 0.1])", ["ucb1", Mine], **options)
print(results.summary()["regret"].to_list())
"""
BREAKAGES = {
    "NUMBA_DISABLE_JIT is set": "import os; os.environ['NUMBA_DISABLE_JIT'] = '1'",
    "next_double": "import numba.np.random.distributions, numba.np.random.generator_core as core; "
    "del core.next_double",
}


def run(prelude=""):
    done = subprocess.run([sys.executable, "-c", prelude + PROGRAM], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def compiled_output():
    return run().stdout


@pytest.mark.skipif(bool(os.environ.get("NUMBA_DISABLE_JIT")), reason="it needs a compiler too")
@pytest.mark.parametrize("reason", BREAKAGES)
def test_everything_runs_as_python_with_one_line_and_the_same_results(reason, compiled_output):
    done = run(BREAKAGES[reason])
    assert done.stdout == compiled_output
    (line,) = done.stderr.splitlines()
    assert line.startswith("Nothing can be compiled, so all runs as Python")
    assert reason in line


def test_other_numba_code_is_as_it_would_be_without_us():
    probe = """
import numba, sys
if sys.argv[1:]:
    import gym_bandits
    gym_bandits.make_agent("exp3", __import__("gymnasium").make("Bandit-Bernoulli-v0")).act()
context = numba.core.registry.cpu_target.typing_context
context.refresh()
print([name for name, value in vars(context).items() if callable(value)])
try:
    print(numba.njit(lambda: float(True))())
except numba.TypingError:
    print("refused")
"""
    alone, beside = (
        subprocess.check_output([sys.executable, "-c", probe, *a]) for a in ([], ["1"])
    )
    assert alone == beside


def test_a_users_own_dispatcher_still_works_from_python_after_an_agent_has_used_it():
    @numba.njit
    def last(n):
        return n - 1

    @gym_bandits.compiled
    class Mine(gym_bandits.Agent):
        def choose(self):
            return last(self.n_arms)

    assert (Mine(4).act(), last(9)) == (3, 8)
