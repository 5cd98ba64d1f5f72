"""The errors that bad input raises."""


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy; the command line prints only that."""


class UnsuitableError(InputError):
    """An agent and an environment that make no sense together."""


class NoProbabilityError(InputError, AttributeError):
    """An agent has no formula for its probabilities. `hasattr` then denies that it has them."""
