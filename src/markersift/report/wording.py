"""A study's answer and its verdicts, in words."""

from markersift.prose import counted
from markersift.report.formatting import listed, number, ranged
from markersift.report.kinds import kind_of
from markersift.stats.intervals import Interval
from markersift.study.recipe import FOREST, LINEAR_BASELINES
from markersift.study.result import Study

# In the score's own units. It only chooses between two sentences, both of which say that no difference is established.
_DIFFERENCE_WORTH_NAMING = 0.03


def answer(study: Study) -> list[str]:
    """Three paragraphs: what was found, how well it predicts, and how that compares with other models."""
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
    if in_panel := [one.features for one in study.interactions if set(one.features) <= set(study.selected)]:
        sentence += f"; {listed(in_panel[0])} act together"
    return " ".join([f"{sentence}.", *_discoveries_in_panel(study)])


def _discoveries_in_panel(study: Study) -> list[str]:
    """How the panel and the discoveries differ, where the method states an error rate."""
    if study.discoveries is None or not study.selected:
        return []
    rate = f"at a false discovery rate of {study.selector.fdr:g}"
    if not study.discoveries and len(study.selected) == 1:
        return [f"It is not a discovery {rate}."]
    if not study.discoveries:
        return [f"No single feature is a discovery {rate}: the panel is a signature, which predicts only as a whole."]
    inside = len(set(study.discoveries) & set(study.selected))
    outside = len(study.discoveries) - inside
    share = "All" if inside == len(study.selected) > 1 else inside or "None"
    sentences = [f"{share} of the panel {'is a discovery' if inside == 1 else 'are discoveries'} {rate}."]
    if 0 < inside < len(study.selected):
        sentences.append("The rest of it was chosen for prediction, and is not established feature by feature.")
    if outside:
        sentences.append(f"The panel does without {outside} more {'discovery' if outside == 1 else 'discoveries'}.")
    return sentences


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
    best = max(LINEAR_BASELINES, key=lambda name: study.baselines[name].score.value)
    linear = study.baselines[best]
    of_all = f"A model of all the features scored {number(study.all_features.value)}."
    if not study.selected:
        return f"{of_all} The best linear baseline ({best}) scored {number(linear.score.value)}."
    sentences = [
        of_all,
        f"The best linear baseline ({best}) scored {number(linear.score.value)}: {_against(linear.gain)}.",
    ]
    forest = study.baselines[FOREST]
    if forest.gain.high < 0:
        sentences.append(f"A random forest scored {number(forest.score.value)}: {_against(forest.gain)}.")
    return " ".join(sentences)


def _against(gain: Interval) -> str:
    """A paired difference from a baseline, with a gain and a loss worded alike."""
    if gain.low > 0:
        return f"the panel did better, by {ranged(gain)}"
    if gain.high < 0:
        return f"the panel did worse, by {ranged(Interval(-gain.value, -gain.high, -gain.low))}"
    if abs(gain.value) > _DIFFERENCE_WORTH_NAMING:
        return f"the panel scored {'higher' if gain.value > 0 else 'lower'}, but chance cannot be ruled out"
    return "the panel does about as well"
