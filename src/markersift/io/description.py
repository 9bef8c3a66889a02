"""A cohort in a few lines, for `inspect` and the report."""

from markersift.errors import counted, examples
from markersift.io.cohort import Cohort
from markersift.outcome import could_be_either, infer_task


def describe(cohort: Cohort, is_regression: bool | None = None) -> dict[str, str]:
    """The shape, classes, subjects and missing values, by heading."""
    X, y = cohort.X, cohort.y
    # A spectrum has no gaps, only an end to its range.
    missing = X.isna().to_numpy() & (cohort.bins is None)
    lines = {
        "Shape": f"{counted(len(X), 'sample')} × {counted(X.shape[1], 'bin' if cohort.bins else 'feature')}",
        "Samples": examples(X.index, 4),
        "Features": examples(X.columns, 4),
    }
    if y is not None and (infer_task(y) == "classification" if is_regression is None else not is_regression):
        lines["Classes"] = f"{y.name}: " + ", ".join(
            f"{label} ({count:,})" for label, count in y.value_counts().items()
        )
    elif y is not None:
        doubt = "; it could be classes too (--task)" if could_be_either(y) else ""
        lines["Target"] = f"{y.name}: a number from {y.min():.4g} to {y.max():.4g}{doubt}"
    if cohort.groups is not None:
        lines["Subjects"] = f"{cohort.groups.nunique():,}, by '{cohort.groups.name}'"
    lines["Missing"] = "none"
    if missing.any():
        mostly, empty = int((missing.mean(0) > 0.5).sum()), X.index[missing.all(1)]
        lines["Missing"] = f"{counted(missing.sum(), 'value')} ({missing.mean():.1%})"
        lines["Missing"] += f"; {counted(mostly, 'feature')} in over half the samples" if mostly else ""
        lines["Missing"] += f"; everything in {examples(empty)}" if len(empty) else ""
    for heading, frame in ("Descriptions", cohort.metadata), ("Annotations", cohort.annotations):
        if frame.shape[1]:
            lines[heading] = examples(frame.columns, 15)
    return lines
