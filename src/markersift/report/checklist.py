"""The DOME checklist (Walsh et al. 2021), filled in as far as a study knows. None is left to its authors."""

from markersift.prose import counted
from markersift.report.formatting import listed, number, ranged
from markersift.report.kinds import kind_of
from markersift.report.methods_section import how_split, method_in_words
from markersift.study.recipe import FOREST
from markersift.study.result import Study

Answers = dict[str, str | None]


def dome_checklist(study: Study) -> dict[str, Answers]:
    """The answers by topic, under each of the four headings."""
    return {
        "Data": _data(study),
        "Optimisation": _optimisation(study),
        "Model": _model(study),
        "Evaluation": _evaluation(study),
    }


def _data(study: Study) -> Answers:
    outcome = next(iter(study.outcome.describe(study.target).values()))
    subjects = study.settings["subjects"]
    separate = "There was no separate test cohort."
    if study.validation is not None:
        separate = f"A separate cohort had {counted(study.validation.samples, 'sample')}."
    repeats = f"The {len(study.prepared):,} samples came from {subjects:,} subjects, each kept whole in every split."
    if subjects == len(study.prepared):
        repeats = "No repeats of one subject were given or found, so each sample counted as one subject."
    return {
        "Source of the data": None,
        "Size": f"{study.description['Shape']}. The outcome was {outcome}.",
        "Splits": f"By {how_split(study)}. {separate}",
        "Independence of the splits": repeats,
        "Availability of the data": None,
    }


def _optimisation(study: Study) -> Answers:
    predictor = study.model.predictor.state()
    outputs = study.outcome.n_network_outputs
    is_linear = study.model.predictor.kind != "network"
    parameters = f"{(len(predictor['weights']) + 1) * outputs:,} in the {'model' if is_linear else 'output layer'}"
    frequencies = study.markers["frequency"][study.markers["selected"]]
    chosen = f" The folds chose them {frequencies.mean():.0%} of the time on average." if study.selected else ""
    return {
        "Algorithm": f"Selection by {method_in_words(study)}. The panel's model imitates one of all features.",
        "Use of other predictors": "The panel learned from a model of all features, on the same training samples.",
        "Encoding": "As under 'Data and preparation'. Every step was learned within the training folds.",
        "Parameters": f"{parameters}, for {counted(study.settings['subjects'], 'subject')}.",
        "Features": f"{len(study.selected)} of {len(study.markers):,}, selected on training samples only.{chosen}",
        "Overfitting and underfitting": (
            "Every score of a model is held out. A model of all features, and a random forest, show what more "
            f"flexibility gives: {number(study.all_features.value)} and "
            f"{number(study.baselines[FOREST].score.value)}, beside the panel's {number(study.score.value)}."
        ),
        "Regularisation": "Ridge penalties and a calibration slope, both from inner folds.",
        "Availability of the settings": "In summary.json, with the seed and the versions.",
    }


def _model(study: Study) -> Answers:
    is_network = study.model.predictor.kind == "network"
    return {
        "Interpretability": "A network, with each feature's fitted shape." if is_network else "A linear equation.",
        "Output": f"The {kind_of(study).output_name()}, and what follows from it.",
        "Time for a prediction": None,
        "Availability of the software": "markersift has the MIT licence. The model is model.safetensors.",
    }


def _evaluation(study: Study) -> Answers:
    others = [f"{name} ({number(one.score.value)})" for name, one in study.baselines.items()]
    if study.known_marker:
        others.append(f"{study.known_marker.name} alone ({number(study.known_marker.score.value)})")
    separate = ", and one test on a separate cohort" if study.validation else ""
    return {
        "Method": f"Nested cross-validation{separate}.",
        "Measures": f"{', '.join(study.scores)}.",
        "Comparison": f"On the same folds, with paired intervals: {listed(others)}.",
        "Confidence": f"{study.metric} {ranged(study.score, named=True)}.",
        "Availability of the results": "Each sample's held-out prediction is in predictions.csv.",
    }
