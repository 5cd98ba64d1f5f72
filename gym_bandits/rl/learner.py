"""Any code that trains on a Gymnasium environment, as an agent."""

import functools
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, NoReturn

import gymnasium as gym

from gym_bandits.core import checks
from gym_bandits.core.contexts.kinds import Shape
from gym_bandits.core.seeding import clean_seed
from gym_bandits.core.specs import check_keywords, keywords
from gym_bandits.errors import InputError, warn_once
from gym_bandits.rl.budget import BudgetEnv, StopTraining
from gym_bandits.rl.randomness import PrivateRandomness

Pull = Callable[[int], float]


@dataclass
class Training:
    """A training loop, and the environment that it steps."""

    loop: Callable[[], object]
    env: BudgetEnv
    randomness: PrivateRandomness

    def run(self, pull: Pull) -> None:
        """Call `pull` exactly `horizon` times, or raise."""
        budget, horizon = self.env.budget, self.env.horizon
        errors: list[BaseException] = []

        def pull_or_stop(arm: int) -> float:
            """The bandit's errors bypass the loop, which might catch them and play on."""
            if not errors:
                try:
                    return pull(arm)
                except Exception as error:
                    errors.append(error)
            raise StopTraining

        budget.pull = pull_or_stop
        try:
            with self.randomness:
                self.loop()
        except StopTraining:
            pass
        except SystemExit as stop:
            if stop.code:
                errors.append(RuntimeError(f"Training called sys.exit({stop.code!r})."))
        except (Exception, BaseExceptionGroup) as error:
            errors.append(error)
        if budget.used < horizon:
            raise errors[0] if errors else _stopped_early(budget.used, horizon)
        if errors:
            warn_once("A learner raised %s after its last pull. The run counts.", repr(errors[0]))


def _stopped_early(pulls: int, horizon: int) -> RuntimeError:
    return RuntimeError(
        f"Training stopped after {pulls:,} of {horizon:,} pulls. It must step the environment "
        "that it is given at least `horizon` times, in this process. If it trains in whole "
        "batches, ask for math.ceil(horizon / batch) * batch steps: it is stopped at the horizon."
    )


class TrainingThread:
    """Runs a training loop in a thread that sleeps inside `step` until it is given the reward."""

    def __init__(self, training: Training) -> None:
        self.training = training
        self.arms: SimpleQueue[int | BaseException | None] = SimpleQueue()  # None: finished
        self.rewards: SimpleQueue[float | None] = SimpleQueue()  # None: stop
        self.thread = threading.Thread(target=self._train, name="gym_bandits learner", daemon=True)
        self.thread.start()

    def _train(self) -> None:
        try:
            self.training.run(self._pull)
        except BaseException as error:
            self.arms.put(error)
        else:
            self.arms.put(None)

    def _pull(self, arm: int) -> float:
        self.training.randomness.swap()
        self.arms.put(arm)
        reward = self.rewards.get()
        self.training.randomness.swap()
        if reward is None:
            self.rewards.put(None)  # in case the loop steps again while it cleans up
            raise StopTraining
        return reward

    def close(self) -> None:
        self.rewards.put(None)
        if self.thread is not threading.current_thread():
            self.thread.join()


class Learner:
    """An agent made of `train(env, ...)`, which owns the loop, as RL code does.

    `train` is also given `seed`, `horizon`, `n_arms` and `context_shape` if it names them, and any
    `arguments`. With `pull_episodes`, each step of `env` ends an episode, as with `episode="pull"`.
    """

    def __init__(
        self,
        train: Callable[..., object],
        /,
        *,
        n_arms: int,
        horizon: int,
        seed: int | None = None,
        reward_range: tuple[float, float] | None = None,
        pull_episodes: bool = False,
        context_shape: int | Shape | None = None,
        **arguments: Any,
    ) -> None:
        env = BudgetEnv(n_arms, horizon, reward_range, pull_episodes, context_shape)
        seed = clean_seed(seed) % 2**32  # as np.random.seed demands
        gym.Env.reset(env, seed=seed)  # only seeds it: there is no context to show yet
        env.action_space.seed(seed)
        self.name = getattr(train, "__name__", type(train).__name__)
        self.n_arms, self.horizon, self.t = env.n_arms, env.horizon, 0
        self.context_shape = env.context_shape
        randomness = PrivateRandomness(seed)
        with randomness:
            self.training = Training(self.prepare(train, env, seed, arguments), env, randomness)
        self._thread: TrainingThread | None = None
        self._next: int | BaseException | None = None
        self._awaits_reward = False
        self._held_reward: float | None = None

    def prepare(
        self, train: Any, env: BudgetEnv, seed: int, arguments: dict[str, Any]
    ) -> Callable[[], object]:
        """The training loop. It must not refer to `self`, or its thread would keep that alive."""
        offered = {"env": env, "seed": seed, "horizon": env.horizon, "n_arms": env.n_arms}
        offered["context_shape"] = env.context_shape
        told = {key: value for key, value in offered.items() if key in keywords(train)[0]}
        check_keywords(self.name, train, {**arguments, **told})
        return functools.partial(train, **{**arguments, **told})

    def act(self, obs: object = None) -> int:
        """The arm to pull. Its reward must be observed before the next call."""
        if self._awaits_reward:
            raise InputError(f"{self.name} needs each reward before it acts again: call observe().")
        self.training.env.take_context(obs)
        if self._thread is None:
            self._thread = TrainingThread(self.training)
            weakref.finalize(self, self._thread.close)
            self._next = self._thread.arms.get()
        self._pass_on_reward()
        if not isinstance(self._next, int):
            raise InputError(
                f"{self.name} has finished training, after {self.t:,} pulls. Build a new agent, "
                "with a larger horizon= if it is to play longer."
            )
        self._awaits_reward = True
        return self._next

    def observe(self, arm: int, reward: float) -> None:
        """Take the reward of the arm that `act` just chose, and train until the next choice.

        With contexts, that training waits for the next `act`, except after the last pull.
        """
        arm, reward = checks.arm(arm, self.n_arms), checks.number("A reward", reward)
        if self._thread is None or not self._awaits_reward or arm != self._next:
            raise InputError(
                f"{self.name} learns only from its own pulls: call act(), then observe() that arm."
            )
        self._awaits_reward, self._next = False, None
        self.t += 1
        self._held_reward = reward
        # `step` returns the next context with the reward, and only the next `act` brings that.
        if not self.context_shape or self.t == self.horizon:
            self._pass_on_reward()

    def _pass_on_reward(self) -> None:
        if self._thread and self._held_reward is not None:
            reward, self._held_reward = self._held_reward, None
            self._thread.rewards.put(reward)
            self._next = self._thread.arms.get()
        if isinstance(self._next, BaseException):
            raise self._next

    def __deepcopy__(self, memo: object) -> NoReturn:
        raise InputError(f"{self.name} is an RL learner, which cannot be copied. Build another.")

    def __repr__(self) -> str:
        return f"{self.name}(n_arms={self.n_arms}, horizon={self.horizon}, t={self.t})"
