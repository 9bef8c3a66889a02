"""From prepared samples to a teacher, a panel's order and size, and its student."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from markersift.design import Design
from markersift.methods.panel.fit import Fit
from markersift.methods.panel.hidden import draw_directions
from markersift.methods.panel.members import MOST_SCREENED
from markersift.methods.panel.student import Lesson, column_noise
from markersift.methods.panel.table import TINY, Table
from markersift.methods.panel.teacher import best_scales, held_out_scores, teach
from markersift.units import Term

FEATURE_PRICE = 0.003
"""A feature is worth measuring if it adds this share to what the panel explains of the teacher. Near a perfect score
a small gain removes much of the error that is left, so the price falls with the teacher's own error."""
# The hidden layer's price, on the same scale. It is higher, since the model can then not be written as an equation.
_NETWORK_PRICE = 0.01
# That price is taken of at least this share of the outcome's variance, so that it does not vanish on noise.
_LEAST_EXPLAINED = 0.05
# In-sample scores repeat the outcome's noise, and held-out ones that of the folds. A mixture has less of both.
_HELD_OUT_SHARE = 1 / 3


class Student(NamedTuple):
    """A panel's fit, and centred scores (outputs, samples) from inner folds that chose their panels without them."""

    fit: Fit
    held_out: NDArray


class Distillation:
    """A teacher of standardised features Z (samples, features) and the search's `terms`, and its students.

    Attributes
    ----------
    table : Table
    teacher : Teacher
    order : ndarray
        Up to `most` features, in the order in which they enter a panel.
    """

    def __init__(
        self, Z: NDArray, design: Design, terms: Sequence[Term], most: int, random: np.random.Generator
    ) -> None:
        self.table = table = Table(Z, design, terms)
        self._directions = draw_directions(min(Z.shape[1], MOST_SCREENED), random)
        self.teacher = teacher = teach(table, self._directions, random)
        self._noise = column_noise(table, random)
        in_sample = table.whole.adjusted(teacher.fit.scores)
        scores = in_sample + _HELD_OUT_SHARE * (teacher.held_out - in_sample)
        self._lesson = Lesson(table, table.whole, scores, teacher.fit.slopes, self._noise)
        self._most = most
        self.order = self._lesson.order(most)

    @cached_property
    def _rehearsals(self) -> list[tuple[Lesson, NDArray]]:
        """Each inner fold's lesson from its own teacher, and the order that comes of it."""
        lessons = [
            Lesson(self.table, split, split.adjusted(taught.scores), taught.slopes, self._noise)
            for split, taught in zip(self.teacher.splits, self.teacher.inner_fits, strict=True)
        ]
        return [(lesson, lesson.order(self._most)) for lesson in lessons]

    def worthwhile_size(self, most: int) -> int:
        """The size, up to `most`, past which features add less than their price.

        They must earn it twice: on held-out samples, and in the final order. Both follow the teacher's scores and not
        the outcome with its noise, so the choice is steady from seed to seed.
        """
        most = min(most, len(self.order))
        if most <= 1:
            return most
        teacher = self.teacher
        paths = [lesson.by_size(order, most).scores for lesson, order in self._rehearsals]
        scores = held_out_scores(teacher.splits, paths)
        covariances = (scores * teacher.held_out).sum((1, 2)).clip(0)
        on_held_out = np.square(covariances) / np.square(scores).sum((1, 2)).clip(TINY)
        in_final_order = self._lesson.by_size(self.order, most).explained
        prices = FEATURE_PRICE * (1 - teacher.explained) * np.arange(most)
        return min(int((np.log(curve + TINY) - prices).argmax()) for curve in (on_held_out, in_final_order)) + 1

    def fit(self, features: NDArray, is_network: bool) -> Fit:
        """The student on some features."""
        linear = self._lesson.linear(features)
        return self._lesson.curved(linear, self._directions) if is_network else linear

    def student(self, features: NDArray) -> Student:
        """The student on a panel. It has a hidden layer only if that earns its price on the inner folds."""
        linear = []
        curved = []
        for lesson, order in self._rehearsals:
            linear.append(lesson.linear(order[: len(features)]))
            curved.append(lesson.curved(linear[-1], self._directions))
        is_network = self._is_worthwhile(linear, curved)
        rehearsed = [fit.scores for fit in (curved if is_network else linear)]
        return Student(self.fit(features, is_network), held_out_scores(self.teacher.splits, rehearsed, adjusted=False))

    def teacher_as_student(self) -> Student:
        """The model of all features, in the form of a panel's."""
        rehearsed = [fit.scores for fit in self.teacher.inner_fits]
        return Student(self.teacher.fit, held_out_scores(self.teacher.splits, rehearsed, adjusted=False))

    def _is_worthwhile(self, linear: list[Fit], curved: list[Fit]) -> bool:
        teacher = self.teacher
        wanted = self._lesson.softened(teacher.held_out)
        scores = np.array([held_out_scores(teacher.splits, [fit.scores for fit in fits]) for fits in (linear, curved)])
        of_linear, of_curved = np.square(scores * best_scales(scores, wanted)[:, None, None] - wanted).sum((1, 2))
        explained = np.square(self.table.whole.targets).sum() * max(teacher.explained, _LEAST_EXPLAINED)
        return bool(of_linear - of_curved > _NETWORK_PRICE * explained * (1 - teacher.explained))
