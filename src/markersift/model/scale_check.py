"""Whether new samples are on the scale of the training samples, and if not, why that may be."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.errors import InputError
from markersift.model.usual_values import FAR, SHIFTED, UsualValues
from markersift.prose import counted, examples

# Fewer odd samples than this are marked one by one, even if there are no others.
_FEWEST_ODD_TO_REFUSE = 3
# Standard scores have a mean within this of 0, and a standard deviation within this of 1.
_STANDARD_SLACK = 0.3
# Logarithms are suspected when a base explains the new medians to within this share.
_LOGARITHM_SLACK = 0.2
_LOGARITHM_BASES = {"base-2": 2.0, "natural": np.e, "base-10": 10.0}
# A smaller ratio of medians is not worth calling a change of units.
_LEAST_UNIT_FACTOR = 2
_MOST_NAMED = 5
# Among thousands of features, an ordinary sample has wild values in up to this share.
_ODD_BY_CHANCE = 0.1


class ScaleCheck(NamedTuple):
    """What is odd about new samples.

    Attributes
    ----------
    refusal : str or None
        Why the data as a whole is off scale, if it is.
    warnings : list of str
        For each sample, why it gets no prediction, or "".
    shifted : list of str
        Features that lie far from their training values, though not enough to refuse the data.
    """

    refusal: str | None
    warnings: list[str]
    shifted: list[str]

    def require_scale(self) -> None:
        """Refuse data that is off scale as a whole."""
        if self.refusal is not None:
            raise InputError(f"{self.refusal} Mend that, or give --allow-off-scale to go on.", option="allow_off_scale")


def _base_of_logarithms(raw: NDArray, logarithms: NDArray) -> str | None:
    """The base to which one set of medians looks like the logarithms of another."""
    if not np.all(raw > 0):
        return None
    errors = {}
    for name, base in _LOGARITHM_BASES.items():
        expected = np.log(raw) / np.log(base)
        errors[name] = np.median(np.abs(logarithms - expected) / np.abs(expected).clip(1))
    best = min(errors, key=errors.__getitem__)
    return best if errors[best] < _LOGARITHM_SLACK else None


def _likely_cause(values: pd.DataFrame, new_medians: NDArray, old_medians: NDArray, had_zeros: bool) -> str:
    """A sentence on what may have happened to the features in `values`."""
    if len(values) > 1 and (values.nunique() == 1).all():
        return "One value throughout usually stands for 'not measured'."
    if not had_zeros and (values == 0).mean(axis=None) > 1 / 2:
        return "Zeros may stand for missing values here (--zeros missing)."
    if (values.mean().abs() < _STANDARD_SLACK).all() and ((values.std() - 1).abs() < _STANDARD_SLACK).all():
        return "They look like standard scores, and the training values were not."
    if base := _base_of_logarithms(old_medians, new_medians):
        return f"They look like {base} logarithms of the training values."
    if base := _base_of_logarithms(new_medians, old_medians):
        return f"The training values look like {base} logarithms, and these do not."
    ratio = float((pd.Series(new_medians) / old_medians).median())
    if ratio > 0 and max(ratio, 1 / ratio) > _LEAST_UNIT_FACTOR:
        factor = float(f"{max(ratio, 1 / ratio):.2g}")
        side = "higher" if ratio > 1 else "lower"
        return f"They are about {factor:,g} times {side}, so they may be in other units or another quantity."
    return "They may be in other units, or have been normalised or transformed in another way."


def _refusal(values: NDArray, names: NDArray, usual: UsualValues, off: NDArray) -> str:
    frame = pd.DataFrame(values[:, off])
    new_medians = frame.where(frame != 0).median().fillna(0).to_numpy()
    old_medians = usual.median[off]
    compared = zip(names[off], new_medians, old_medians, strict=True)
    details = [f"'{name}' (typically {new:.3g} here and {old:.3g} in training)" for name, new, old in compared]
    cause = _likely_cause(frame, new_medians, old_medians, bool(usual.zero_is_usual[off].all()))
    rest = f" and {len(details) - _MOST_NAMED:,} more" if len(details) > _MOST_NAMED else ""
    return (
        f"The data is not on the scale of the training data, in {counted(len(details), 'feature')} of {len(names):,}: "
        f"{', '.join(details[:_MOST_NAMED])}{rest}. {cause}"
    )


def _row_warning(values: NDArray, names: NDArray, wild: NDArray, level: int, usual: UsualValues) -> str:
    if wild.any():
        cells = [f"{name} = {value:.4g}" for name, value in zip(names[wild], values[wild], strict=True)]
        return f"Far outside the training values: {examples(cells)}"
    if level:
        return f"The panel as a whole is far {'above' if level > 0 else 'below'} the training values"
    if np.isnan(values).sum() > len(values) * max(1 / 2, usual.most_missing):
        return "Most of the panel is missing"
    return ""


def shifted_features(values: NDArray, usual: UsualValues) -> NDArray:
    """Which features of `values` (samples, features) show any sign of another scale."""
    is_mostly_wild = usual.wild_cells(values).mean(0) > 1 / 2
    signs = [usual.moved(values, SHIFTED), usual.shrunken(values), usual.stuck(values), usual.turned_negative(values)]
    return np.any([is_mostly_wild, *signs], axis=0)


def check_table(values: NDArray, features: Sequence[str], usual: UsualValues) -> ScaleCheck:
    """Judge a whole table before its panel is known. It is off scale only if any panel would be.

    Odd samples are left to `check_panel`, which marks them, unless they are most of the table.
    """
    wild = usual.wild_cells(values)
    is_odd = (wild.mean(1) > 1 / 2) | (usual.odd_levels(values) != 0)
    ordinary = values if is_odd.mean() > 1 / 2 else values[~is_odd]
    far = usual.moved(ordinary, FAR) | (wild.mean(0) > 1 / 2)
    return ScaleCheck(_refusal(values, np.array(features), usual, far) if far.mean() > 1 / 2 else None, [], [])


def check_panel(values: NDArray, features: Sequence[str], usual: UsualValues, decisive: NDArray) -> ScaleCheck:
    """Judge new samples by a model's features, of shape (samples, features): each alone, then all together.

    One odd feature is enough among those marked `decisive`. Of the others, it takes more than chance gives.
    """

    def telling(is_odd: NDArray) -> NDArray:
        return is_odd & (decisive | (is_odd.mean(-1, keepdims=True) > _ODD_BY_CHANCE))

    if not values.size:
        return ScaleCheck(None, [""] * len(values), [])
    names = np.array(features)
    wild = telling(usual.wild_cells(values))
    levels = usual.odd_levels(values)
    warnings = [_row_warning(values[row], names, wild[row], levels[row], usual) for row in range(len(values))]
    is_odd = wild.any(1) | (levels != 0)

    if (unmeasured := telling(usual.unmeasured(values))).any():
        text = f"No sample has a value for {examples(names[unmeasured])}, which the training samples had."
        return ScaleCheck(f"{text} It may not have been measured, or be written as zeros.", warnings, [])
    if is_odd.mean() > 1 / 2 and is_odd.sum() >= _FEWEST_ODD_TO_REFUSE:
        off = shifted_features(values, usual)
        return ScaleCheck(_refusal(values, names, usual, off if off.any() else ~off), warnings, [])
    if is_odd.all():
        return ScaleCheck(None, warnings, [])
    # A few odd samples must not get the others refused.
    ordinary = values[~is_odd]
    shifted = shifted_features(ordinary, usual)
    far = usual.moved(ordinary, FAR) | (usual.stuck(ordinary) & usual.is_continuous) | usual.turned_negative(values)
    if telling(far).any() or shifted.mean() >= 1 / 2:
        return ScaleCheck(_refusal(values, names, usual, far | shifted), warnings, [])
    if len(ordinary) >= _FEWEST_ODD_TO_REFUSE and usual.moved_together(ordinary):
        return ScaleCheck(_refusal(values, names, usual, np.ones_like(shifted)), warnings, [])
    return ScaleCheck(None, warnings, names[shifted].tolist())
