"""markersift demo: the product on built-in data."""

from pathlib import Path
from tempfile import TemporaryDirectory

from markersift.cli.rank import rank


def demo() -> None:
    """Rank a simulated table, in which only x1 to x8 matter."""
    import pandas as pd

    from markersift.datasets import make_torstensson

    X, y, _ = make_torstensson(random_state=0)
    with TemporaryDirectory() as folder:
        path = Path(folder) / "demo.csv"
        pd.DataFrame(X).rename(columns=lambda position: f"x{position + 1}").assign(outcome=y).to_csv(path, index=False)
        rank(path, "outcome")
