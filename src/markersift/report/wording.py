"""A study's answer and its verdicts, in words."""

from markersift.prose import counted
from markersift.report.formatting import listed, number, ranged
from markersift.report.kinds import kind_of
from markersift.stats.intervals import Interval
from markersift.study.recipe import LINEAR_BASELINES
from markersift.study.result import Study

# In the score's own units. It only chooses between two sentences, both of which say that no gain is established.
_GAIN_WORTH_NAMING = 0.03
_MAJORITY = 0.5


def answer(study: Study) -> list[str]:
    """Three paragraphs: what was found, how well it predicts, and whether the network helped."""
    return [_what_was_found(study), _how_well(study), _verdict(study)]


def judgement(gain: Interval) -> str:
    """What a paired difference from a baseline shows."""
    if gain.low > 0:
        return "this study wins"
    if gain.high < 0:
        return "the baseline wins"
    return "no clear difference"


def failure(what: str, error: Exception) -> str:
    """A fault of markersift's own, with enough of its cause to report it."""
    return f"{what} ({type(error).__name__}: {error}). The study's results are not affected."


def validated_another_model(study: Study) -> bool:
    """Whether the validation cohort lacked part of the panel, so that its score is not the saved model's."""
    return study.validation is not None and study.validation.features != study.selected


def fixed_terms(study: Study) -> list[str]:
    """The columns that the study was adjusted for."""
    settings = study.settings
    return [*settings["covariates"], *settings["batch"], *filter(None, [settings["run_order"]])]


def _what_was_found(study: Study) -> str:
    features = counted(len(study.markers), "feature")
    aim = kind_of(study).aim()
    if not study.selected:
        beyond = f", beyond {listed(fixed_terms(study))}," if fixed_terms(study) else ""
        return f"Nothing was found: none of the {features} helps to {aim}{beyond} clearly enough to be selected."
    sentence = f"A panel of {len(study.selected)} of the {features} was chosen to {aim}: {listed(study.selected)}"
    if study.interactions:
        sentence += f"; {listed(study.interactions[0].features)} act together"
    return f"{sentence}."


def _how_well(study: Study) -> str:
    sentence = f"{_where_scored(study)} the {study.metric} was {ranged(study.score, named=True)}"
    beats_chance = study.score.low > study.outcome.chance
    if not beats_chance:
        sentence += ", which is not clearly better than chance"
    if study.validation is not None and study.metric in study.validation.scores:
        sentence += f", and in the validation cohort {ranged(study.validation.scores[study.metric])}"
        if validated_another_model(study):
            sentence += ", for a model chosen again among the features that both cohorts share"
    return " ".join([f"{sentence}.", *_beyond_the_covariates(study)])


def _where_scored(study: Study) -> str:
    if site := study.settings["hold_out"]:
        return f"With each '{site}' held out in turn,"
    if batches := study.settings["batch"]:
        return f"On held-out samples, compared within each {listed([repr(name) for name in batches])},"
    return "On held-out samples"


def _beyond_the_covariates(study: Study) -> list[str]:
    """What the markers add to the covariates, and which columns perhaps should have been covariates."""
    sentences = []
    if study.covariates:
        covariates = listed(study.settings["covariates"])
        alone = f"{covariates} alone ({study.metric} {number(study.covariates['alone'].value)})"
        gain = study.covariates["gain"]
        if gain.low > 0:
            sentences.append(f"The markers add {ranged(gain)} to {alone}.")
        else:
            sentences.append(f"The markers add nothing that can be measured to {alone}: {ranged(gain)}.")
    if unadjusted := study.settings["unadjusted"]:
        sentences.append(f"The outcome also goes with {listed(unadjusted)}, which this result is not adjusted for.")
    return sentences


def _verdict(study: Study) -> str:
    sentence = _against_linear_baselines(study)
    forest = study.baselines["random forest"]
    if forest.gain.high < 0:
        sentence += f"; a random forest on all features did better ({number(forest.score.value)})"
    return f"{sentence}."


def _against_linear_baselines(study: Study) -> str:
    """Whether the method bought anything over the better of the linear baselines."""
    best_name = max(LINEAR_BASELINES, key=lambda name: study.baselines[name].score.value)
    best = study.baselines[best_name]
    detail = f"({best_name}, {study.metric} {number(best.score.value)})"
    subject = "The network" if study.folds["is_network"].mean() > _MAJORITY else "This method"
    if all(study.baselines[name].gain.low > 0 for name in LINEAR_BASELINES):
        return f"{subject} did better than the best linear baseline {detail}, by {ranged(best.gain)}"
    if best.gain.high < 0:
        return f"A linear baseline did better {detail}, so the network bought nothing here"
    if best.gain.value > _GAIN_WORTH_NAMING:
        return f"{subject} scored above the best linear baseline {detail}, but by too little to rule out chance"
    return f"The network bought nothing that can be measured here: a linear baseline does about as well {detail}"
