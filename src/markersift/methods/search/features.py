"""The table as the search sees it: one byte a value, and terms built from it on demand."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from markersift.matrices import varying_columns
from markersift.methods.search.byte_products import factor_bytes
from markersift.methods.search.terms import (
    CURVES,
    FIRST_CURVE,
    FORM_COUNT,
    LEVELS_A_DEVIATION,
    LINE,
    NO_FACTOR,
    ZERO_LEVEL,
)
from markersift.network.standard_scores import NEGLIGIBLE, robust_scores, standardised

BLOCK_VALUES = 1 << 19
"""Saves memory: about this many values of the table, 2 MB, are floats at a time."""

# Saves time: so many floats fit in the cache of one core.
_CACHED_VALUES = 1 << 17
# Saves time: however tall the table, a block has this many features.
_NARROWEST_BLOCK = 8
# Saves memory: the table stays off a GPU whose free memory is less than this many times its size.
_GPU_HEADROOM = 3
_HIGHEST_LEVEL = ZERO_LEVEL - 1
# A distance with less variance than this, relative to its line's, is only rounding, and is set to zero.
_LEAST_DISTANCE_VARIANCE = 1e-3
_FORM_COEFFICIENTS = 5


def slices(count: int, step: int) -> Iterator[slice]:
    """Cover range(count) in slices of `step`."""
    for start in range(0, count, step):
        yield slice(start, min(start + step, count))


def _storage_device(values: int, device: torch.device) -> torch.device:
    """A table that would crowd the GPU stays in main memory, and goes over a block at a time."""
    if device.type != "cuda":
        return device
    index = torch.cuda.current_device() if device.index is None else device.index
    free_bytes, _ = torch.cuda.mem_get_info(index)
    return device if values < free_bytes / _GPU_HEADROOM else torch.device("cpu")


def _forms(levels: Tensor) -> tuple[Tensor, Tensor]:
    """The coefficients of the forms of levels (features, samples), which are overwritten, and the lines' mean sizes.

    The first has the shape (5, features, 1): the slope and the intercept that standardise the line, then the distance's
    weights on |level| and on level, and its intercept. The line is regressed out of it, so two values leave none.
    """
    distances = levels.abs()
    mean = levels.mean(1, keepdim=True)
    mean_distance = distances.mean(1, keepdim=True)
    levels -= mean
    distances -= mean_distance

    variance = levels.square().mean(1, keepdim=True)
    line_scale = torch.where(variance > 0, variance.rsqrt(), 0)
    line = [line_scale, -line_scale * mean]

    covariance = (levels * distances).mean(1, keepdim=True)
    slope = covariance / variance.clamp(min=NEGLIGIBLE)
    residual_variance = distances.square_().mean(1, keepdim=True) - slope * covariance
    scale = torch.where(residual_variance > _LEAST_DISTANCE_VARIANCE * variance, residual_variance.rsqrt(), 0)
    distance = [scale, -scale * slope, scale * (slope * mean - mean_distance)]
    return torch.stack(line + distance), levels.abs_().mean(1) * line_scale[:, 0]


class Features:
    """Every feature's standard scores, in steps of 1/32 and clipped at ±4: a quarter of the memory of float32.

    Attributes
    ----------
    levels : Tensor of shape (features, samples), int8
    varies : ndarray of shape (features,)
    varying : Tensor of shape (varying features,)
        The positions of the features that are not constant. Only those are scanned.
    mean_sizes : Tensor of shape (features,)
        Each line's mean absolute value: 0.8 for a normal feature, and up to 1 for one that is on or off.
    gaps : Tensor of shape (features, samples), bool, or None
        Which values were missing, and so lie at the centre.
    """

    def __init__(self, X: NDArray, device: torch.device, adjust: Callable[[NDArray], NDArray] | None = None) -> None:
        """`adjust` may take the design's effects out of standard scores of shape (samples, features)."""
        self.samples, self.count = X.shape
        self.device = device
        self.varies = varying_columns(X)
        self.varying = torch.as_tensor(np.flatnonzero(self.varies), device=device)
        self.levels = torch.empty((self.count, self.samples), dtype=torch.int8, device=_storage_device(X.size, device))
        self._coefficients = torch.empty((_FORM_COEFFICIENTS, self.count, 1), device=device)
        self.mean_sizes = torch.empty(self.count, device=device)
        self._signals = torch.empty((0, self.samples), device=device)
        self.gaps = torch.from_numpy(np.isnan(X)).T if np.isnan(X.max()) else None
        for block in self.blocks():
            scores = robust_scores(X[:, block])
            if adjust is not None:
                scores = standardised(torch.from_numpy(adjust(scores.numpy().T)).T.float())
            levels = scores.mul_(LEVELS_A_DEVIATION).round_()
            levels = levels.clamp_(-_HIGHEST_LEVEL, _HIGHEST_LEVEL).to(torch.int8)
            levels[torch.as_tensor(~self.varies[block])] = 0
            self.levels[block] = levels
            self._coefficients[:, block], self.mean_sizes[block] = _forms(self.levels_of(block).float())

    @property
    def n_signals(self) -> int:
        """How many of a network's signals have been added."""
        return len(self._signals)

    def blocks(self) -> Iterator[slice]:
        """Runs of features small enough to work on as floats."""
        return slices(self.count, max(_NARROWEST_BLOCK, BLOCK_VALUES // self.samples))

    def parts(self, count: int, outputs: int = 1) -> Iterator[slice]:
        """Runs of `count` terms whose floats, for each output, stay in the processor's cache."""
        # With one row, threads would share its sums, and their number would bear on the rounding.
        return slices(count, max(2, _CACHED_VALUES // (self.samples * outputs)))

    def of_rows(self, rows: Tensor) -> "Features":
        """The same factors on some of the samples."""
        subset = copy(self)
        subset.samples = len(rows)
        subset.levels = self.levels.gather(1, rows.to(self.levels.device).expand(self.count, -1))
        subset._signals = self._signals[:, rows]
        return subset

    def levels_of(self, features: slice | Tensor) -> Tensor:
        """Levels of shape (features, samples), on the working device."""
        if isinstance(features, slice):
            return self.levels[features].to(self.device)
        return self.levels.index_select(0, features.to(self.levels.device)).to(self.device)

    def form(self, form: int, features: slice | Tensor) -> Tensor:
        """Standardised lines or distances, of shape (features, samples)."""
        levels = self.levels_of(features).float()
        slope, intercept, on_absolute, on_level, distance_intercept = self._coefficients[:, features]
        if form == LINE:
            return levels.mul_(slope).add_(intercept)
        return levels.abs().mul_(on_absolute).addcmul_(levels, on_level).add_(distance_intercept)

    def of_lines(self, level_products: Tensor, sums: Tensor) -> Tensor:
        """Turn the levels' products (features, rows) with some rows, which have these `sums`, into the lines'."""
        slope, intercept = self._coefficients[:2]
        return level_products * slope + intercept * sums

    def form_bytes(self, form: int, features: Tensor) -> Tensor:
        """Lines or distances as `byte_products` takes them, of shape (features, samples)."""
        values = torch.empty((len(features), self.samples), dtype=torch.int8, device=self.device)
        for part in self.parts(len(features)):
            factor_bytes(self.form(form, features[part]), out=values[part])
        return values

    def factor_numbers(self, form: int | Tensor, features: Tensor) -> Tensor:
        """The numbers of some features' factors in a form."""
        return form * self.count + features

    def add_signals(self, signals: Tensor) -> Tensor:
        """Keep signals of shape (signals, samples) as factors, and give their numbers."""
        first = FORM_COUNT * self.count + self.n_signals
        self._signals = torch.cat([self._signals, standardised(signals)])
        return torch.arange(first, first + len(signals), device=self.device)

    def factors(self, numbers: Tensor) -> Tensor:
        """Standardised factors, of shape (factors, samples). `NO_FACTOR` gives ones."""
        forms = (numbers // self.count).clamp(max=FORM_COUNT)  # All signals count as one form, after the last.
        features = numbers % self.count
        if (forms == LINE).all():
            return self.form(LINE, features)
        values = torch.empty((len(numbers), self.samples), device=self.device)
        for form in forms.unique().tolist():
            rows = (forms == form).nonzero()[:, 0]
            if form == NO_FACTOR:  # It is −1, which the division leaves as it is.
                values.index_fill_(0, rows, 1)
            elif form < FIRST_CURVE:
                values.index_copy_(0, rows, self.form(form, features[rows]))
            elif form < FORM_COUNT:
                curve = CURVES[form - FIRST_CURVE].to(self.device)
                levels = self.levels_of(features[rows]).long()
                values.index_copy_(0, rows, standardised(curve[levels + ZERO_LEVEL]))
            else:
                values.index_copy_(0, rows, self._signals[numbers[rows] - FORM_COUNT * self.count])
        return values

    def factors_of(self, terms: Tensor) -> list[Tensor]:
        """The terms' first factors, their second and so on, each of shape (terms, samples), while any term has one."""
        return [self.factors(numbers) for numbers in terms.T if (numbers != NO_FACTOR).any()]

    def observed(self, terms: Tensor) -> list[Tensor] | None:
        """As `factors_of`, whether each factor was measured in each sample. None if the table has no gaps."""
        if self.gaps is None:
            return None
        masks = []
        for numbers in terms.T[(terms != NO_FACTOR).any(0)]:
            gaps = self.gaps[(numbers % self.count).cpu()].to(self.device)
            masks.append(~(gaps & self.is_feature(numbers)[:, None]))
        return masks

    def products(self, terms: Tensor) -> Tensor:
        """Each term's values, of shape (terms, samples)."""
        product, *others = self.factors_of(terms)
        for factor in others:
            product *= factor
        return product

    def is_feature(self, numbers: Tensor | NDArray | int) -> Any:
        """Mark the factors, or the one, that are forms of a feature, and neither a signal nor `NO_FACTOR`."""
        return (numbers >= 0) & (numbers < FORM_COUNT * self.count)

    def members(self, term: list[int]) -> list[int]:
        """The features in a term. A network's signal is not one."""
        return [number % self.count for number in term if self.is_feature(number)]

    def is_line(self, term: list[int]) -> bool:
        """Whether a term is one feature's line."""
        return term[0] < self.count and term[1] == NO_FACTOR
