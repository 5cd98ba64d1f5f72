"""Any bandit as a Gymnasium environment."""

import copy
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Generic, NoReturn, TypeVar

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from gym_bandits.core import checks
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.checks import Floats
from gym_bandits.core.contexts.kinds import MAX_VALUE
from gym_bandits.core.plain import OBSERVATION
from gym_bandits.core.prepare_bandit import make_playable
from gym_bandits.core.registry import BANDITS
from gym_bandits.core.seeding import SEED_LIMIT, clean_seed
from gym_bandits.core.specs import check_keywords, keywords
from gym_bandits.envs.models.distributions import Distributions, holds_distributions
from gym_bandits.envs.registration import ENTRY_POINT
from gym_bandits.envs.rendering import Frame, render
from gym_bandits.envs.scene import Scene
from gym_bandits.errors import InputError
from gym_bandits.jit.compiling import Copies

_constant = OBSERVATION.copy
Observation = NDArray[Any]
Model = str | Callable[..., Bandit] | Bandit | Sequence[Any]
Value = TypeVar("Value")
EPISODES = ("horizon", "pull")


def build_bandit(model: Model, arguments: dict[str, Any]) -> Bandit:
    """From an id, a `module:Class`, a class or function that gives a `Bandit`, or distributions.

    It is a copy, so later edits to what it was built from do not reach it.
    """
    if isinstance(model, Bandit):
        if any(getattr(model, key, None) != value for key, value in arguments.items()):
            raise InputError(
                f"This {type(model).__name__} is already built, so {', '.join(arguments)} cannot "
                "change. Give them to its constructor, or pass the class instead."
            )
        return _playable_copy(type(model).__name__, model)
    if holds_distributions(model):
        model, arguments = Distributions, {**arguments, "arms": model}
    factory = BANDITS.find(model) if isinstance(model, str) else model
    if not callable(factory):
        raise InputError(
            f"{checks.brief(model)} is not a bandit. Give an id, a subclass of gym_bandits.Bandit, "
            "or a list of frozen scipy.stats distributions."
        )
    name = model if isinstance(model, str) else getattr(model, "__name__", "the bandit")
    _refuse_env(name, factory)
    named, takes_any = keywords(factory)
    if "horizon" in arguments and "horizon" not in named and not takes_any:
        raise InputError(
            f"{name} takes no horizon=. Let it take **options, and pass them on to "
            "Bandit's constructor: super().__init__(means, **options)."
        )
    check_keywords(name, factory, arguments)
    return _playable_copy(name, factory(**arguments))


def _playable_copy(name: str, bandit: Bandit) -> Bandit:
    _refuse_env(name, type(bandit))
    make_playable(name, bandit)
    return copy.deepcopy(bandit)


def _refuse_env(name: str, cls: object) -> None:
    if isinstance(cls, type) and issubclass(cls, gym.Env):
        raise InputError(
            f"{name} makes a Gymnasium environment, not a Bandit. Call it and give benchmark the "
            "environment itself, or give its id."
        )


def _snapshot(value: Value) -> Value:
    try:
        return copy.deepcopy(value)
    except Exception:  # such as an open file, which a constructor may still read
        return value


def observation_space(context_shape: tuple[int, ...] | None) -> gym.spaces.Box:
    """Contexts are float64, so that an observation holds the very numbers that set the means."""
    if context_shape is None:
        return gym.spaces.Box(0, 1, (1,), np.float32)
    return gym.spaces.Box(-MAX_VALUE, MAX_VALUE, context_shape, np.float64)


def check_options(options: dict[str, Any] | None, *known: str) -> None:
    for key in options or ():
        if key not in known:
            raise InputError(
                f"reset() has no option {checks.brief(key)}. The arguments of gym.make fix the "
                "problem: make a new environment for other arms, or give it resample=True."
            )


def read_only(values: Floats) -> Floats:
    values.flags.writeable = False
    return values


class ReadOnly(Generic[Value]):
    """A property that says why it cannot be set."""

    def __init__(self, read: Callable[[Any], Value]) -> None:
        self.read, self.__doc__ = read, read.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, env: object, owner: type | None = None) -> Value:
        return self if env is None else self.read(env)  # type: ignore[return-value]

    def __set__(self, env: object, value: object) -> NoReturn:
        raise InputError(f"{self.name} is fixed when the environment is made. Make a new one.")


class BanditProperties:
    """The read-only properties of a single or a vector environment."""

    _given: dict[str, Any]  # copies of the model and its arguments
    _n_arms: int
    _horizon: int
    _reward_range: tuple[float, float]
    _context_shape: tuple[int, ...] | None
    _terminates: bool
    _spec: EnvSpec | None = None

    n_arms = ReadOnly[int](lambda env: env._n_arms)
    horizon = ReadOnly[int](lambda env: env._horizon)
    reward_range = ReadOnly[tuple[float, float]](lambda env: env._reward_range)
    context_shape = ReadOnly[tuple[int, ...] | None](lambda env: env._context_shape)
    episode = ReadOnly[str](lambda env: "pull" if env._terminates else "horizon")

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        """Gymnasium's spec holds the caller's own arrays, which may be edited later."""
        if spec is not None and spec.entry_point == ENTRY_POINT:
            spec = replace(spec, kwargs={k: self._given.get(k, v) for k, v in spec.kwargs.items()})
        self._spec = spec


