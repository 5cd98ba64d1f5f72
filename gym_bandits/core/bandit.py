"""The bandit contract: a reward model or an adversary, and the one definition of regret."""

from math import inf
from typing import Any, ClassVar

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.checks import Floats
from gym_bandits.core.ownership import vet_assignment
from gym_bandits.core.prepare_bandit import before_first_call
from gym_bandits.core.seeding import ADVANCE, EPISODE, ROUND, randint, stream
from gym_bandits.errors import InputError
from gym_bandits.jit.compiling import LazyMethod
from gym_bandits.jit.copying import Copyable
from gym_bandits.jit.primitives import reseed

DEFAULT_HORIZON = 1000
_MEANS_MOVED = (
    "The bandit's means changed outside start() and advance(), so its regret is undefined. "
    "reward() must only draw: move the change to advance(self, arm, reward)."
)


class Bandit(Copyable):
    """Base class of every reward model and adversary.

    A subclass writes `reward`, and keeps `means` equal to each arm's expected reward in the coming
    round, given the past. It may change them in `start` and in `advance`. It draws only from
    `rng`, and may read `t`, the rounds played, and `counts`, the pulls of each arm.

    Regret follows from the means m[t, j]:

        regret         = max_j Σ_t m[t, j] − Σ_t m[t, arm_t]
        dynamic regret = Σ_t max_j m[t, j] − Σ_t m[t, arm_t]

    `rank_by` names the measure that compares agents fairly on it: "regret", "dynamic_regret"
    where the best arm changes, or "reward" where pulls change the arms.

    The base class keeps `t`, `counts` and the regret. It raises if the means change anywhere else.
    """

    rank_by: str = "regret"
    # Three shortcuts, which hold only while the methods are the built-in model's own.
    # `advance` calls `settle` before it changes the means, so a pull costs O(1), not O(K).
    _settles_itself: bool = True
    # A round takes the same numbers from `rng` whichever arm is pulled. Otherwise `rng` is
    # reseeded for each reward and each move, so that all agents still get the same noise.
    _draws_alike: bool = False
    _pays_in_range: bool = False  # by construction, so no reward need be checked
    _watches_means: bool = False  # for a user's methods
    _compiled: ClassVar[bool] = False
    _episode_kind = "horizon"  # its environment's `episode`, which only RL code is told
    _knows_regret: bool = True
    _trusts_agents_range: bool = False  # it does not know its own
    _found_as: str | None = None  # its spec, if a search found it
    _context_shape: tuple[int, ...] | None = None  # a `ContextualBandit` sets these two
    _context_kind: str | None = None

    _bound_begin = LazyMethod(before_first_call, "_begin_episode", int, int)
    _bound_play = LazyMethod(before_first_call, "_play_round", int)
    _bound_regrets = LazyMethod(before_first_call, "_regrets")
    _vet_assignment = vet_assignment

    def __init__(
        self,
        means: Floats | list[float],
        *,
        reward_range: tuple[float, float] = (0.0, 1.0),
        horizon: int | None = None,
        shuffle: bool = False,
    ) -> None:
        self._set_reward_range(reward_range)
        self.means = checks.array("means", means)
        checks.array("means", means, *self.reward_range)
        self.n_arms = checks.integer("The number of arms", len(self.means), 1, checks.MAX_ARMS)
        self.horizon = DEFAULT_HORIZON if horizon is None else checks.rounds("horizon", horizon)
        self.shuffle = checks.flag("shuffle", shuffle)
        # What agents are told besides the range, and what plots call the arms.
        self.family: str | None = None
        self.noise_scale: float | None = None
        self.arm_names: tuple[str, ...] | None = None

        self.rng = stream(0, EPISODE)
        self._noise_seed = 0
        self._arm_of_action = np.arange(self.n_arms, dtype=np.uint32)  # the arm behind each action
        self.t = 0
        self.counts = np.zeros(self.n_arms, np.int64)
        self._reward_so_far = 0.0
        # The regret, as of the last `settle`.
        self._settled_t = 0
        self._settled_counts = np.zeros(self.n_arms, np.int64)
        self._dynamic_regret = 0.0
        self._arm_regret = np.zeros(self.n_arms)  # the dynamic regret of always pulling each arm
        self._optimal_pulls = 0
        self._watched_means = np.zeros(0)  # as `start` or `advance` left them

    def _set_reward_range(self, reward_range: tuple[float, float]) -> None:
        self.reward_range = checks.interval("reward_range", reward_range)
        self._least_reward, self._greatest_reward = checks.finite_range(*self.reward_range)

    # For authors.

    def start(self) -> None:
        """Prepare an episode. Every attribute has the value that `__init__` gave it."""

    def reward(self, arm: int) -> float:
        """Draw this round's reward."""
        raise NotImplementedError

    def advance(self, arm: int, reward: float) -> None:
        """Move on to the next round. `t` and `counts` already include this pull."""

    def settle(self) -> None:
        """Charge the rounds since the last call at the present means. A subclass need not."""
        self._settle_regret()

    # For the simulator and the Gymnasium adapters.

    def _facing(self, recipe: Any, settings: Any) -> "Bandit":
        """The bandit that this agent meets in a study. An adversary may aim at it."""
        return self

    def _settle_regret(self) -> None:
        best, self._dynamic_regret, self._optimal_pulls = self._pending_regret()
        for arm in range(self.n_arms):
            self._arm_regret[arm] += (self.t - self._settled_t) * (best - self.means[arm])
            self._settled_counts[arm] = self.counts[arm]
        self._settled_t = self.t

    def _pending_regret(self) -> tuple[float, float, int]:
        """The best mean; and the dynamic regret and optimal pulls, unsettled rounds included."""
        best, dynamic, optimal = -inf, self._dynamic_regret, self._optimal_pulls
        for mean in self.means:
            best = max(best, mean)
        for arm in range(self.n_arms):
            pulls = self.counts[arm] - self._settled_counts[arm]
            dynamic += pulls * (best - self.means[arm])
            optimal += pulls * (self.means[arm] == best)
        if dynamic != dynamic:
            raise ValueError("The bandit's means must stay finite numbers.")
        return best, dynamic, optimal

    def _regrets(self) -> tuple[float, float, int]:
        """The regret, the dynamic regret and the pulls of a round's best arm. Changes nothing."""
        if self._watches_means and self.t and not self._means_are_as_noted():
            raise InputError(_MEANS_MOVED)
        best, dynamic, optimal = self._pending_regret()
        least = inf
        for arm in range(self.n_arms):
            unsettled = (self.t - self._settled_t) * (best - self.means[arm])
            least = min(least, self._arm_regret[arm] + unsettled)
        return dynamic - least, dynamic, optimal

    def _means_may_change(self) -> bool:
        return type(self).advance is not Bandit.advance or self._context_shape is not None

    def _coming_means(self) -> Floats:
        """The coming round's means, for a bandit that does not keep `means` up to date."""
        return self.means

    def _begin_episode(self, seed: int, episode: int) -> None:
        """Begin an episode on an unused copy."""
        reseed(self.rng, seed, EPISODE, episode)
        self._noise_seed = randint(self.rng, 2**53)
        self.start()
        if self._watches_means:
            self._note_means()
        if self.shuffle:
            for place in range(1, self.n_arms):
                order, other = self._arm_of_action, randint(self.rng, place + 1)
                order[place], order[other] = order[other], order[place]

    def _play_round(self, action: int) -> float:
        """Play one round. The action is valid, and the horizon has not been reached."""
        arm = int(self._arm_of_action[action])
        if not self._draws_alike:
            reseed(self.rng, self._noise_seed, ROUND, self.t)
        t, count = self.t + 1, self.counts[arm] + 1
        reward = float(self.reward(arm))
        if not (self._pays_in_range or self._least_reward <= reward <= self._greatest_reward):
            raise ValueError("reward() must stay inside the bandit's reward_range, not", reward)
        self._count_pulls(arm, 1, reward)
        if self._watches_means:
            self._check_means(arm)
        if not self._settles_itself:
            self._settle_regret()
            if not self._draws_alike:
                reseed(self.rng, self._noise_seed, ADVANCE, self.t)
        self.advance(arm, reward)
        if self._watches_means:
            if self.t != t or self.counts[arm] != count:
                raise InputError("Bandit keeps t and counts itself. Give yours other names.")
            if not self._settles_itself:
                self._note_means()
        return reward

    def _note_means(self) -> None:
        if len(self.means) != self.n_arms:
            raise InputError("The bandit's means must keep one value for each arm.")
        for arm in range(self.n_arms):
            self._watched_means[arm] = self.means[arm]

    def _means_are_as_noted(self) -> bool:
        same = len(self.means) == self.n_arms
        for arm in range(self.n_arms if same else 0):
            same &= self.means[arm] == self._watched_means[arm]
        return same

    def _check_means(self, arm: int) -> None:
        """Where a pull costs O(1), look at its arm and at one other in turn."""
        means, seen, other = self.means, self._watched_means, self.t % self.n_arms
        if self._settles_itself:
            same = means[arm] == seen[arm] and means[other] == seen[other]
        else:
            same = self._means_are_as_noted()
        if not same:
            self._pending_regret()  # which reports a NaN
            raise InputError(_MEANS_MOVED)

    def _count_pulls(self, arm: int, pulls: int, total: float) -> None:
        self.t += pulls
        self.counts[arm] += pulls
        self._reward_so_far += total
