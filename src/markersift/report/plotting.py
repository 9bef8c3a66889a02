"""Any one of the report's figures, by its name."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from markersift.errors import InputError
from markersift.prose import examples
from markersift.report.drawing import styled
from markersift.report.gallery import fonts_of, plan_figures
from markersift.report.labels import Labels
from markersift.study.result import Ranking


def plot(study: Ranking, name: str, features: Sequence[str] | str | None = None) -> Figure:
    """Draw one of the report's figures.

    Parameters
    ----------
    study : Study or Ranking
    name : str
        As its file is called, such as "pca", "volcano", "heat-map", "marker-values", "roc" or "learning-curve".
    features : str or sequence of str, optional
        For "marker-values", "heat-map" and the figures of spectra: the features to show, by their own names or by
        their genes or compounds.

    Returns
    -------
    Figure
        A notebook shows it, and `savefig` writes it.
    """
    names = Labels(study)
    wanted = [features] if isinstance(features, str) else [] if features is None else list(features)
    known = {names[feature]: feature for feature in study.prepared} | {feature: feature for feature in study.prepared}
    if unknown := [feature for feature in wanted if feature not in known]:
        raise InputError(
            f"There is no feature {examples(unknown)} among those that passed the filter.", option="features"
        )
    chosen = list(dict.fromkeys(known[feature] for feature in wanted))
    planned = {one.name: one for one in plan_figures(study, names, chosen)}
    spelt = name.lower().replace("_", "-").replace(" ", "-")
    if spelt not in planned:
        text = f"This result has no figure '{name}'. Try {examples(planned, len(planned))}."
        raise InputError(text, option="name", choices=list(planned))
    with styled(fonts_of(study, names)):
        figure = planned[spelt].draw()
    if figure is None:
        raise InputError(f"This result has nothing to show in the figure '{spelt}'.", option="name")
    return figure