def reset_needed(horizon: int | None) -> gym.error.ResetNeeded:
    """The error for a step past this horizon or, with None, outside an episode."""
    return gym.error.ResetNeeded(
        "Call reset() before step()."
        if horizon is None
        else f"The episode ended at its horizon of {horizon} pulls. "
        "Call reset(), or make the environment with a larger horizon=."
    )


class BanditEnv(BanditProperties, gym.Env[Observation, np.int64]):
    """A step is one pull. The arguments fix the problem; `reset(seed=)` fixes only the noise.

    `model` is an id, a `Bandit` subclass or a list of frozen `scipy.stats` distributions.

    An episode is `horizon` pulls, and ends truncated. With `episode="pull"` every pull terminates
    an episode, and the clock and the regret carry on through unseeded resets.
    """

    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 30}  # noqa: RUF012

    def __init__(
        self,
        model: Model,
        *,
        episode: str = "horizon",
        render_mode: str | None = None,
        **arguments: Any,
    ) -> None:
        self.model = _snapshot(model)
        self.arguments = {key: _snapshot(value) for key, value in arguments.items()}
        self._given = {"model": self.model, **self.arguments}
        self._terminates = checks.one_of("episode", episode, EPISODES) == "pull"
        if render_mode is not None:
            checks.one_of("render_mode", render_mode, self.metadata["render_modes"])
        self.render_mode = render_mode
        self.bandit = build_bandit(model, arguments)
        self._copies = Copies(self.bandit)
        self._n_arms, self._horizon = self.bandit.n_arms, self.bandit.horizon
        self._reward_range = self.bandit.reward_range
        self._context_shape = self.bandit._context_shape
        self.action_space = gym.spaces.Discrete(self.n_arms)
        self.observation_space = observation_space(self._context_shape)
        self._pulls_left = 0
        self._seed: int | None = None
        self._episode = 0
        self._sums: defaultdict[int, float] = defaultdict(float)  # by action, for rendering

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        if options:
            check_options(options)
        if seed is not None:
            seed = checks.integer("seed", seed)
            super().reset(seed=seed)
            self._seed, self._episode = clean_seed(seed), 0
        elif self._seed is None:
            self._seed = int(self.np_random.integers(SEED_LIMIT))
        elif self._terminates and self._pulls_left:
            return self._observation(), {}
        else:
            self._episode += 1
        self.bandit, self._pulls_left = self._copies.fresh(), 0  # in case start() raises
        self.bandit._bound_begin(self._seed, self._episode)
        self._pulls_left = self._horizon
        self._sums.clear()
        return self._observation(), {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if type(action) is not int or not 0 <= action < self._n_arms:
            action = checks.arm(action, self._n_arms)
        if not self._pulls_left:
            raise reset_needed(self.horizon if self.bandit.t == self.horizon else None)
        try:
            reward = self.bandit._bound_play(action)
        except Exception:
            self._pulls_left = 0  # the round is half played, so the episode cannot go on
            raise
        self._pulls_left -= 1
        if self.render_mode:
            self._sums[action] += reward
        obs = self._observation() if self._context_shape else _constant()
        return obs, reward, self._terminates, not self._pulls_left, {}

    def _observation(self) -> Observation:
        return self.bandit._shown_context.copy() if self._context_shape else _constant()  # type: ignore[attr-defined]

    def render(self) -> Frame | None:
        """Each arm's pulls and observed mean, beside its true mean."""
        if self.render_mode is None:
            return None
        order, sums = self.bandit._arm_of_action, np.zeros(self.n_arms)
        sums[list(self._sums)] = list(self._sums.values())
        regrets = self.regret, self.dynamic_regret
        scene = Scene(self.bandit, self.means, order, self.bandit.counts[order], sums, regrets)
        return render(scene, self.render_mode)

    @property
    def prototype(self) -> Bandit:
        """The bandit as it was built. Each episode plays a copy."""
        return self._copies.prototype

    def rebuilt(self, changes: dict[str, Any]) -> Bandit:
        """A new bandit from the arguments as they were given, with these changes."""
        arguments = {key: _snapshot(value) for key, value in self.arguments.items()}
        return build_bandit(_snapshot(self.model), arguments | changes)

    @ReadOnly
    def means(self) -> Floats:
        """Each action's expected reward in the coming round. For the experimenter only."""
        return read_only(np.array(self.bandit._coming_means()[self.bandit._arm_of_action]))

    @property
    def regret(self) -> float:
        """So far in this episode, against the best single arm."""
        return float(self.bandit._bound_regrets()[0])

    @property
    def dynamic_regret(self) -> float:
        """So far in this episode, against each round's best arm."""
        return float(self.bandit._bound_regrets()[1])


def bandit_env(env: object) -> BanditEnv:
    """The bandit environment inside any wrappers."""
    inner = getattr(env, "unwrapped", env)
    if not isinstance(inner, BanditEnv):
        raise InputError(
            f"{checks.brief(env)} is not a bandit environment. Make one with, for example, "
            'gym.make("Bandit-Bernoulli-v0").'
        )
    return inner
