"""The errors that bad input raises, and the log that takes warnings."""

import functools
import logging

LOG = logging.getLogger("gym_bandits")
warn_once = functools.cache(LOG.warning)


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy; the command line prints only that."""


class UnsuitableError(InputError):
    """An agent and an environment that make no sense together."""


class NoProbabilityError(InputError, AttributeError):
    """An agent has no formula for its probabilities. `hasattr` then returns False."""
