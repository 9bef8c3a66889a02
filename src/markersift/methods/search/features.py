"""The table as the search sees it: one byte a value, and terms built from it on demand.

A *factor* is one form of one feature, numbered form × features + feature, or a network's hidden signal, numbered
after those. A *term* is a product of factors, held as a row of `MOST_FACTORS` numbers padded with `NO_FACTOR`.
"""

from collections.abc import Iterator
from copy import copy

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.stats import rankdata
from torch import Tensor

NO_FACTOR = -1
MOST_FACTORS = 4
LINE, SIZE, FIRST_CURVE = 0, 1, 2
LEVELS_A_DEVIATION = 32
BLOCK_VALUES = 1 << 19


def _curves() -> Tensor:
    """Bends, waves and steps at every level, of shape (curves, 256). Most shapes resemble one of them."""
    x = (torch.arange(256) - 128) / LEVELS_A_DEVIATION
    waves = [wave(frequency * x) for frequency in (1.6, 2.6, 3.6, 4.8, 6.0) for wave in (torch.sin, torch.cos)]
    return torch.stack([x.abs(), x * x, *waves, *((x > edge).float() for edge in (-1.3, -0.6, 0.6, 1.3))])


CURVES = _curves()
FORMS = FIRST_CURVE + len(CURVES)


def runs(count: int, step: int) -> Iterator[slice]:
    """Cover range(count) in slices of `step`."""
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def standardised(rows: Tensor) -> Tensor:
    """Give each row a mean of zero and a variance of one, or zeros if it is constant."""
    rows = rows - rows.mean(-1, keepdim=True)
    variance = rows.square().mean(-1, keepdim=True)
    return rows.mul_(torch.where(variance > 1e-10, variance.rsqrt(), 0))


def scores(columns: NDArray) -> Tensor:
    """Standard scores of shape (features, samples) for columns (samples, features), with missing values at zero.

    A skewed or heavy-tailed column gets the normal scores of its ranks, or a few samples would own every product.
    """
    raw = torch.from_numpy(np.array(columns)).T.contiguous()
    values, counts = raw - raw.mean(1, keepdim=True), raw.new_full((len(raw), 1), raw.shape[1])
    if values[:, 0].isnan().any():
        counts = (~raw.isnan()).sum(1, keepdim=True).clamp(min=1)
        values = (raw - raw.nanmean(1, keepdim=True)).nan_to_num_(0.0)
    # Dividing by the largest value first keeps the squares of huge or tiny units within float32.
    values = values.div_(values.amax(1, keepdim=True).clamp(min=torch.finfo(values.dtype).tiny)).float()
    squares = values.square()
    variance = (squares.sum(1, keepdim=True) / counts).clamp(min=1e-20).float()
    skew = (squares * values).sum(1, keepdim=True) / (counts * variance**1.5)
    kurtosis = squares.square_().sum(1, keepdim=True) / (counts * variance**2)
    values *= variance.rsqrt()
    awkward = ((skew.abs() > 2) | (kurtosis > 15))[:, 0]
    if awkward.any():
        absent = raw[awkward].isnan()
        ranks = torch.from_numpy(rankdata(raw[awkward].masked_fill_(absent, torch.inf).numpy(), axis=1))
        values[awkward] = torch.special.ndtri((ranks - 0.5) / counts[awkward]).float().masked_fill_(absent, 0)
    return values


