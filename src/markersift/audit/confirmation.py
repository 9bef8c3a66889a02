"""Which of the proposed groupings the values confirm as subjects."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from markersift.audit.groupings import Grouping, distinct_groupings
from markersift.audit.likeness import Likeness, Profiles, crossed, without_means

# A confirmed grouping must stay likely against each other explanation. Those leave fewer strangers, so less is asked.
_LEAST_Z_AGAINST_A_RIVAL = 2.0
# Strangers with neighbouring labels come from about so many groups on either side.
_NEIGHBOURING_GROUPS = 2
# Labels begin afresh in each class if telling the classes apart makes this many times more groups.
_RESTART_RATIO = 1.4
# A factorial design fills at least this share of its cells.
_LEAST_FILLED_CELLS = 0.5
# Once its factors are taken out, the samples of one cell correlate less than this, and repeated measurements more.
_REPLICATE_CORRELATION = 0.4


@dataclass(frozen=True)
class Evidence:
    """A cohort's values, and the groupings that might explain why some samples are alike.

    Attributes
    ----------
    scores : ndarray of shape (samples, columns)
        Normal scores.
    classes : ndarray of shape (samples,)
        Strangers always come from the class of the mate that they stand in for.
    groupings : list of Grouping
    known : ndarray of shape (samples,)
        Samples that share this code are never compared.
    """

    scores: NDArray
    classes: NDArray
    groupings: list[Grouping]
    known: NDArray

    @cached_property
    def _profiles(self) -> Profiles:
        return Profiles.of(self.scores)

    @cached_property
    def _rivals(self) -> list[Grouping]:
        """The groupings of any size that the values follow: batches, sites, sexes, time points."""
        return [one for one in distinct_groupings(self.groupings) if self.likeness(one).z >= _LEAST_Z_AGAINST_A_RIVAL]

    def likeness(self, grouping: Grouping, beyond: Grouping | None = None) -> Likeness:
        """How alike a grouping's mates are, leaving out those that are mates in `beyond` too."""
        return self._profiles.likeness(grouping.codes, self.classes, self.known if beyond is None else beyond.codes)

    def _is_cell_of(self, grouping: Grouping, rivals: list[Grouping]) -> bool:
        """Whether the groups are only the combinations of some factors, such as treatment by time point."""
        cells = crossed(self.classes, self.classes)
        possible_cells = cells.max() + 1
        residuals = without_means(self.scores, cells)
        for rival in sorted(rivals, key=lambda one: one.count):
            finer = crossed(cells, rival.codes)
            if finer.max() > cells.max() and crossed(grouping.codes, rival.codes).max() < grouping.count:
                possible_cells *= rival.count
                cells = finer
                residuals = without_means(residuals, rival.codes)
        are_the_cells = cells.max() + 1 == grouping.count == crossed(cells, grouping.codes).max() + 1
        if not are_the_cells or grouping.count < _LEAST_FILLED_CELLS * possible_cells:
            return False
        remaining = Profiles.of(residuals).likeness(grouping.codes, np.zeros_like(cells), self.known)
        return remaining.correlation < _REPLICATE_CORRELATION

    def is_explained_otherwise(self, grouping: Grouping, beyond: Grouping | None = None) -> bool:
        """Whether mates are only as alike as samples with neighbouring labels, or as those of a coarser grouping.

        Drift and age make neighbouring labels alike. Batches, sites and time points are coarser groupings.
        """
        known = self.known if beyond is None else beyond.codes
        coarser = [one for one in self._rivals if one.count <= grouping.count / 2]
        rivals = [one for one in coarser if self.likeness(one, grouping).z >= _LEAST_Z_AGAINST_A_RIVAL]
        reach = round(_NEIGHBOURING_GROUPS * grouping.usual_size)
        tests = [self._profiles.likeness(grouping.codes, self.classes, known, reach)]
        tests += [self._profiles.likeness(grouping.codes, crossed(self.classes, one.codes), known) for one in rivals]
        # A rival that leaves most mates without a stranger cannot be tested in this way.
        fewest_pairs = self.likeness(grouping, beyond).pairs / 2
        for test in tests:
            if test.pairs > fewest_pairs and not (test.is_large and test.z >= _LEAST_Z_AGAINST_A_RIVAL):
                return True
        return bool(rivals) and self._is_cell_of(grouping, rivals)

    def confirms(self, grouping: Grouping, beyond: Grouping | None = None) -> bool:
        """Whether mates are alike, and for no other reason that the cohort shows."""
        return self.likeness(grouping, beyond).is_confirmed and not self.is_explained_otherwise(grouping, beyond)

    def confirmed(self, classes: NDArray) -> list[Grouping]:
        """The groupings that could be subjects and are confirmed, the most convincing first.

        Labels may begin afresh in each of `classes`, of shape (samples,).
        """
        proposals = [one.without_placeholders() for one in distinct_groupings(self.groupings)]
        for whole in list(proposals):
            split = whole.within(classes)
            if split.count >= _RESTART_RATIO * whole.count:
                proposals.append(split)
        possible = [one for one in distinct_groupings(proposals) if one.could_be_subjects]
        return sorted(filter(self.confirms, possible), key=self._merit, reverse=True)

    def _merit(self, grouping: Grouping) -> float:
        """Grows with the samples that have a mate, and falls with each mate that is no more alike than a stranger."""
        with_mates = grouping.sizes[grouping.sizes > 1].sum()
        return (self.likeness(grouping).concordance - 1 / 2) ** 2 * with_mates
