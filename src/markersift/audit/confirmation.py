"""Which of the proposed groupings the values confirm as subjects."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from numpy.typing import NDArray

from markersift.audit.groupings import Grouping, distinct_groupings
from markersift.audit.likeness import Likeness, Profiles, crossed, directions_of, without_means

# A confirmed grouping must stay likely against each other explanation. Those leave fewer strangers, so less is asked.
_LEAST_Z_AGAINST_A_RIVAL = 2.0
_LEAST_CONCORDANCE_AGAINST_A_RIVAL = 0.65
# Samples of one hospital or one week are somewhat alike too, so a long series must show more than a few repeats.
_LEAST_CONCORDANCE_OF_LONG_SERIES = 0.85
# Strangers with neighbouring labels come from about so many groups on either side.
_NEIGHBOURING_GROUPS = 2
# Classes or batches cross a grouping if telling them apart makes this many times more groups.
_CROSSING_RATIO = 1.4
# Smaller strata would leave a mate too few strangers.
_FEWEST_SAMPLES_A_STRATUM = 5
# Groups are runs of rows if this share of the samples that could follow a mate do.
_LEAST_SHARE_IN_RUNS = 0.8
# A factorial design fills at least this share of its cells, and they account for this share of the groups.
_LEAST_FILLED_CELLS = 0.5
_LEAST_SHARE_OF_CELLS = 0.75
# Once its factors are taken out, the samples of one cell correlate less than this, and repeated measurements more.
_REPLICATE_CORRELATION = 0.4


def _count(codes: NDArray) -> int:
    return int(codes.max()) + 1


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
    def _rivals(self) -> list[tuple[Grouping, Likeness]]:
        """The groupings of any size that the values follow, the strongest first: batches, sites, time points."""
        coarse = [one for one in distinct_groupings(self.groupings) if one.count <= len(self.classes) / 2]
        judged = [(one, self._profiles.likeness(one.codes, self.classes, self.known)) for one in coarse]
        followed = [(one, likeness) for one, likeness in judged if likeness.z >= _LEAST_Z_AGAINST_A_RIVAL]
        return sorted(followed, key=lambda rival: rival[1].concordance, reverse=True)

    def _strata(self, grouping: Grouping) -> NDArray:
        """The classes, split by the strong batches or time points that part a grouping's mates and would hide them."""
        strata = self.classes
        for rival, likeness in self._rivals:
            if likeness.concordance >= _LEAST_CONCORDANCE_AGAINST_A_RIVAL and rival.count <= grouping.count / 2:
                finer = crossed(strata, rival.codes)
                parts_mates = _count(crossed(grouping.codes, rival.codes)) > _count(grouping.codes) * _CROSSING_RATIO
                if parts_mates and _count(finer) * _FEWEST_SAMPLES_A_STRATUM <= len(strata):
                    strata = finer
        return strata

    def likeness(self, grouping: Grouping, beyond: Grouping | None = None) -> Likeness:
        """How alike a grouping's mates are, leaving out those that are mates in `beyond` too."""
        known = self.known if beyond is None else beyond.codes
        return self._profiles.likeness(grouping.codes, self._strata(grouping), known)

    def _is_cell_of(self, grouping: Grouping, factors: list[NDArray]) -> bool:
        """Whether the groups are only the combinations of some factors, such as treatment by time point."""
        cells = np.zeros_like(grouping.codes)
        used = []
        for factor in factors:
            finer = crossed(cells, factor)
            if _count(finer) > max(_count(cells), _LEAST_FILLED_CELLS * _count(cells) * _count(factor)):
                cells = finer
                used.append(factor)
        if _count(cells) < _LEAST_SHARE_OF_CELLS * grouping.count:
            return False
        residuals = reduce(without_means, used, self.scores)
        remaining = Profiles.of(residuals).likeness(grouping.codes, np.zeros_like(cells), self.known)
        return remaining.correlation < _REPLICATE_CORRELATION

    def _only_drifts(self, grouping: Grouping, known: NDArray) -> bool:
        """Whether the groups are runs of rows, and a row is as like the next across a boundary as within a group."""
        is_within = np.diff(grouping.codes) == 0
        is_new = np.diff(known) != 0
        are_runs = is_within.sum() >= _LEAST_SHARE_IN_RUNS * (len(known) - grouping.count)
        if not are_runs or not (is_within & is_new).any() or not (~is_within & is_new).any():
            return False
        directions = directions_of(without_means(self.scores, self._strata(grouping)))
        to_next = np.einsum("rc,rc->r", directions[:-1], directions[1:])
        across = np.sort(to_next[~is_within & is_new])
        concordance = np.searchsorted(across, to_next[is_within & is_new]).mean() / len(across)
        return bool(concordance < _LEAST_CONCORDANCE_AGAINST_A_RIVAL)

    def _is_explained_otherwise(self, grouping: Grouping, beyond: Grouping | None, pairs: int) -> bool:
        """Whether mates are only as alike as neighbours, or as the samples of a coarser grouping.

        Drift and age make neighbouring rows or labels alike. Batches, sites and time points are coarser groupings.
        """
        known = self.known if beyond is None else beyond.codes
        strata = self._strata(grouping)

        def fails(rival: NDArray, reach: int | None = None) -> bool:
            for base in strata, self.classes:
                test = self._profiles.likeness(grouping.codes, crossed(base, rival), known, reach)
                # Strata that leave most mates without a stranger test nothing.
                if test.pairs > pairs / 2:
                    return test.concordance < _LEAST_CONCORDANCE_AGAINST_A_RIVAL or test.z < _LEAST_Z_AGAINST_A_RIVAL
            return False

        reach = round(_NEIGHBOURING_GROUPS * grouping.usual_size)
        if fails(self.classes, reach) or self._only_drifts(grouping, known):
            return True
        coarser = [rival.codes for rival, _ in self._rivals if rival.count <= grouping.count / 2]
        # A person's age looks like a rival, until the pairs within the person are left out.
        rivals = [
            codes
            for codes in coarser
            if self._profiles.likeness(codes, self.classes, grouping.codes).z >= _LEAST_Z_AGAINST_A_RIVAL
        ]
        if any(map(fails, rivals)):
            return True
        factors = [one for one in (self.classes, *rivals) if _count(crossed(grouping.codes, one)) == grouping.count]
        factors.sort(key=_count)
        return self._is_cell_of(grouping, factors) or self._is_cell_of(grouping, factors[::-1])

    def confirms(self, grouping: Grouping, beyond: Grouping | None = None) -> bool:
        """Whether mates are alike, and for no other reason that the cohort shows."""
        likeness = self.likeness(grouping, beyond)
        if beyond is None and grouping.is_long and likeness.concordance < _LEAST_CONCORDANCE_OF_LONG_SERIES:
            return False
        return likeness.is_confirmed and not self._is_explained_otherwise(grouping, beyond, likeness.pairs)

    def confirmed(self, classes: NDArray) -> list[Grouping]:
        """The groupings that could be subjects and are confirmed, the most convincing first.

        Labels may begin afresh in each of `classes`, of shape (samples,).
        """
        proposals = [one.without_placeholders() for one in distinct_groupings(self.groupings)]
        for whole in [one for one in proposals if not one.is_batch]:
            split = whole.within(classes)
            if split.count >= _CROSSING_RATIO * whole.count:
                proposals.append(split)
        possible = [one for one in distinct_groupings(proposals) if one.could_be_subjects]
        batches = [one for one in self.groupings if one.is_batch]
        possible = [one for one in possible if not any(map(one.mostly_equals, batches))]
        return sorted(filter(self.confirms, possible), key=self._merit, reverse=True)

    def _merit(self, grouping: Grouping) -> float:
        """Grows with the samples that have a mate, and falls with each mate that is no more alike than a stranger."""
        with_mates = grouping.sizes[grouping.sizes > 1].sum()
        return (self.likeness(grouping).concordance - 1 / 2) ** 2 * with_mates
