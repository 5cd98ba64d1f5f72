"""What Torch does only once in a process, done before any learner is timed."""

import functools
import sys

from gym_bandits.rl.randomness import PrivateRandomness


@functools.cache
def warm_up_torch() -> None:
    """One gradient step, if Torch is installed. An optimiser's first imports much more of it."""
    with PrivateRandomness(0):
        if torch := sys.modules.get("torch"):
            with torch.enable_grad():
                layer = torch.nn.Linear(1, 2)
                optimiser = torch.optim.Adam(layer.parameters())
                arms = torch.distributions.Categorical(logits=layer(torch.ones(2, 1)))
                arms.log_prob(arms.sample()).mean().backward()
                optimiser.step()
