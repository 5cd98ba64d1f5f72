"""Random streams, each named by a seed and a role, so that no two purposes share one."""

import random
import secrets

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.checks import Ints
from gym_bandits.jit.primitives import reseed

# OWN_GENERATOR is the last role, since a bandit takes one for each generator that it holds.
CONTEXT, AGENT, EPISODE, INSTANCE, ROUND, BENCHMARK, BASE_AGENT, ADVANCE, OWN_GENERATOR = range(9)
SEED_LIMIT = 2**63
GENERATOR_TYPES = (np.random.Generator, np.random.RandomState, random.Random)


def stream(seed: int, role: int) -> np.random.Generator:
    rng = np.random.Generator(np.random.SFC64(0))
    reseed(rng, seed, role, 0)
    return rng


def clean_seed(seed: int | None, name: str = "seed") -> int:
    """Any non-negative integer, as one that fits 63 bits. None asks for fresh entropy."""
    if seed is None:
        return secrets.randbelow(SEED_LIMIT)
    seed = checks.integer(name, seed)
    if seed < SEED_LIMIT:
        return seed
    return int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]) % SEED_LIMIT


def run_seeds(seed: int, runs: range) -> Ints:
    """A row for each of these runs of a benchmark: the environment's seed, and the agent's.

    An agent's seed fits 32 bits, as `np.random.seed` demands. It is a keyed permutation of the
    run's number, so no two runs share one.
    """
    first, *keys = stream(clean_seed(seed), BENCHMARK).integers(2**62, size=4)
    numbers = np.arange(runs.start, runs.stop, dtype=np.int64)
    mixed = numbers.astype(np.uint32)
    for key in keys:
        mixed = (mixed ^ np.uint32(key % 2**32)) * np.uint32(0x9E3779B1)
        mixed ^= mixed >> 16
    return np.column_stack([first + numbers, mixed])


def randint(rng: np.random.Generator, n: int) -> int:
    """Uniform on 0, …, n − 1, from a single draw."""
    return int(rng.random() * n)


def other_seed(seed: int) -> int:
    """The seed of runs that choose something.

    It is a hash, so no seed that a person picks replays them. JSON holds it exactly.
    """
    return int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]) % 2**53
