"""PPO, A2C and DQN with settings that suit a bandit, from scripts/tune_presets.py."""

from typing import Any, ClassVar

import gymnasium as gym

from gym_bandits.core import checks
from gym_bandits.core.contexts.kinds import Shape
from gym_bandits.rl.rewards import UnitRewards
from gym_bandits.rl.sb3 import SB3Learner, require_sb3

# A pull has no future to discount, and a constant observation needs no hidden layer.
ONE_STEP = {"gamma": 0.0, "policy_kwargs": {"net_arch": []}}
HIDDEN_UNITS = 64  # with contexts


class Preset(SB3Learner):
    """`arguments` replace the preset's settings. With `stock=True`, they replace SB3's."""

    algorithm: ClassVar[str]
    settings: ClassVar[dict[str, Any]]
    with_contexts: ClassVar[dict[str, Any]]  # what changes
    row_policy: ClassVar[str] = "RowActorCritic"

    def __init__(self, n_arms: int, *, horizon: int, stock: bool = False, **arguments: Any) -> None:
        require_sb3(self.algorithm.lower())
        import stable_baselines3

        from gym_bandits.rl import rollouts

        self.stock = checks.flag("stock", stock)
        algorithm = getattr(stable_baselines3, self.algorithm)
        if not self.stock:
            algorithm = getattr(rollouts, self.algorithm, algorithm)
        super().__init__(algorithm, n_arms=n_arms, horizon=horizon, **arguments)

    @classmethod
    def settings_for(cls, context_shape: Shape | None, horizon: int) -> dict[str, Any]:
        if context_shape is None:
            return cls.settings
        from torch.nn import ReLU

        from gym_bandits.rl import policies

        settings: dict[str, Any] = cls.settings | cls.with_contexts
        settings["policy_kwargs"] = {"net_arch": [HIDDEN_UNITS], "activation_fn": ReLU}
        if "buffer_size" in settings:  # SB3 sets aside room for every context at the start
            settings["buffer_size"] = min(settings["buffer_size"], horizon)
        if len(context_shape) == 2:
            settings["policy"] = getattr(policies, cls.row_policy)
        return settings

    def build_model(
        self, algorithm: Any, env: gym.Env[Any, Any], seed: int, arguments: dict[str, Any]
    ) -> Any:
        if self.stock:
            return super().build_model(algorithm, env, seed, arguments)
        scaled = UnitRewards(env)
        settings = self.settings_for(self.context_shape, self.horizon) | arguments
        model = super().build_model(algorithm, scaled, seed, settings)
        buffer = getattr(model, "replay_buffer", None) or model.rollout_buffer
        scaled.stored = lambda: buffer.rewards
        return model


class PPO(Preset):
    """Stable-Baselines3's PPO, tuned for bandits; stock=True gives its own settings."""

    algorithm = "PPO"
    settings: ClassVar = ONE_STEP | {
        "learning_rate": 0.4,
        "n_steps": 64,
        "batch_size": 64,
        "n_epochs": 4,
    }
    with_contexts: ClassVar = {"learning_rate": 0.03}


class A2C(Preset):
    """Stable-Baselines3's A2C, tuned for bandits; stock=True gives its own settings."""

    algorithm = "A2C"
    settings: ClassVar = ONE_STEP | {"learning_rate": 0.02, "n_steps": 8}
    with_contexts: ClassVar = {"learning_rate": 0.006}


class DQN(Preset):
    """Stable-Baselines3's DQN, tuned for bandits; stock=True gives its own settings."""

    algorithm = "DQN"
    settings: ClassVar = ONE_STEP | {
        "learning_rate": 0.01,
        "batch_size": 64,
        "exploration_fraction": 0.05,
        "exploration_final_eps": 0.01,
    }
    with_contexts: ClassVar = {"exploration_fraction": 0.02, "buffer_size": 100_000}
    row_policy = "RowDQN"
