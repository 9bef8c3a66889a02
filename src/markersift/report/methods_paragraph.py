"""A paragraph for a paper's methods, with one study's numbers."""

from collections.abc import Iterator

from markersift.prose import counted
from markersift.report.formatting import listed, ranged
from markersift.report.summary import versions
from markersift.report.wording import fixed_terms, validated_another_model
from markersift.study.recipe import F_TEST_PANEL, TREES
from markersift.study.result import Study


def methods_paragraph(study: Study) -> str:
    """What was done, in the order in which it was done."""
    parts = (_design, _preparation_and_selection, _panel, _scoring, _final_model, _further_checks, _software)
    return " ".join(sentence for part in parts for sentence in part(study))


def _design(study: Study) -> Iterator[str]:
    samples = counted(len(study.values), "sample")
    subjects = counted(study.settings["subjects"], "subject")
    yield f"We analysed {samples} from {subjects}, with {counted(len(study.markers), 'feature')}."
    if site := study.settings["hold_out"]:
        yield (
            f"Performance was estimated by holding out each of the {study.settings['folds']} values of {site} in turn, "
            "with no subject in both training and test."
        )
        return
    yield (
        f"Performance was estimated by stratified {study.settings['folds']}-fold cross-validation "
        f"({counted(study.settings['repeats'], 'repeat')}), with each subject's samples kept in one fold."
    )


def _preparation_and_selection(study: Study) -> Iterator[str]:
    if study.model.peaks is not None:
        yield (
            f"Each spectrum was averaged in bins of {study.model.peaks.bins.ppm:g} ppm, square-root transformed and "
            "smoothed, and its SNIP baseline was removed. Within each training fold, spectra were normalised and "
            "aligned to their mean, whose peaks were the features."
        )
    method = " ".join(study.settings["method"].split())
    if hasattr(study.selector, "q_values_"):
        method += f" at a false discovery rate of {study.selector.fdr:g}"
    yield (
        "Within each training fold, features were filtered for missing values, log-transformed if skewed, imputed and "
        f"standardised, then searched by {method}."
    )
    yield f"The final model's preparation was as follows. {' '.join(study.preparation)}"
    if terms := fixed_terms(study):
        yield f"The selection and the panel's model were adjusted for {listed(terms)}, as fixed terms."
    if study.settings["batch"]:
        yield f"The {study.metric} compares samples within a batch."
    if study.settings["is_paired"]:
        yield "Classes were compared within subjects, by a random-effects transformation of each feature."


def _panel(study: Study) -> Iterator[str]:
    yield (
        "A model of all features was the weighted mean of ridge regression, forward selection and two networks with "
        "random hidden layers on weighted features. Its weights and penalties came from an inner cross-validation. "
        "Where a search of the training samples found curves or products, those were inputs too, and so was a "
        "group-LASSO network of their features."
    )
    if study.settings["is_distilled"]:
        yield "The panel was chosen by forward selection, to reproduce that model's scores under added noise."
    else:
        yield "The panel was the head of the selector's ranking, and was fitted to reproduce that model's scores."
    if study.settings["size_is_chosen"]:
        floor = "" if study.settings["is_distilled"] else ", and at least those that the selector kept"
        yield (
            f"It took features while each added about {study.outcome.feature_price:g} to the expected {study.metric}, "
            f"up to {study.settings['max_panel']}{floor}."
        )
    yield "Its model was linear unless hidden units did better on the inner folds, which also calibrated it."
    if study.settings["size_is_chosen"] and not study.settings["beats_chance"]:
        yield "Held-out predictions were no better than chance, so the final panel kept only the selector's selection."


def _scoring(study: Study) -> Iterator[str]:
    yield (
        f"The {study.metric} was {ranged(study.score, named=True)}; intervals use Nadeau and Bengio's correction for "
        "overlapping folds."
    )
    yield (
        f"Baselines on the same folds were the {F_TEST_PANEL} best features by F test with "
        f"{study.outcome.linear_model}, an L1-penalised linear model tuned on inner folds, and a random forest of "
        f"{TREES} trees, which was fitted in the first repeat only."
    )


def _final_model(study: Study) -> Iterator[str]:
    predictors = {
        "constant": "empty, so it predicts the training mean",
        "linear": "linear",
        "network": "a network",
    }
    yield (
        "The final model was fitted to all samples by the same procedure; it has "
        f"{counted(len(study.selected), 'feature')} and is {predictors[study.model.predictor.kind]}."
    )
    if study.validation is None:
        return
    use = f"applied once to {counted(study.validation.samples, 'sample')} of a separate cohort"
    if validated_another_model(study):
        yield (
            "The validation cohort lacked part of that panel, so a second model was chosen again, by the same "
            "procedure, among the features that both cohorts share."
        )
        yield f"That second model was {use}, with bootstrap intervals over subjects."
    else:
        yield f"It was then {use}, with bootstrap intervals over subjects."


def _further_checks(study: Study) -> Iterator[str]:
    if study.covariates:
        covariates = listed(study.settings["covariates"])
        yield f"Added to {covariates}, the markers changed the {study.metric} by {ranged(study.covariates['gain'])}."
    if study.permutations is not None:
        permutations = counted(len(study.permutations.scores), "permutation")
        within = ", within batches," if study.settings["batch"] else ""
        p_value = study.permutations.p_value
        yield f"Repeating the procedure on {permutations} of the outcome by subject{within} gave p = {p_value:.3g}."


def _software(study: Study) -> Iterator[str]:
    software = ", ".join(f"{name} {release}" for name, release in versions().items())
    yield f"Software: {software}; seed {study.settings['seed']}."
