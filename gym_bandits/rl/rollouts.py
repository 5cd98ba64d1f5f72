"""SB3's PPO and A2C, with a quicker way to fill their rollout buffers. SB3 makes every update.

The policy is fixed during a rollout. Without contexts the observation is fixed too, so the arms are
independent draws from one distribution, and one pass through the network draws many. They are still
pulled one at a time, in order. A context may depend on the last pull, so each gets its own pass.
With gamma = 0 an advantage is the reward less the value, and no later state's value is needed.
"""

from typing import Any, Self

import numpy as np
import stable_baselines3 as sb3
import torch
from gymnasium.spaces import Discrete
from numpy.typing import NDArray
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.distributions import CategoricalDistribution
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv
from torch.distributions import Categorical

from gym_bandits.rl.budget import BudgetEnv
from gym_bandits.rl.policies import RowActorCritic
from gym_bandits.rl.rewards import UnitRewards

MAX_DRAWS = 64  # in one pass, which holds a probability for each draw and arm


class UncheckedCategorical(CategoricalDistribution):
    """Skips Torch's checks of its arguments. Sampling still raises on a NaN."""

    def proba_distribution(self, action_logits: torch.Tensor) -> Self:
        self.distribution = Categorical(logits=action_logits, validate_args=False)
        return self


def _shows_the_bandit(env: Any) -> bool:
    """Any other wrapper may put the history into the observation."""
    while type(env) in (Monitor, UnitRewards):
        env = env.env
    return type(env) is BudgetEnv


class BanditRollouts(OnPolicyAlgorithm):
    """Fills the buffer as SB3 would. Uses SB3's own loop wherever the two could differ."""

    action_space: Discrete[np.int64]
    _last_episode_starts: NDArray[np.bool_]
    _takes_shortcut = False

    def learn(self, total_timesteps: int, callback: Any = None, *args: Any, **more: Any) -> Self:
        # A callback may read the locals of SB3's loop, or change the policy at any step.
        self._takes_shortcut = callback is None and self._is_plain()
        if self._takes_shortcut:
            self.policy.action_dist = UncheckedCategorical(int(self.action_space.n))
        return super().learn(total_timesteps, callback, *args, **more)

    def _is_plain(self) -> bool:
        """Whether all parts are known. Another network may be random, or mix a batch's rows."""
        env, policy, buffer = self.env, self.policy, self.rollout_buffer
        return (
            type(env) is DummyVecEnv
            and env.num_envs == 1
            and _shows_the_bandit(env.envs[0])
            and type(policy) in (ActorCriticPolicy, RowActorCritic)
            and policy.features_extractor_class is FlattenExtractor
            and policy.activation_fn in (torch.nn.Tanh, torch.nn.ReLU)
            and type(buffer) is RolloutBuffer
            and self.gamma == buffer.gamma == 0
        )

    def collect_rollouts(
        self, env: Any, callback: Any, rollout_buffer: RolloutBuffer, n_rollout_steps: int
    ) -> bool:
        if not self._takes_shortcut:
            return super().collect_rollouts(env, callback, rollout_buffer, n_rollout_steps)
        buffer, bandit = rollout_buffer, env.envs[0]
        at_once = 1 if bandit.unwrapped.context_shape else MAX_DRAWS
        buffer.reset()
        while left := n_rollout_steps - buffer.pos:
            for arm in self._draw(min(at_once, left)):
                self._pull(bandit, arm)
        buffer.full = True
        buffer.advantages = buffer.rewards - buffer.values
        buffer.returns = buffer.advantages + buffer.values  # rounded as SB3 rounds it
        return True

    def _draw(self, count: int) -> list[int]:
        """Draw the next arms, and store them with their values and log probabilities."""
        buffer = self.rollout_buffer
        rows = slice(buffer.pos, buffer.pos + count)
        buffer.observations[rows] = self._last_obs
        with torch.inference_mode():
            arms, values, log_probs = self.policy(torch.from_numpy(buffer.observations[rows, 0]))
        buffer.actions[rows, 0, 0] = arms.numpy()
        buffer.values[rows] = values.numpy()
        buffer.log_probs[rows, 0] = log_probs.numpy()
        drawn: list[int] = arms.tolist()
        return drawn

    def _pull(self, bandit: Any, arm: int) -> None:
        """A step of `DummyVecEnv`, without its deep copies."""
        buffer = self.rollout_buffer
        obs, reward, terminated, truncated, info = bandit.step(arm)
        buffer.rewards[buffer.pos, 0] = reward
        buffer.episode_starts[buffer.pos, 0] = self._last_episode_starts[0]
        buffer.pos += 1
        self.num_timesteps += 1
        if done := terminated or truncated:
            self._update_info_buffer([info])
            obs = bandit.reset()[0]
        self._last_obs, self._last_episode_starts[0] = obs[np.newaxis], done


class PPO(BanditRollouts, sb3.PPO):
    pass


class A2C(BanditRollouts, sb3.A2C):
    pass
