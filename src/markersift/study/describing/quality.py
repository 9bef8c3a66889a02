"""What the samples and the features look like before any outcome is considered."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.extmath import randomized_svd

from markersift.design import Role, SampleInfo
from markersift.preprocess.dataset import Dataset
from markersift.stats.location import medians
from markersift.study.describing.table import DescribedTable
from markersift.study.result import Quality

# Only saves time: so many evenly spread features give a sample's quartiles.
_MOST_FEATURES = 2000
_COMPONENTS = 2
# Fewer QC values give no useful spread.
_FEWEST_QC_VALUES = 3


def _qcs(data: Dataset) -> Dataset[SampleInfo] | None:
    if data.references is None:
        return None
    is_qc = data.references.design.roles == Role.QC
    return data.references.take(is_qc) if is_qc.any() else None


def _quartiles(X: NDArray, centre: NDArray, spread: NDArray, shown: NDArray, when: str) -> dict[str, NDArray]:
    """Of each sample's deviations from the features' medians, as in a plot of relative log expression."""
    deviations = pd.DataFrame(((X[:, shown] - centre[shown]) / spread[shown]).T)
    low, middle, high = deviations.quantile([0.25, 0.5, 0.75]).to_numpy()
    return {f"low_{when}": low, f"median_{when}": middle, f"high_{when}": high}


def _relative_deviations(qcs: NDArray, is_logarithm: NDArray) -> NDArray:
    """Each feature's relative standard deviation among the QCs (QCs, features)."""
    amounts = pd.DataFrame(qcs)
    amounts.loc[:, is_logarithm] = np.exp2(qcs[:, is_logarithm] - np.nan_to_num(medians(qcs[:, is_logarithm])))
    is_known = (amounts.count() >= _FEWEST_QC_VALUES) & (amounts.min() >= 0) & (amounts.mean() > 0)
    return (amounts.std() / amounts.mean()).where(is_known).to_numpy()


def _samples(info: SampleInfo) -> dict[str, NDArray | None]:
    return {"role": info.roles, "subject": info.subjects, "batch": info.batches, "run_order": info.run_order}


def assess_quality(table: DescribedTable, standardised: Dataset, samples: pd.Index, features: pd.Index) -> Quality:
    """`standardised` holds the same columns as a model sees them. `samples` and `features` are the names."""
    Z = standardised.X
    _, lengths, axes = randomized_svd(Z, min(_COMPONENTS, *Z.shape), random_state=0)
    is_in_log2 = bool(table.is_logarithm.mean() > 1 / 2)
    spread = np.ones(Z.shape[1]) if is_in_log2 else np.nanstd(table.data.X, 0).clip(np.finfo(float).eps)
    alike = np.flatnonzero(table.is_logarithm == is_in_log2)
    shown = alike[:: len(alike) // _MOST_FEATURES + 1]
    centres = medians(table.before.X), medians(np.where(np.isnan(table.before.X), np.nan, table.data.X))

    def described(before: Dataset, after: Dataset, scores: Dataset) -> pd.DataFrame:
        # A value that was filled in says nothing of the sample's loading.
        measured_after = np.where(np.isnan(before.X), np.nan, after.X)
        components = {f"PC{number}": values for number, values in enumerate(axes @ scores.X.T, 1)}
        return pd.DataFrame(
            _samples(after.design)
            | {"detected": (~np.isnan(before.X)).sum(1), "filled": (~np.isnan(after.X)).sum(1)}
            | _quartiles(before.X, centres[0], spread, shown, "before")
            | _quartiles(measured_after, centres[1], spread, shown, "after")
            | components
        )

    rows = [described(table.before, table.data, standardised).assign(detected=table.detected.sum(1), sample=samples)]
    by_feature = {"level": centres[1], "missing": 1 - table.detected.mean(0)}
    before, after, scores = _qcs(table.before), _qcs(table.data), _qcs(standardised)
    if before and after and scores:
        rows.append(described(before, after, scores).assign(sample=""))
        by_feature["qc_rsd_before"] = _relative_deviations(before.X, table.is_logarithm)
        by_feature["qc_rsd_after"] = _relative_deviations(after.X, table.is_logarithm)
    return Quality(
        samples=pd.concat(rows, ignore_index=True),
        features=pd.DataFrame(
            by_feature
            | {"logged": table.data.logged, "is_logarithm": table.is_logarithm, "is_amount": table.is_amount},
            features,
        ),
        explained=(lengths**2 / max(np.einsum("ij,ij->", Z, Z), np.finfo(float).eps)).tolist(),
        is_in_log2=is_in_log2,
    )
