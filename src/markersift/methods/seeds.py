"""Seeds for PyTorch, drawn from a fit's own random stream."""

import numpy as np

SEED_LIMIT = 2**31
"""Seeds stay below this, so that they fit a 32-bit integer on every platform."""


def draw_seed(random: np.random.Generator) -> int:
    """One seed."""
    return int(random.integers(SEED_LIMIT))


def draw_seeds(random: np.random.Generator, count: int) -> list[int]:
    """Several seeds."""
    return random.integers(SEED_LIMIT, size=count).tolist()
