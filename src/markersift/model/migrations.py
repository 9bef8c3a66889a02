"""Model files of earlier formats, rewritten as the present one. The files in tests/models prove each migration."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markersift.io.spectra.spectrum import Bins
from markersift.preprocess.peaks import Peaks

# Format 1 kept only each feature's mean and standard deviation, so its usual values are guessed on the wide side: so
# many standard deviations for one value and for a sample's level, and so large a share of ties.
_WILD_DEVIATIONS = 12
_ODD_LEVEL = 5
_TIE_SHARE = 0.75
# A logarithm whose floor lies this many standard deviations below its mean had few zeros, and so few ties.
_LOW_FLOOR = 2
_CONTINUOUS_TIE_SHARE = 0.4
# A study had at least so many samples in each class.
_LEAST_COUNT = 5
# No fitted value comes near this, while a changed bit of an exponent usually goes far beyond it.
_LARGEST_VALUE = 1e100


class DamageError(Exception):
    """A model file's content does not hold together."""


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise DamageError(fault)


def _check_format_1(facts: dict[str, Any], arrays: dict[str, NDArray]) -> None:
    """Format 1 has no checksum, so check everything that a fitted model must satisfy."""
    for array in arrays.values():
        _require(float(np.abs(array).max(initial=0)) < _LARGEST_VALUE, "it holds impossible numbers")
    features = facts["features"]
    classes = facts["classes"]
    _require(all(isinstance(name, str) for name in features), "its features have no names")
    _require(len(set(features)) == len(features), "a feature repeats")
    for rule in "floor", "fill", "centre", "spread":
        _require(arrays[f"rules.{rule}"].shape == (len(features),), "its preparation does not fit its features")
    _require((arrays["rules.spread"] > 0).all() and (arrays["rules.floor"] >= 0).all(), "a scale is not positive")
    outputs = 1 if classes is None else len(classes)
    shares = arrays["shares"]
    _require(shares.shape == (outputs,), "its shares do not fit its classes")
    _require(classes is None or ((shares > 0).all() and np.isclose(shares.sum(), 1)), "its shares are not shares")
    biases = [arrays[f"biases.{depth}"] for depth in range(facts["layers"])]
    widths = [len(features), *(bias.shape[-1] for bias in biases)]
    _require(biases and widths[-1] == outputs, "its layers do not fit its outcome")
    for depth, (inputs, units) in enumerate(pairwise(widths)):
        members = len(biases[0])
        fits = arrays[f"weights.{depth}"].shape == (members, inputs, units)
        _require(fits and biases[depth].shape == (members, 1, units), "its layers do not fit each other")


def _usual_values(facts: dict[str, Any], arrays: dict[str, NDArray]) -> dict[str, Any]:
    centre = arrays["rules.centre"]
    spread = arrays["rules.spread"]
    logged = arrays["rules.floor"] > 0
    rarest = 1 / 2 if facts["classes"] is None else arrays["shares"].min()
    # Half as far as a perfect marker would put the rarest class's mean.
    reach = np.sqrt((1 - rarest) / rarest) / 2
    class_reach = reach * spread
    median = centre.copy()
    median[logged] = np.exp2(centre[logged])
    log_floor = np.log2(np.where(logged, arrays["rules.floor"], np.nan))
    has_common_zeros = ~(log_floor < centre - _LOW_FLOOR * spread)
    return {
        "logged": logged,
        "zero_is_usual": np.ones(len(centre), dtype=bool),
        "never_negative": logged,
        "median": median,
        "centre": centre,
        "spread": spread,
        "low_centre": centre - class_reach,
        # Where zeros were common they lowered the mean, and the floor is half the median of the other values.
        "high_centre": np.fmax(centre, log_floor + 1) + class_reach,
        "least_spread": np.zeros(len(centre)),
        "least_count": np.full(len(centre), _LEAST_COUNT / rarest),
        "lowest": np.where(logged, -np.inf, centre - _WILD_DEVIATIONS * spread),
        "highest": centre + _WILD_DEVIATIONS * spread,
        "tie_share": np.where(has_common_zeros, _TIE_SHARE, _CONTINUOUS_TIE_SHARE),
        "missing_share": np.full(len(centre), _TIE_SHARE),
        "level_limits": np.array([-_ODD_LEVEL, _ODD_LEVEL]),
        "level_centres": np.array([-reach, reach]),
        "level_spread": 1.0,
        "most_missing": 1.0,
    }


def _spectrum_steps(facts: dict[str, Any], arrays: dict[str, NDArray]) -> dict[str, dict[str, Any]]:
    learned = {name: arrays[f"peaks.{name}"] for name in ("reference", "windows", "levels")}
    peaks = Peaks(Bins(**facts["bins"]), **learned)
    _require(peaks.reference.shape == (peaks.bins.stop - peaks.bins.first,), "its reference does not fit its bins")
    _require(peaks.windows.shape == (*peaks.levels.shape, 3), "its peaks are incomplete")
    start, apex, stop = peaks.windows.T
    _require(((start >= 0) & (start <= apex) & (apex < stop) & (stop <= len(peaks.reference))).all(), "a peak is lost")
    kept = peaks.table().index.get_indexer(facts["features"])
    _require((kept >= 0).all(), "its features are not among its peaks")
    return {
        "remove baseline": {"ppm": peaks.bins.ppm},
        "pick peaks": {"peaks": learned | {"bins": facts["bins"]}, "kept": kept},
    }


def _migrated_format_1(facts: dict[str, Any], arrays: dict[str, NDArray]) -> dict[str, Any]:
    steps: dict[str, dict[str, Any]] = {}
    if facts["zeros_are_missing"]:
        steps["zeros as missing"] = {}
    if "bins" in facts:
        steps |= _spectrum_steps(facts, arrays)
    steps["take logarithms"] = {"floor": arrays["rules.floor"]}
    steps["impute"] = {"fill": arrays["rules.fill"]}
    steps["standardise"] = {"centre": arrays["rules.centre"], "spread": arrays["rules.spread"]}
    provenance = {"zeros": "missing" if facts["zeros_are_missing"] else "keep"}
    table = {
        "inputs": {"features": facts["features"], "provenance": provenance, "namesakes": []},
        "steps": [{"step": name, "state": state} for name, state in steps.items()],
        "usual_values": _usual_values(facts, arrays),
    }
    classes = facts["classes"]
    layers = range(facts["layers"])
    return {
        "target": facts["target"],
        "outcome": {"task": "regression"} if classes is None else {"task": "classification", "classes": classes},
        "null_prediction": arrays["shares"],
        "panel": facts["features"],
        "tables": [table],
        "covariates": [],
        "run_columns": {"batches": [], "order": None},
        "predictor": {
            "type": "layers",
            "weights": [arrays[f"weights.{depth}"] for depth in layers],
            "biases": [arrays[f"biases.{depth}"] for depth in layers],
        },
    }


def from_format_1(facts: dict[str, Any], arrays: dict[str, NDArray]) -> dict[str, Any]:
    """The state of a model of release 0.1.0, from its JSON and its arrays."""
    try:
        _check_format_1(facts, arrays)
        return _migrated_format_1(facts, arrays)
    except (KeyError, TypeError, IndexError) as error:  # Both only look things up in what the file holds.
        raise DamageError(f"a part is missing or of the wrong kind: {error}") from None
