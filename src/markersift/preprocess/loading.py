"""What the steps that even out the samples' loading have in common."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from markersift.design import Design
from markersift.preprocess.step import Step
from markersift.stats.association import follows

WIDE = 50
"""With fewer features, a table is a clinical one or a targeted panel, whose common factor is usually biology."""


def loading_warnings(log_loading: NDArray, design: Design) -> list[str]:
    """Say if the samples' loading follows the outcome."""
    if not follows(design.outcome.response(), log_loading[:, None], design.n_subjects).item():
        return []
    return [
        "The samples' overall level follows the outcome. It was evened out, so the markers are changes against the "
        "other features. It may come from how the samples were collected or loaded; if it is the biology that you are "
        "after, give --normalise none."
    ]


@dataclass(frozen=True)
class Normalisation(Step):
    """A step that measures each sample's loading on a few columns, `references`, and gives the columns `kept`."""

    references: NDArray
    kept: NDArray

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
