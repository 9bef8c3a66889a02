"""What the steps that even out the samples' loading have in common."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from markersift.design import Design
from markersift.preprocess.dataset import Dataset
from markersift.preprocess.step import Step
from markersift.stats.association import follows

WIDE = 50
"""With fewer features, a table is a clinical one or a targeted panel, whose common factor is usually biology."""
# A feature has a floor if this share of its values lie at its lowest, and a table if this share of its features do.
_FLOORED = 0.1


@dataclass(frozen=True)
class Normalisation(Step):
    """A step that measures each sample's loading on a few columns, `references`, and gives the columns `kept`.

    If it `is_confounder`, the loading is passed on as a nuisance, for the selection to adjust for.
    """

    references: NDArray
    kept: NDArray
    is_confounder: bool = field(default=False, kw_only=True)

    def judged(self, log_loading: NDArray, data: Dataset[Design]) -> Self:
        """The step with a warning, if the training samples' loading follows the outcome."""
        if not follows(data.design.outcome.response(), log_loading[:, None], data.design.n_subjects).item():
            return self
        warning = (
            "The samples' overall level follows the outcome. It was evened out, so the markers are changes against "
            "the other features. It may come from how the samples were collected or loaded; if it is the biology that "
            "you are after, give --normalise none."
        )
        # A weakly loaded sample loses more values below the limit of detection, and no scaling brings those back.
        has_floor = (np.fmin.reduce(data.X) == data.X).mean(0) > max(_FLOORED, 1 / len(data.X))
        if has_floor.mean() < _FLOORED:
            return replace(self, warnings=[warning])
        warning += " Since it also decides what is detected, the selection was adjusted for it."
        return replace(self, warnings=[warning], is_confounder=True)

    def origins(self, outputs: NDArray) -> NDArray:
        return self.kept[outputs]

    def restrict(self, outputs: NDArray) -> tuple[Self, NDArray]:
        wanted = self.kept[outputs]
        # A model without features must not ask for references.
        others = np.setdiff1d(self.references, wanted) if len(wanted) else wanted
        inputs = np.concatenate([wanted, others])
        place = {column: position for position, column in enumerate(inputs)}
        references = np.array([place[column] for column in self.references] if len(wanted) else [], dtype=int)
        return replace(self, references=references, kept=np.arange(len(wanted))), inputs
