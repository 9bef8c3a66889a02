"""The saved model: one safetensors file, with versioned JSON in its metadata and no pickle."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from markersift import __version__
from markersift.errors import InputError, counted, examples
from markersift.io import Cohort, read
from markersift.io.names import find
from markersift.io.sources import reading
from markersift.io.spectra.spectrum import Bins
from markersift.preprocess.columns import ColumnRules
from markersift.preprocess.spectra import Peaks, condition
from markersift.study.predictor import Predictor, decisions

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Model:
    """A panel with its preprocessing and its predictor.

    Attributes
    ----------
    target : str
    features : list of str
        The panel.
    classes : list or None
        None for a regression. Of two, the second is the positive one.
    shares : ndarray of shape (classes,)
        The classes' shares of the training samples, or the training mean.
    zeros_are_missing : bool
        Whether zeros were read as missing in training, and so are in new samples.
    peaks : Peaks or None
        For a model of raw spectra: the reference spectrum and the peak list.
    """

    target: str
    features: list[str]
    classes: list[Any] | None
    shares: NDArray
    rules: ColumnRules
    predictor: Predictor
    zeros_are_missing: bool = False
    peaks: Peaks | None = None

    def read(self, path: str | Path, **options: Any) -> Cohort:
        """`markersift.read`, told what this model expects. Zeros mean what they meant in training."""
        if self.peaks is not None:
            options |= {"format": "spectra", "bin_ppm": self.peaks.bins.ppm}
            return read(path, **options)
        zeros = options.pop("zeros", None) or ("missing" if self.zeros_are_missing else "keep")
        return read(path, **options, zeros=zeros, expected=self.features)

    def panel_values(self, X: pd.DataFrame) -> NDArray:
        """The panel's columns of X, matched by name, of shape (samples, features)."""
        if not isinstance(X, pd.DataFrame):
            raise InputError("Give a DataFrame, so that the features can be matched by name.")
        if self.peaks is not None:
            bins = Bins.named(list(X.columns), self.peaks.bins.ppm)
            heights = self.peaks.measure(condition(X.to_numpy(), bins.ppm), bins)
            X = pd.DataFrame(heights, X.index, self.peaks.table().index).dropna(axis=1, how="all")
        names = [str(name) for name in X.columns]
        positions = [find(name, names) for name in self.features]
        if absent := [name for name, position in zip(self.features, positions, strict=True) if position is None]:
            raise InputError(f"The data lacks {counted(len(absent), 'feature')} of the panel: {examples(absent, 50)}.")
        try:
            values = X.iloc[:, positions].to_numpy(float, na_value=np.nan)
        except ValueError as error:
            raise InputError(f"The panel's columns must hold numbers ({error}).") from None
        if np.isinf(values).any():
            raise InputError(
                f"These columns contain infinity: {examples(np.array(self.features)[np.isinf(values).any(0)])}."
            )
        return values

    def outputs(self, X: pd.DataFrame) -> NDArray:
        """Probabilities of shape (samples, classes), or numbers of shape (samples, 1)."""
        return self.predictor.predict(self.rules.apply(self.panel_values(X)))

    def table(self, outputs: NDArray, index: pd.Index) -> pd.DataFrame:
        """Outputs as a column `predicted` and, for classes, a column `probability_<class>` for each."""
        if self.classes is None:
            return pd.DataFrame({"predicted": outputs[:, 0]}, index)
        chances = {f"probability_{name}": column for name, column in zip(self.classes, outputs.T, strict=True)}
        return pd.DataFrame({"predicted": np.array(self.classes)[decisions(outputs, self.shares)], **chances}, index)

    def predict(self, X: pd.DataFrame) -> pd.DataFrame:
        """Score new samples. X needs only the panel's columns, in any order.

        The predicted class is the one whose probability most exceeds its share of the training samples.
        """
        return self.table(self.outputs(X), X.index)

    def doubts(self, X: pd.DataFrame) -> list[str]:
        """Signs that new samples are not like the training samples."""
        values, names = self.panel_values(X), np.array(self.features, dtype=object)
        gaps, notices = np.isnan(values), []
        if gaps.any():
            notices.append(
                f"Filled {counted(gaps.sum(), 'missing value')} as in training, in {examples(names[gaps.any(0)])}."
            )
        if len(names) and (empty := gaps.mean(1) > 0.5).any():
            notices.append(
                f"Most of the panel is missing for {examples(X.index[empty])}, so do not trust their predictions."
            )
        if (shifted := np.abs(np.median(self.rules.apply(values), axis=0)) > 4).any():
            notices.append(
                f"Far from the training values: {examples(names[shifted])}. Are the units and scale the same?"
            )
        return notices

    def save(self, path: str | Path) -> None:
        """Write the model."""
        arrays = {"shares": self.shares} | {f"rules.{name}": rule for name, rule in self.rules._asdict().items()}
        for depth, (weight, bias) in enumerate(zip(self.predictor.weights, self.predictor.biases, strict=True)):
            arrays |= {f"weights.{depth}": weight, f"biases.{depth}": bias}
        facts = {"format": FORMAT_VERSION, "written_by": __version__, "layers": len(self.predictor.weights)}
        facts |= {name: getattr(self, name) for name in ("target", "features", "classes", "zeros_are_missing")}
        if self.peaks is not None:
            facts["bins"] = self.peaks.bins._asdict()
            arrays |= {f"peaks.{name}": getattr(self.peaks, name) for name in Peaks._fields[1:]}
        # safetensors writes wrong values for an array that is not C-contiguous.
        arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        Path(path).write_bytes(save(arrays, {"markersift": json.dumps(facts)}))


def load_model(path: str | Path) -> Model:
    """Open a model file, or the folder of a study."""
    path = Path(path) / "model.safetensors" if Path(path).is_dir() else Path(path)
    with reading(path, SafetensorError, KeyError, TypeError, IndexError):
        path.stat()
        with safe_open(path, "np") as file:
            if "markersift" not in (file.metadata() or {}):
                raise InputError("It is not a markersift model.")
            facts = json.loads(file.metadata()["markersift"])
            if facts["format"] > FORMAT_VERSION:
                raise InputError(
                    f"It has format {facts['format']}, from markersift {facts['written_by']}. Upgrade to open it."
                )
            layers = [
                [file.get_tensor(f"{part}.{depth}") for depth in range(facts["layers"])]
                for part in ("weights", "biases")
            ]
            peaks = None
            if "bins" in facts:
                peaks = Peaks(Bins(**facts["bins"]), *(file.get_tensor(f"peaks.{name}") for name in Peaks._fields[1:]))
            model = Model(
                facts["target"],
                facts["features"],
                facts["classes"],
                file.get_tensor("shares"),
                ColumnRules(*(file.get_tensor(f"rules.{name}") for name in ColumnRules._fields)),
                Predictor(layers[0], layers[1], facts["classes"] is None),
                facts["zeros_are_missing"],
                peaks,
            )
        # Shapes that do not fit together fail here, under the file's name.
        model.table(model.predictor.predict(model.rules.apply(np.ones((1, len(model.features))))), pd.RangeIndex(1))
    return model
