"""From the final fit and the finished folds to a `Study`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from markersift.adjustment import fixed_terms
from markersift.model.inputs import Inputs
from markersift.preprocess.step import Stage
from markersift.stats.resampling import nogueira_stability, selection_frequencies
from markersift.study.describing.assembly import describe_fit
from markersift.study.evaluation import Evaluation
from markersift.study.panel_effects import panel_effects
from markersift.study.procedure.fitting import FittedPanel
from markersift.study.resampling.fold_result import FoldResult
from markersift.study.result import Interaction, KnownMarker, Permutations, SettingsUsed, Study
from markersift.study.training import TrainingCohort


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


def assemble(
    training: TrainingCohort,
    inputs: Inputs,
    final: FittedPanel,
    evaluation: Evaluation,
    permutations: Permutations | None,
    known_marker: KnownMarker | None,
    settings: SettingsUsed,
    notices: list[str],
) -> Study:
    """Gather the final fit's markers and model, and the folds' scores."""
    samples = training.audit.cohort.X.index
    design = training.data.design
    outcome = design.outcome
    preparation = final.preparation
    features = training.features(preparation)
    model = training.model(preparation, final.panel, features, inputs)
    standardised = preparation.only(Stage.PREPARING).apply(features.data)
    width = standardised.X.shape[1]
    columns = final.panel.columns
    Z = standardised.X[:, columns]

    panels = [np.unique(preparation.features_at(fold.panel)) for fold in evaluation.results]
    frequencies = selection_frequencies(panels, len(features.names))
    more_columns = {"frequency": np.zeros(width), "coefficient": np.full(width, np.nan)}
    ranking = describe_fit(
        training, preparation, features, standardised, final.selection, settings, columns, more_columns
    )
    markers = ranking.markers
    markers["frequency"] = frequencies[features.names.get_indexer(markers["feature"])]
    # A coefficient is for the same comparison as the fold change beside it.
    by_name = {comparison.name: comparison.on_outputs for comparison in outcome.comparisons()}
    on_outputs = np.array([by_name[name] for name in markers["comparison"][: len(columns)]])
    on_outputs = on_outputs.reshape(len(columns), len(model.null_prediction))
    scaling = preparation.scaling().iloc[columns].set_axis(model.panel)
    coefficients, shapes = panel_effects(final.panel.predictor, Z, on_outputs, scaling)
    markers.loc[markers["selected"], "coefficient"] = coefficients

    # A ratio between subjects would understate what a paired design shows within them.
    is_paired = ranking.differences.is_paired
    ratios = None if is_paired else outcome.ratios(Z, fixed_terms(design, is_plain=True), design.n_subjects)
    all_features = evaluation.all_features()
    held_out = evaluation.held_out()
    predictions = model.table(held_out.mean(0), samples)
    predictions = pd.concat([pd.DataFrame(outcome.observed_columns(), samples), predictions], axis=1)
    predictions.insert(0, "set", "cross-validation")
    tables = training.data.tables
    interactions = _interactions(final, features.names, evaluation.results)
    return Study(
        **vars(replace(ranking, interactions=interactions, notices=[*ranking.notices, *notices])),
        metric=outcome.metric,
        scores=evaluation.scores(),
        ratios=None if ratios is None else ratios.set_axis(model.panel),
        stability=nogueira_stability(panels, len(features.names)),
        model=model,
        scaling=scaling,
        shapes=shapes,
        all_features=all_features.score,
        gain_over_all_features=all_features.gain,
        all_features_model=training.model(preparation, final.all_features, features, inputs),
        predictions=predictions,
        by_size=evaluation.by_size(width),
        learning_curve=evaluation.learning_curve(),
        baselines=evaluation.baselines(),
        known_marker=known_marker,
        covariates=evaluation.covariates(),
        tables=evaluation.by_table([] if tables is None else list(dict.fromkeys(tables.tolist()))),
        sites=evaluation.by_site(settings["seed"]),
        validation=None,
        external=None,
        permutations=permutations,
        folds=evaluation.by_fold(),
        held_out=held_out,
    )
