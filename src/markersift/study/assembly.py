"""From the final fit and the finished folds to a `Study`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from markersift.io.description import describe
from markersift.study.design import Data, Design
from markersift.study.evaluation import Evaluation
from markersift.study.fitting import class_shares
from markersift.study.jobs import Arrays
from markersift.study.markers import Interaction, marker_table, stability
from markersift.study.model import Model
from markersift.study.procedure import Fitted, Ranked
from markersift.study.result import Study

_SHOWN = 60


def _interactions(final: Fitted, names: pd.Index, results: Sequence[Arrays]) -> list[Interaction]:
    """The final fit's interacting sets that lie within its panel."""
    ranked, interactions = final.ranked, []
    found = [
        pd.Series(ranked.features_at(places)).groupby(sets).agg(set).tolist()
        for sets, places in (fold["interactions"].T for fold in results)
    ]
    for members in getattr(ranked.selection.selector, "interactions_", []):
        if set(members) <= set(final.panel):
            features = ranked.preparer.kept_[list(members)]
            frequency = np.mean([any(set(features) <= other for other in sets) for sets in found])
            interactions.append(Interaction(tuple(names[features]), float(frequency)))
    return interactions


def _mean_spectra(ranked: Ranked, data: Data) -> pd.DataFrame | None:
    """The mean aligned spectrum of each class, or of each half of a numeric outcome."""
    if ranked.peaks is None or data.bins is None:
        return None
    aligned, codes, labels = ranked.peaks.align(data.X, data.bins), data.outcome.values, data.outcome.classes
    if labels is None:
        codes, labels = codes.argsort().argsort() * 2 // len(codes), np.array(["lower half", "upper half"])
    mz = pd.Index(ranked.peaks.bins.mz(np.arange(aligned.shape[1]) + 0.5), name="mz")
    return pd.DataFrame({label: aligned[codes == code].mean(0) for code, label in enumerate(labels)}, mz)


def assemble(design: Design, final: Fitted, evaluation: Evaluation, settings: dict[str, Any]) -> Study:
    """Gather the final fit's markers and model, and the folds' scores."""
    data, cohort, ranked, results = design.data, design.cohort, final.ranked, evaluation.results
    assert cohort.y is not None
    values, annotations = ranked.named(design)
    names = values.columns
    model = Model(
        str(cohort.y.name),
        names[ranked.preparer.kept_[final.panel]].tolist(),
        None if data.outcome.classes is None else data.outcome.classes.tolist(),
        class_shares(data.outcome),
        ranked.preparer.rules_.take(final.panel),
        final.predictor,
        cohort.zeros_are_missing,
        ranked.peaks,
    )
    panels = [np.setdiff1d(ranked.features_at(fold["panel"]), [-1]) for fold in results]
    frequency = np.bincount(np.concatenate(panels), minlength=len(names)) / len(panels)
    markers = marker_table(
        ranked, ranked.preparer.transform(values), data.outcome, len(final.panel), annotations, frequency
    )
    markers = markers.sort_values("rank", ignore_index=True)
    held_out = evaluation.held_out()
    predictions = model.table(held_out.mean(0), values.index)
    predictions.insert(0, "observed", cohort.y)
    predictions.insert(0, "set", "cross-validation")
    return Study(
        metric=evaluation.metric,
        scores=evaluation.scores(),
        markers=markers,
        interactions=_interactions(final, names, results),
        stability=stability(panels, len(names)),
        model=model,
        predictions=predictions,
        by_size=evaluation.by_size(len(ranked.preparer.kept_)),
        baselines=evaluation.baselines(),
        covariates=evaluation.covariates(),
        validation=None,
        permutations=None,
        findings=design.findings,
        folds=pd.DataFrame(
            {
                "score": evaluation.table("markersift")[evaluation.metric],
                "panel_size": [len(fold["panel"]) for fold in results],
                "is_network": [bool(fold["is network"]) for fold in results],
            }
        ),
        held_out=held_out,
        values=values[markers["feature"][: max(_SHOWN, len(final.panel))]],
        mean_spectra=_mean_spectra(ranked, data),
        outcome=data.outcome,
        selector=ranked.selection.selector,
        selector_features=names[ranked.preparer.kept_].tolist(),
        settings=settings,
        description=describe(cohort, data.outcome.is_regression),
        notices=cohort.notices,
        preparation=ranked.preparer.steps_,
    )
