import numpy as np
import pytest
import torch

from markersift.network.likelihoods import LIKELIHOODS
from markersift.outcomes import KINDS, outcome_of


@pytest.mark.parametrize("kind", KINDS.values())
def test_every_kind_of_outcome_has_a_likelihood(kind):
    assert kind.likelihood in LIKELIHOODS


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_the_linear_fit_equals_scikit_learns_and_is_stationary_for_the_loss(task):
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 3))
    y = X @ [1, -0.5, 0] + random.normal(size=400)
    outcome = outcome_of(y > 0 if task == "classification" else (y - y.mean()) / y.std(), task)
    likelihood = LIKELIHOODS[outcome.likelihood]
    predictors = torch.as_tensor(np.vstack([np.ones(400), X.T])).float()
    targets = torch.as_tensor(outcome.targets())
    penalty = torch.diag(torch.tensor([0, 5.0, 5, 5])).double()
    estimate = likelihood.fit_linear(predictors, targets, penalty, torch.zeros(1, 4).double())

    weights, intercepts = outcome.fit_linear(X, 5.0)
    assert estimate.coefficients[0].numpy() == pytest.approx([intercepts[-1], *weights[:, -1]], abs=0.005)
    _, gradient = likelihood.loss(estimate.outputs[None], targets[None], torch.ones(1, 1, 400))
    assert (predictors @ gradient[0, 0] + penalty @ estimate.coefficients[0]).abs().max() < 0.2


def test_scores_and_misclassification_by_hand():
    outputs = torch.tensor([[2.0, -1, 1, 0.5]])
    targets = torch.tensor([[1.0, 0, 0, 1]])
    classes = LIKELIHOODS["multinomial"]
    assert classes.score(outputs, targets) == 0.75
    assert classes.misclassified(outputs[None], targets[None]).tolist() == [[[0, 0, 1, 0]]]
    number = LIKELIHOODS["gaussian"]
    assert number.score(outputs, targets) == 1 - 3.25 / 1
    assert number.misclassified(outputs[None], targets[None]).isnan().tolist() == [[[True] * 4]]
