"""From the final fit and the finished folds to a `Study`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from markersift.adjustment import fixed_terms
from markersift.design import Design
from markersift.io.description import describe
from markersift.model.inputs import Inputs
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.peaks import Peaks
from markersift.preprocess.step import Stage
from markersift.stats.resampling import nogueira_stability, selection_frequencies
from markersift.study.evaluation import Evaluation
from markersift.study.markers import marker_table, search_limits
from markersift.study.procedure.fitting import FittedPanel
from markersift.study.resampling.fold_result import FoldResult
from markersift.study.result import Interaction, Permutations, SettingsUsed, Study
from markersift.study.training import TrainingCohort

# A study keeps the values of its panel, or of so many of the best features, for figures.
_KEPT_VALUES = 60


def _interactions(final: FittedPanel, names: pd.Index, results: Sequence[FoldResult]) -> list[Interaction]:
    """The final fit's interacting sets, and how many folds found each."""
    preparation = final.preparation
    sets_by_fold = [[set(preparation.features_at(keys)) for keys in fold.interactions] for fold in results]
    interactions = []
    for members in final.selection.interactions:
        features = preparation.features_of(np.array(members))
        was_found = [any(set(features) <= other for other in sets) for sets in sets_by_fold]
        interactions.append(Interaction(tuple(names[features]), float(np.mean(was_found))))
    return interactions


def _mean_spectra(peaks: Peaks | None, data: Dataset[Design]) -> pd.DataFrame | None:
    """The mean aligned spectrum of each class, or of each half of a numeric outcome."""
    if peaks is None or data.bins is None:
        return None
    aligned = peaks.align(data.X, data.bins)
    groups = data.design.outcome.contrast()
    middles = pd.Index(peaks.bins.mz(np.arange(aligned.shape[1]) + 0.5), name="mz")
    return pd.DataFrame(
        {name: aligned[groups.codes == code].mean(0) for code, name in enumerate(groups.names)}, middles
    )


def assemble(
    training: TrainingCohort,
    inputs: Inputs,
    final: FittedPanel,
    evaluation: Evaluation,
    permutations: Permutations | None,
    settings: SettingsUsed,
    notices: list[str],
) -> Study:
    """Gather the final fit's markers and model, and the folds' scores."""
    cohort = training.audit.cohort
    outcome = training.data.design.outcome
    preparation = final.preparation
    features = training.features(preparation)
    model = training.model(preparation, final.panel, features, inputs)

    Z = preparation.only(Stage.PREPARING).apply(features.data).X
    prepared_features = preparation.features_of(np.arange(Z.shape[1]))
    panels = [np.unique(preparation.features_at(fold.panel)) for fold in evaluation.results]
    frequencies = selection_frequencies(panels, len(features.names))
    markers = marker_table(
        final.selection.led_by(final.panel.columns),
        Z,
        training.data.design,
        prepared_features,
        features.annotations,
        len(final.panel.columns),
        frequencies,
    )
    interactions = _interactions(final, features.names, evaluation.results)
    best = markers["feature"][: max(_KEPT_VALUES, len(final.panel.columns))]
    leading = pd.Index([*best, *(name for one in interactions for name in one.features)]).unique()
    discoveries = final.selection.order[: final.selection.size] if final.selection.q_values is not None else None
    all_features = evaluation.all_features()

    design = training.data.design
    ratios = outcome.ratios(Z[:, final.panel.columns], fixed_terms(design), design.n_subjects)
    held_out = evaluation.held_out()
    predictions = model.table(held_out.mean(0), cohort.X.index)
    predictions = pd.concat([pd.DataFrame(outcome.observed_columns(), cohort.X.index), predictions], axis=1)
    predictions.insert(0, "set", "cross-validation")
    return Study(
        metric=outcome.metric,
        scores=evaluation.scores(),
        markers=markers,
        discoveries=None if discoveries is None else features.names[prepared_features[discoveries]].tolist(),
        interactions=interactions,
        ratios=None if ratios is None else ratios.set_axis(model.panel),
        stability=nogueira_stability(panels, len(features.names)),
        model=model,
        all_features=all_features.score,
        gain_over_all_features=all_features.gain,
        all_features_model=training.model(preparation, final.all_features, features, inputs),
        predictions=predictions,
        by_size=evaluation.by_size(Z.shape[1]),
        baselines=evaluation.baselines(),
        covariates=evaluation.covariates(),
        tables=evaluation.by_table(
            [] if training.data.tables is None else list(dict.fromkeys(training.data.tables.tolist()))
        ),
        sites=evaluation.by_site(settings["seed"]),
        validation=None,
        permutations=permutations,
        findings=[*training.audit.findings, *preparation.findings, *search_limits(final.selection)],
        folds=evaluation.by_fold(),
        held_out=held_out,
        values=pd.DataFrame(features.data.X[:, features.names.get_indexer(leading)], cohort.X.index, leading),
        mean_spectra=_mean_spectra(preparation.peaks, training.data),
        outcome=outcome,
        selector=final.selection.selector,
        selector_features=features.names[prepared_features].tolist(),
        settings=settings,
        description=describe(cohort, training.data.design),
        notices=[*cohort.notices, *notices],
        preparation=preparation.report,
    )
