"""The table of markers, and how steadily the folds chose them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from markersift.io.names import unique
from markersift.outcome import Outcome
from markersift.study.procedure import Ranked

STAND_IN_CORRELATION = 0.7
_DESCRIBED = 200


class Interaction(NamedTuple):
    """Features that act together, and the share of the folds that found all of them in one set."""

    features: tuple[str, ...]
    frequency: float


def stability(panels: Sequence[NDArray], features: int) -> float | None:
    """Nogueira's index: 1 if every fold chose one panel, about 0 for chance, and None if there was no choice."""
    chosen = np.bincount(np.concatenate(panels), minlength=features) / len(panels)
    chance = chosen.mean() * (1 - chosen.mean())
    return float(1 - (chosen * (1 - chosen)).mean() * len(panels) / (len(panels) - 1) / chance) if chance > 0 else None


def _effects(Z: NDArray, outcome: Outcome) -> tuple[NDArray, list[str]]:
    """Each column's effect alone: Cohen's d for the class that differs most from the rest, or its correlation."""
    targets = outcome.matrix().astype(float)
    scores = (targets - targets.mean(1, keepdims=True)) / targets.std(1, keepdims=True)
    effects = (scores @ Z / len(Z) / Z.std(0).clip(1e-12)).clip(-0.9999, 0.9999)
    if outcome.classes is None:
        return effects[0], [
            "rises with the outcome" if effect > 0 else "falls with the outcome" for effect in effects[0]
        ]
    effects = effects / np.sqrt(1 - effects**2) / targets.std(1, keepdims=True)
    labels = np.array([name if isinstance(name, str) else f"class {name}" for name in outcome.classes])
    rows = np.abs(effects).argmax(0)
    effects, names = effects[rows, np.arange(len(rows))], labels[-len(targets) :][rows]
    return effects, [
        f"{'higher' if effect > 0 else 'lower'} in {name}" for effect, name in zip(effects, names, strict=True)
    ]


def _stand_ins(Z: NDArray, columns: NDArray, names: NDArray) -> list[str]:
    scores = (Z - Z.mean(0)) / Z.std(0).clip(1e-12)
    correlations = scores[:, columns].T @ scores / len(Z)
    correlations[np.arange(len(columns)), columns] = 0
    best = np.argsort(-np.abs(correlations), axis=1, kind="stable")[:, :3]
    return [
        "; ".join(
            f"{names[other]} (r = {row[other]:.2f})" for other in others if abs(row[other]) >= STAND_IN_CORRELATION
        )
        for row, others in zip(correlations, best, strict=True)
    ]


def marker_table(
    ranked: Ranked, Z: NDArray, outcome: Outcome, size: int, annotations: pd.DataFrame, frequency: NDArray | None = None
) -> pd.DataFrame:
    """A row for each feature of `annotations`' index, in its order. `size` features are selected.

    Features that the filter dropped rank last, with no statistics.
    """
    order, selector, kept = ranked.selection.order, ranked.selection.selector, ranked.preparer.kept_
    names, columns = annotations.index.to_numpy()[kept], pd.DataFrame(index=kept)
    columns["rank"] = order.argsort() + 1
    columns["q_value"] = getattr(selector, "q_values_", np.nan)
    columns["importance"] = getattr(selector, "feature_importances_", np.nan)
    columns["effect"], columns["direction"] = _effects(Z, outcome)
    partners: dict[int, dict[str, None]] = {}
    for members in getattr(selector, "interactions_", []):
        for member in members:
            partners.setdefault(kept[member], {}).update({names[other]: None for other in members if other != member})
    columns["acts_with"] = pd.Series({place: "; ".join(others) for place, others in partners.items()}, dtype=object)
    described = order[: max(size, _DESCRIBED)]
    columns["stand_ins"] = pd.Series(_stand_ins(Z, described, names), kept[described], dtype=object)

    table = columns.reindex(range(len(annotations))).fillna({"direction": "", "acts_with": "", "stand_ins": ""})
    table["rank"] = table["rank"].rank(method="first", na_option="bottom").astype(int)
    table.insert(0, "feature", annotations.index.to_numpy())
    table.insert(2, "selected", table["rank"] <= size)
    if frequency is not None:
        table.insert(4, "frequency", frequency)
    own = [f"{name}_annotation" if name in table else str(name) for name in annotations]
    return table.join(annotations.reset_index(drop=True).set_axis(unique(own), axis=1))