class Features:
    """Every feature's standard scores, in steps of 1/32 and clipped at ±4: a quarter of the memory of float32.

    Attributes
    ----------
    levels : Tensor of shape (features, samples), int8
    varies : ndarray of shape (features,)
    """

    def __init__(self, X: NDArray, device: torch.device) -> None:
        self.samples, self.count = X.shape
        self.device = device
        self.varies = np.fmax.reduce(X) > np.fmin.reduce(X)
        # A table that would crowd the GPU stays in main memory, and goes over a block at a time.
        fits = device.type != "cuda" or X.size < torch.cuda.mem_get_info(device)[0] / 3
        self.levels = torch.empty((self.count, self.samples), dtype=torch.int8, device=device if fits else "cpu")
        # Rows: the line's slope and intercept, then the size's weights on |level| and on level, and its intercept.
        self._affine = torch.empty((5, self.count, 1), device=device)
        self._signals = torch.empty((0, self.samples), device=device)
        for block in self.blocks():
            levels = scores(X[:, block]).mul_(LEVELS_A_DEVIATION).round_().clamp_(-127, 127).to(torch.int8)
            self.levels[block] = levels * torch.as_tensor(self.varies[block, None])
            self._affine[:, block] = self._fit_forms(self.levels_of(block).float())

    @staticmethod
    def _fit_forms(levels: Tensor) -> Tensor:
        """Standardise the line, and the size once the line is taken out of it. A two-valued feature has no size."""
        sizes = levels.abs()
        mean, mean_size = levels.mean(1, keepdim=True), sizes.mean(1, keepdim=True)
        levels, sizes = levels - mean, sizes - mean_size
        variance, covariance = levels.square().mean(1, keepdim=True), (levels * sizes).mean(1, keepdim=True)
        slope, overlap = torch.where(variance > 0, variance.rsqrt(), 0), covariance / variance.clamp(min=1e-10)
        left = sizes.square_().mean(1, keepdim=True) - overlap * covariance
        scale = torch.where(left > 1e-3 * variance, left.rsqrt(), 0)
        return torch.stack([slope, -slope * mean, scale, -scale * overlap, scale * (overlap * mean - mean_size)])

    def blocks(self) -> Iterator[slice]:
        """Runs of features small enough to work on as floats."""
        return runs(self.count, max(8, BLOCK_VALUES // self.samples))

    def of_rows(self, rows: Tensor) -> "Features":
        """The same factors on some of the samples."""
        part = copy(self)
        part.samples, part.levels, part._signals = (
            len(rows),
            self.levels[:, rows.to(self.levels.device)],
            self._signals[:, rows],
        )
        return part

    def levels_of(self, features: slice | Tensor, rows: slice = slice(None)) -> Tensor:
        """Levels of shape (features, rows), on the working device."""
        levels = self.levels[:, rows]
        levels = levels[features] if isinstance(features, slice) else levels.index_select(0, features.to(levels.device))
        return levels.to(self.device)

    def form(self, form: int, features: slice | Tensor, rows: slice = slice(None)) -> Tensor:
        """Standardised lines or sizes, of shape (features, rows)."""
        levels = self.levels_of(features, rows)
        values, (slope, intercept, on_size, on_level, offset) = levels.float(), self._affine[:, features]
        if form == LINE:
            return values.mul_(slope).add_(intercept)
        return values.abs().mul_(on_size).addcmul_(values, on_level).add_(offset)

    def add_signals(self, signals: Tensor) -> Tensor:
        """Keep signals of shape (signals, samples) as factors, and give their numbers."""
        first = FORMS * self.count + len(self._signals)
        self._signals = torch.cat([self._signals, standardised(signals)])
        return torch.arange(first, first + len(signals), device=self.device)

    def factors(self, numbers: Tensor) -> Tensor:
        """Standardised factors, of shape (factors, samples). `NO_FACTOR` gives ones."""
        forms, features = numbers // self.count, numbers % self.count
        if (forms == LINE).all():
            return self.form(LINE, features)
        values = torch.ones((len(numbers), self.samples), device=self.device)
        for form in forms[forms >= 0].clamp(max=FORMS).unique().tolist():
            own = forms.clamp(max=FORMS) == form
            if form < FIRST_CURVE:
                values[own] = self.form(form, features[own])
            elif form < FORMS:
                curve = CURVES[form - FIRST_CURVE].to(self.device)
                values[own] = standardised(curve[self.levels_of(features[own]).long() + 128])
            else:
                values[own] = self._signals[numbers[own] - FORMS * self.count]
        return values

    def parts(self, terms: Tensor) -> list[Tensor]:
        """The factors of terms (terms, `MOST_FACTORS`), place by place, without places that no term uses."""
        return [self.factors(numbers) for numbers in terms.T if (numbers != NO_FACTOR).any()]

    def products(self, terms: Tensor) -> Tensor:
        """Each term's values, of shape (terms, samples)."""
        product, *others = self.parts(terms)
        for factor in others:
            product *= factor
        return product

    def members(self, term: list[int]) -> list[int]:
        """The features in a term."""
        return [number % self.count for number in term if 0 <= number < FORMS * self.count]


def as_terms(factors: Tensor) -> Tensor:
    """Pad factor numbers of shape (terms,) or (terms, factors) to full rows, highest number first."""
    factors = factors if factors.dim() == 2 else factors[:, None]
    padded = torch.nn.functional.pad(factors, (0, MOST_FACTORS), value=NO_FACTOR)
    return padded.sort(1, descending=True).values[:, :MOST_FACTORS]
