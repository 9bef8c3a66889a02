"""Matrix products of bytes, which many processors compute several times faster than those of floats.

Whole numbers multiply exactly. So a scan gives the same result on every machine, whichever way it multiplies.
"""

from functools import cache, partial
from timeit import timeit
from typing import NamedTuple

import torch
from torch import Tensor

from markersift.network.runtime import computing

STEPS_A_DEVIATION = 24
"""A standardised factor is rounded to so many steps. A byte then reaches 5.3, about as far as a distance does."""

PRODUCT_SHIFT = 7
"""The product of two bytes is a byte again once it has lost so many bits."""

_LARGEST_BYTE = 127
_LARGEST_SUM = 2**31 - 1
# So many products of two bytes sum to less than 2²⁴, up to which float32 has every whole number.
_SAMPLES_AN_EXACT_SUM = 1024
# The two ways are tried on matrices with so many rows and columns, at which one is usually five times the faster.
# Smaller ones would mostly time the call. They take turns, so that a busy moment cannot fall on one alone.
_TRIAL_SIZE = 256
_TRIALS = 7


class Weights(NamedTuple):
    """`steps` of shape (rows, outputs, samples), int8, and what a step of each is worth, of shape (rows, outputs)."""

    steps: Tensor
    scales: Tensor


def factor_bytes(standardised: Tensor, out: Tensor) -> None:
    """Round standardised rows, which are overwritten, into the bytes `out`."""
    out.copy_(standardised.mul_(STEPS_A_DEVIATION).round_().clamp_(-_LARGEST_BYTE, _LARGEST_BYTE))


def weight_bytes(weights: Tensor, out: Tensor) -> Tensor:
    """Round weights (..., samples), which are overwritten, into the bytes `out`. Each row uses the whole range.

    Returns what turns a row's products with factors' bytes into those of the numbers themselves.
    """
    # Past 700,000 samples the steps are coarser, so that no sum can overflow.
    most_steps = min(_LARGEST_BYTE, _LARGEST_SUM // (STEPS_A_DEVIATION * weights.shape[-1]))
    largest = torch.maximum(weights.amax(-1), -weights.amin(-1))
    steps_a_unit = torch.where(largest > 0, most_steps / largest, 0)
    out.copy_(weights.mul_(steps_a_unit[..., None]).round_())
    return largest / (most_steps * STEPS_A_DEVIATION)


def multiply_steps(first: Tensor, second: Tensor, out: Tensor) -> None:
    """Multiply bytes that are held as int16, value by value, and round the products down into the bytes `out`.

    That is much quicker than floats are. Factors are centred, so the rounding moves no sum in one direction.
    """
    out.copy_((first * second).bitwise_right_shift_(PRODUCT_SHIFT))


def _as_integers(left: Tensor, right: Tensor) -> Tensor:
    return torch._int_mm(left, right.T)


def _as_floats(left: Tensor, right: Tensor) -> Tensor:
    parts = zip(left.split(_SAMPLES_AN_EXACT_SUM, 1), right.split(_SAMPLES_AN_EXACT_SUM, 1), strict=True)
    sums = ((of_left.float() @ of_right.float().T).int() for of_left, of_right in parts)
    total = next(sums)
    for part in sums:
        total += part
    return total


@cache
def _integers_are_better() -> bool:
    """Whether this processor multiplies bytes faster than floats, and without saturating. PyTorch does not say."""
    trial = torch.full((_TRIAL_SIZE, _TRIAL_SIZE), _LARGEST_BYTE, dtype=torch.int8)
    if not torch.equal(_as_integers(trial, trial), _as_floats(trial, trial)):
        return False
    ways = [partial(multiply, trial, trial) for multiply in (_as_integers, _as_floats)]
    with computing(1):  # Two threads that happen to share a core would time their waits for each other.
        seconds = [[timeit(way, number=1) for way in ways] for _ in range(_TRIALS)]
    as_integers, as_floats = map(min, zip(*seconds, strict=True))
    return as_integers < as_floats


def byte_products(left: Tensor, right: Tensor) -> Tensor:
    """The product of each row of `left` with each of `right`, both int8 with the samples last, as int32."""
    multiply = _as_integers if left.device.type == "cpu" and _integers_are_better() else _as_floats
    return multiply(left.flatten(0, -2), right).view(*left.shape[:-1], len(right))
