"""Checking a newly built bandit, before it is played."""

from gym_bandits.core.bandit import Bandit
from gym_bandits.core.checks import InputError


def playable(name: str, bandit: object) -> Bandit:
    if not isinstance(bandit, Bandit):
        raise InputError(f"{name} must be a subclass of gym_bandits.Bandit.")
    if not hasattr(bandit, "_arm_of_action"):
        raise InputError(f"{name}.__init__ must call super().__init__(means, **options).")
    if type(bandit).reward is Bandit.reward:
        raise InputError(f"{name} needs a method reward(arm) that draws the round's reward.")
    if bandit.t:
        raise InputError(f"This {name} has already been played. Give a new one, or its class.")
    return bandit
