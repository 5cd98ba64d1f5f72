"""The bandit contract: a reward model or an adversary, and the one definition of regret."""

from math import inf
from typing import ClassVar

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.checks import Floats
from gym_bandits.core.compiling import Bound
from gym_bandits.core.primitives import reseed
from gym_bandits.core.seeding import EPISODE, ROUND, below, stream

DEFAULT_HORIZON = 1000


class Bandit:
    """Base class of every reward model and adversary.

    A subclass writes `reward`, and keeps `means` equal to each arm's expected reward in the coming
    round, given the past. It may change them in `start` and in `advance`. It draws only from
    `rng`, and may read `t`, the rounds played, and `counts`, the pulls of each arm.

    Regret follows from the means m[t, j]:

        regret         = max_j Σ_t m[t, j] − Σ_t m[t, arm_t]
        dynamic regret = Σ_t max_j m[t, j] − Σ_t m[t, arm_t]

    Two promises make a pull cheaper. A subclass that writes its own `reward` or `advance` does not
    inherit them.

    - `settles_itself`: `advance` calls `settle` before it changes the means. A pull then costs
      O(1) in the number of arms, not O(K).
    - `draws_alike`: a round takes the same numbers from `rng` whichever arms were pulled.
      Otherwise `rng` is reseeded for each round, so that agents still meet the same luck.
    """

    _settles_itself: ClassVar[bool] = True
    _draws_alike: ClassVar[bool] = False
    _compiled: ClassVar[bool] = False
    _episode_kind = "horizon"  # its environment's `episode`, which only RL code is told

    _bound_begin = Bound("_begin_episode", int, int)
    _bound_play = Bound("_play_round", int)
    _bound_regrets = Bound("_regrets")

    def __init_subclass__(cls) -> None:
        own = vars(cls)
        if "advance" in own and "_settles_itself" not in own:
            cls._settles_itself = False
        if ("reward" in own or "advance" in own) and "_draws_alike" not in own:
            cls._draws_alike = False

    def __init__(
        self,
        means: Floats | list[float],
        *,
        reward_range: tuple[float, float] = (0.0, 1.0),
        horizon: int | None = None,
        shuffle: bool = False,
    ) -> None:
        self.reward_range = checks.interval("reward_range", reward_range)
        self._least_reward = max(self.reward_range[0], -1e150)
        self._greatest_reward = min(self.reward_range[1], 1e150)
        self.means = checks.array("means", means)
        checks.array("means", means, *self.reward_range)
        self.n_arms = checks.integer("The number of arms", len(self.means), 1, checks.MAX_ARMS)
        horizon = DEFAULT_HORIZON if horizon is None else horizon
        self.horizon = checks.integer("horizon", horizon, 1, checks.MAX_HORIZON)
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
        # The ledger, as of the last `settle`.
        self._settled_t = 0
        self._settled_counts = np.zeros(self.n_arms, np.int64)
        self._dynamic_regret = 0.0  # the dynamic regret
        self._arm_regret = np.zeros(self.n_arms)  # the dynamic regret of always pulling each arm
        self._optimal_pulls = 0

    # For authors.

    def start(self) -> None:
        """Prepare an episode. Every attribute has the value that `__init__` gave it."""

    def reward(self, arm: int) -> float:
        """Draw this round's reward."""
        raise NotImplementedError

    def advance(self, arm: int, reward: float) -> None:
        """Move on to the next round. `t` and `counts` already include this pull."""

    def settle(self) -> None:
        """Charge the rounds since the last call at the present means."""
        best, self._dynamic_regret, self._optimal_pulls = self._pending_regret()
        for arm in range(self.n_arms):
            self._arm_regret[arm] += (self.t - self._settled_t) * (best - self.means[arm])
            self._settled_counts[arm] = self.counts[arm]
        self._settled_t = self.t

    def _pending_regret(self) -> tuple[float, float, int]:
        """The best mean; and the dynamic regret and optimal pulls, unsettled rounds included."""
        best, lost, optimal = -inf, self._dynamic_regret, self._optimal_pulls
        for mean in self.means:
            best = max(best, mean)
        for arm in range(self.n_arms):
            pulls = self.counts[arm] - self._settled_counts[arm]
            lost += pulls * (best - self.means[arm])
            optimal += pulls * (self.means[arm] == best)
        if lost != lost:
            raise ValueError("The bandit's means must stay finite numbers.")
        return best, lost, optimal

    def _regrets(self) -> tuple[float, float, int]:
        """The regret, the dynamic regret and the pulls of a round's best arm. Changes nothing."""
        best, lost, optimal = self._pending_regret()
        least = inf
        for arm in range(self.n_arms):
            unsettled = (self.t - self._settled_t) * (best - self.means[arm])
            least = min(least, self._arm_regret[arm] + unsettled)
        return lost - least, lost, optimal

    def _coming_means(self) -> Floats:
        """The coming round's means, for a bandit that does not keep `means` up to date."""
        return self.means

    # For the simulator and the Gymnasium adapters.

    def _begin_episode(self, seed: int, episode: int) -> None:
        """Begin an episode on an unused copy."""
        reseed(self.rng, seed, EPISODE, episode)
        self._noise_seed = below(self.rng, 2**53)
        self.start()
        if self.shuffle:
            for place in range(1, self.n_arms):
                other = below(self.rng, place + 1)
                self._arm_of_action[place], self._arm_of_action[other] = (
                    self._arm_of_action[other],
                    self._arm_of_action[place],
                )

    def _play_round(self, action: int) -> float:
        """Play one round. The action is valid, and the horizon has not been reached."""
        arm = int(self._arm_of_action[action])
        if not self._draws_alike:
            reseed(self.rng, self._noise_seed, ROUND, self.t)
        reward = float(self.reward(arm))
        if not self._least_reward <= reward <= self._greatest_reward:
            raise ValueError("reward() must stay inside the bandit's reward_range, not", reward)
        self._count_pulls(arm, 1, reward)
        if not self._settles_itself:
            self.settle()
        self.advance(arm, reward)
        return reward

    def _count_pulls(self, arm: int, pulls: int, total: float) -> None:
        self.t += pulls
        self.counts[arm] += pulls
        self._reward_so_far += total
