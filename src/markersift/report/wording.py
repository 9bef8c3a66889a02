"""A study in words: the answer, the verdicts and the methods paragraph."""

from importlib.metadata import version

from markersift import __version__
from markersift.errors import counted
from markersift.study.baselines import F_TEST_PANEL, LINEAR_BASELINES, TREES
from markersift.study.procedure import INNER_FOLDS, LARGE_PANEL
from markersift.study.result import Study
from markersift.study.scores import Interval


def number(value: float, like: float | None = None) -> str:
    """Two decimals; three where it, or the estimate that it goes with, is tiny or near 1; fewer for large units."""
    size = abs(value if like is None else like)
    decimals = 3 if 0.95 < size <= 1 or size < 0.05 else 2 if size < 10 else 1 if size < 100 else 0
    return f"{value:.{decimals}f}".replace("-", "−")


def ranged(interval: Interval, named: bool = False) -> str:
    """An estimate with its interval."""
    value, low, high = (number(part, interval.value) for part in interval)
    return f"{value} ({'95% interval ' if named else ''}{low} to {high})"


def q_value(value: float, rate: float) -> str:
    """A q-value, never rounded to the wrong side of the rate that selects."""
    if value < 0.0001:
        return "< 0.0001"
    return f"> {rate:g}" if float(f"{value:.2g}") <= rate < value else f"{value:.2g}"


def listed(names: list[str], limit: int = 6) -> str:
    """Names in a sentence."""
    names = names if len(names) <= limit else [*names[: limit - 1], f"{len(names) - limit + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def failure(what: str, error: Exception) -> str:
    """A fault of markersift's own, with enough of its cause to report it."""
    return f"{what} ({type(error).__name__}: {error}). The study's results are not affected."


def versions() -> dict[str, str]:
    return {"markersift": __version__} | {name: version(name) for name in ("torch", "scikit-learn", "numpy")}


def beats_chance(study: Study) -> bool:
    return study.score.low > (0 if study.outcome.is_regression else 0.5)


def judgement(gain: Interval) -> str:
    """What a paired difference shows."""
    return "this study wins" if gain.low > 0 else "the baseline wins" if gain.high < 0 else "no clear difference"


def verdict(study: Study) -> str:
    """Whether the method bought anything over the better of the linear baselines."""
    name = max(LINEAR_BASELINES, key=lambda name: study.baselines[name].score.value)
    other = study.baselines[name]
    detail = f"({name}, {study.metric} {number(other.score.value)})"
    subject = "The network" if study.folds["is_network"].mean() > 0.5 else "This method"
    if all(study.baselines[linear].gain.low > 0 for linear in LINEAR_BASELINES):
        return f"{subject} did better than the best linear baseline {detail}, by {ranged(other.gain)}."
    if other.gain.high < 0:
        return f"A linear baseline did better {detail}, so the network bought nothing here."
    if other.gain.value > 0.03:
        return f"{subject} scored above the best linear baseline {detail}, but by too little to rule out chance."
    return f"The network bought nothing that can be measured here: a linear baseline does about as well {detail}."


def answer(study: Study) -> list[str]:
    """Three sentences: what was found, how well it predicts, and whether the network helped."""
    features, classes = counted(len(study.markers), "feature"), study.model.classes
    if classes is not None and len(classes) == 2:
        aim = (
            f"{classes[1]} from {classes[0]}"
            if isinstance(classes[0], str)
            else f"{study.model.target} {classes[1]} from {classes[0]}"
        )
        aim = f"tell {aim}"
    else:
        aim = f"predict '{study.model.target}'"
    if study.selected:
        together = f"; {listed(list(study.interactions[0].features))} act together" if study.interactions else ""
        found = f"A panel of {len(study.selected)} of the {features} was chosen to {aim}: "
        found += f"{listed(study.selected)}{together}."
    else:
        found = f"Nothing was found: none of the {features} helps to {aim} clearly enough to be selected."
    scored = f"On held-out samples the {study.metric} was {ranged(study.score, named=True)}"
    scored += "" if beats_chance(study) else ", which is not clearly better than chance"
    if study.validation is not None and study.metric in study.validation.scores:
        scored += f", and in the validation cohort {ranged(study.validation.scores[study.metric])}"
    forest, compared = study.baselines["random forest"], verdict(study)
    if forest.gain.high < 0:
        compared = f"{compared[:-1]}; a random forest on all features did better ({number(forest.score.value)})."
    return [found, f"{scored}.", compared]


def methods(study: Study) -> str:
    """A paragraph for a paper, with this run's numbers."""
    settings, kind = study.settings, study.model.predictor.kind
    linear = "ridge regression" if study.outcome.is_regression else "logistic regression with a ridge penalty"
    rate = f" at a false discovery rate of {study.selector.fdr:g}" if hasattr(study.selector, "q_values_") else ""
    choices = (
        f"The panel's size (all of that selection, or at least {LARGE_PANEL}) and the"
        if settings["size_is_chosen"]
        else "The"
    )
    model = {
        "constant": "empty, so it predicts the training mean",
        "linear": linear,
        "network": "an ensemble of five networks",
    }[kind]
    sentences = [
        f"We analysed {counted(len(study.values), 'sample')} from {counted(settings['subjects'], 'subject')}, with "
        f"{counted(len(study.markers), 'feature')}.",
        f"Performance was estimated by stratified {settings['folds']}-fold cross-validation "
        f"({counted(settings['repeats'], 'repeat')}), with each subject's samples kept in one fold.",
        *(
            [
                f"Each spectrum was averaged in bins of {study.model.peaks.bins.ppm:g} "
                "ppm, square-root transformed and "
                "smoothed, and its SNIP baseline was removed. Within each training fold, spectra were normalised and "
                "aligned to their mean, whose peaks were the features."
            ]
            if study.model.peaks
            else []
        ),
        "Within each training fold, features were filtered for missing values, log-transformed if skewed, imputed and "
        f"standardised, then selected by {' '.join(settings['method'].split())}{rate}.",
        f"{choices} choice between {linear} and a neural network came from an inner {INNER_FOLDS}-fold "
        "cross-validation that repeated those steps, taking the simplest that tied with the best.",
        f"The {study.metric} was {ranged(study.score, named=True)}; intervals use Nadeau and Bengio's correction for "
        "overlapping folds.",
        f"Baselines on the same folds were the {F_TEST_PANEL} best features by F test with {linear}, an L1-penalised "
        f"linear model tuned on inner folds, and a random forest of {TREES} trees.",
        f"The final model was fitted to all samples by the same procedure; "
        f"it has {counted(len(study.selected), 'feature')} "
        f"and is {model}.",
    ]
    if study.covariates:
        sentences.append(
            f"Added to {listed(settings['covariates'])}, the markers changed the {study.metric} "
            f"by {ranged(study.covariates['gain'])}."
        )
    if study.permutations is not None:
        shuffles = counted(len(study.permutations.scores), "permutation")
        sentences.append(
            f"Repeating the procedure on {shuffles} of the outcome by subject "
            f"gave p = {study.permutations.p_value:.3g}."
        )
    if study.validation is not None:
        sentences.append(
            f"It was then applied once to {counted(study.validation.samples, 'sample')} of a separate cohort, "
            "with bootstrap intervals over subjects."
        )
    software = ", ".join(f"{name} {release}" for name, release in versions().items())
    return " ".join([*sentences, f"Software: {software}; seed {settings['seed']}."])
