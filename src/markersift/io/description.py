"""A cohort in a few lines, for `inspect` and the report."""

from typing import TYPE_CHECKING

import pandas as pd

from markersift.design import Design
from markersift.prose import counted, examples

if TYPE_CHECKING:
    from markersift.io.cohort import Cohort

_NAMED = 4
_NAMED_COLUMNS = 15


def _gaps(cohort: "Cohort") -> str:
    missing = cohort.X.isna().to_numpy()
    # A spectrum has no gaps, only an end to its range.
    if cohort.bins is not None or not missing.any():
        return "none"
    parts = [f"{counted(missing.sum(), 'value')} ({missing.mean():.1%})"]
    if mostly_missing := int((missing.mean(0) > 1 / 2).sum()):
        parts.append(f"{counted(mostly_missing, 'feature')} in over half the samples")
    if len(empty := cohort.X.index[missing.all(1)]):
        parts.append(f"everything in {examples(empty)}")
    return "; ".join(parts)


def describe(cohort: "Cohort", design: Design | None = None) -> dict[str, str]:
    """The shape, the outcome, the subjects and the missing values, by heading. `design` is the audit's, if any."""
    X = cohort.X
    lines = {
        "Shape": f"{counted(len(X), 'sample')} × {counted(X.shape[1], 'bin' if cohort.bins else 'feature')}",
        "Samples": examples(X.index, _NAMED),
        "Features": examples(X.columns, _NAMED),
    }
    if cohort.y is not None:
        target = cohort.target
        if design is None:
            lines["Target"] = f"{target}: {examples(pd.DataFrame(cohort.y).iloc[:, 0].unique())}"
        else:
            lines |= design.outcome.describe(target)
    if cohort.groups is not None:
        source = "" if cohort.groups.name is None else f", by '{cohort.groups.name}'"
        lines["Subjects"] = f"{cohort.groups.nunique():,}{source}"
    elif design is not None and design.n_subjects < len(design):
        lines["Subjects"] = f"{design.n_subjects:,}, as the audit found them"
    if design is not None and design.batches is not None:
        lines["Batches"] = f"{len(set(design.batches)):,}"
    if cohort.references is not None:
        roles = cohort.references.roles.value_counts()
        lines["Set aside"] = ", ".join(f"{role} ({count:,})" for role, count in roles.items())
    lines["Missing"] = _gaps(cohort)
    for heading, frame in ("Descriptions", cohort.metadata), ("Annotations", cohort.annotations):
        if frame.shape[1]:
            lines[heading] = examples(frame.columns, _NAMED_COLUMNS)
    return lines
