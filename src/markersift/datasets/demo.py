"""The simulated cohort that the demo studies."""

from pathlib import Path

from markersift.datasets import make_cohort

DEMO_SEED = 2


def write_demo(path: Path) -> str:
    """Write it as a table, and give the name of its outcome."""
    X, y, _ = make_cohort(random_state=DEMO_SEED)
    y.to_frame().join(X).to_csv(path, index_label="sample")
    return str(y.name)
