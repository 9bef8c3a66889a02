"""The likelihood of two or more classes."""

from itertools import combinations

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from markersift.network.likelihoods.base import Likelihood, LinearEstimate, Ordering
from markersift.network.likelihoods.newton import newton_step
from markersift.network.losses import Loss, cross_entropy, predicted_classes, probabilities
from markersift.network.standard_scores import standardised

# These two only save time. The Newton decrement is twice the log-likelihood that a step is expected to gain.
_MOST_NEWTON_STEPS = 12
_CONVERGED_DECREMENT = 0.1
# These two only save time: the sweeps over many classes, and the change in the probabilities that ends them.
_MOST_SWEEPS = 10
_SETTLED = 0.003
# These two keep Newton's method from overshooting where the classes are nearly separated.
_LARGEST_STEP = 3
_LEAST_VARIANCE = 1e-4


def _fit_logistic(
    predictors: Tensor, target: Tensor, penalty: Tensor, coefficients: Tensor, rest: Tensor | float
) -> Tensor:
    """Fit one class against the rest, whose joint logit is held. `coefficients` are updated in place.

    Gives their standard errors.
    """
    for _ in range(_MOST_NEWTON_STEPS):
        probability = (coefficients.float() @ predictors - rest).sigmoid()
        variance = (probability * (1 - probability)).clamp(min=_LEAST_VARIANCE)
        newton = newton_step(predictors, coefficients, target - probability, variance, penalty)
        damping = max(1.0, float(newton.step.abs().max()) / _LARGEST_STEP)
        coefficients += newton.step / damping
        if newton.step @ newton.gradient < _CONVERGED_DECREMENT:
            break
    return newton.standard_errors


class Multinomial(Likelihood):
    """Outputs are logits: one for two classes, and one a class for more."""

    score_name = "accuracy"

    @property
    def loss(self) -> Loss:
        return cross_entropy

    def fit_linear(self, predictors: Tensor, targets: Tensor, penalty: Tensor, start: Tensor) -> LinearEstimate:
        """Logistic regression. Many classes are one multinomial model, fitted a class at a time until it settles."""
        coefficients = start.clone()
        standard_errors = torch.empty_like(start)
        outputs = coefficients.float() @ predictors
        for _ in range(_MOST_SWEEPS if len(targets) > 1 else 1):
            before = probabilities(outputs)
            for output, target in enumerate(targets):
                others = torch.cat([outputs[:output], outputs[output + 1 :]])
                rest = others.logsumexp(0) if len(others) else 0.0
                standard_errors[output] = _fit_logistic(predictors, target, penalty, coefficients[output], rest)
                outputs[output] = coefficients[output].float() @ predictors
            if (probabilities(outputs) - before).square().mean() < _SETTLED**2:
                break
        return LinearEstimate(coefficients, standard_errors, outputs)

    def residual(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return standardised(targets - probabilities(outputs))

    def largest_z(self, residual: Tensor, mean_size: float) -> float:
        """A term can at best have each residual's sign, and samples that are fitted well already add nothing."""
        return mean_size * float(residual.abs().sum(1).max()) / residual.shape[1] ** 0.5

    def orderings(self, targets: NDArray) -> list[Ordering]:
        """Each two classes. One against the rest would not do: a middle grade first rises, then falls."""
        if len(targets) == 1:
            return super().orderings(targets)
        orderings = []
        for first, second in combinations(targets, 2):
            if first.any() and second.any():
                rows = np.flatnonzero(first + second)
                orderings.append(Ordering.exact(rows, second[rows]))
        return orderings

    def choose_loss(self, class_loss: Loss) -> Loss:
        return class_loss

    def score(self, outputs: Tensor, targets: Tensor) -> float:
        is_right = predicted_classes(outputs[None]) == predicted_classes(targets[None])
        return float(is_right.float().mean())

    def misclassified(self, outputs: Tensor, targets: Tensor) -> Tensor:
        is_wrong = predicted_classes(outputs) != predicted_classes(targets)
        return is_wrong.float().unsqueeze(1)
