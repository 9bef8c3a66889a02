"""Which products are named as features that act together."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit
from statsmodels.miscmodels.ordinal_model import OrderedModel

from markersift import MarkerSelector
from markersift.datasets import make_cohort, make_problem
from markersift.stats import cumulative_link
from markersift.stats.cumulative_link import CumulativeLink, Intervals

LINKS = {
    "floor": lambda latent: np.maximum(latent, 0),
    "sigmoid": lambda latent: expit(3 * latent),
    "two classes": lambda latent: latent > 0.5,
    "stages": lambda latent: np.digitize(latent, [0, 0.6, 1.2]),
    "times": lambda latent: pd.DataFrame({"time": np.exp(latent.clip(max=0.7)), "event": latent < 0.7}),
}


def fit(X, y, task="auto", **design):
    return MarkerSelector(task=task, random_state=0, n_jobs=1).fit(X, y, **design)


def has_product(selector):
    return any(len(term.inputs) > 1 for term in selector.terms_)


def normal_table(seed, samples=400):
    """Twenty features, and noise for an outcome."""
    random = np.random.default_rng(seed)
    return random.normal(size=(samples, 20)), 0.4 * random.normal(size=samples)


@pytest.mark.parametrize(("link", "task"), [("floor", "auto"), ("sigmoid", "auto"), ("stages", "ordinal")])
@pytest.mark.parametrize("form", [np.positive, np.sign])
def test_effects_that_add_up_through_a_link_give_products_but_no_interaction(link, task, form):
    selectors = []
    for seed in range(6):
        X, noise = normal_table(seed, 600)
        X = form(X)
        selectors.append(fit(X, LINKS[link](X[:, :3].sum(1) / 3**0.5 + noise), task))
    assert sum(map(has_product, selectors)) >= 3
    assert sum(bool(selector.interactions_) for selector in selectors) <= 1


def test_graded_classes_in_order_have_no_interaction():
    y = np.arange(400) % 3
    selectors = [fit(normal_table(seed)[0] + np.outer(y, 1.2 * (np.arange(20) < 4)), y, "ordinal") for seed in range(6)]
    assert sum(map(has_product, selectors)) >= 3
    assert sum(bool(selector.interactions_) for selector in selectors) <= 1


@pytest.mark.parametrize("link", LINKS)
def test_a_pair_is_named_through_any_link_and_a_marker_beside_it_is_not_drawn_in(link):
    X, noise = normal_table(0, 800)
    selector = fit(X, LINKS[link](0.7 * X[:, 0] + 0.4 * X[:, 1] + 0.6 * X[:, 1] * X[:, 2] + noise))
    assert selector.interactions_ == [(1, 2)]
    assert selector.interaction_error_rate_ == 0.1


def test_a_pair_is_named_with_covariates_replicates_and_gaps():
    X, noise = normal_table(0, 200)
    age = np.random.default_rng(1).normal(size=200)
    subjects = np.arange(200).repeat(2)
    y = (X[:, 0] * X[:, 1] + age + noise)[subjects]
    X = X[subjects] + 0.1 * normal_table(2)[0]
    X[normal_table(3)[0] > 1.3] = np.nan
    assert fit(X, y, groups=subjects, covariates=age[subjects]).interactions_ == [(0, 1)]


def test_a_weak_pair_in_a_tall_table_is_tested_on_more_than_the_first_look():
    X, noise = normal_table(0, 20_000)
    assert fit(X, X[:, 0] + 0.02 * X[:, 1] * X[:, 2] + noise).interactions_ == [(1, 2)]


def test_the_simulated_pairs_keep_their_names():
    X, y, true = make_problem("xor", n_features=50, random_state=0)
    assert set(fit(X, y).interactions_) == set(map(tuple, np.sort(true.reshape(2, 2))))
    X, y, true = make_cohort(random_state=0)
    assert fit(X, y).interactions_ == [tuple(sorted(true[3:]))]


@pytest.mark.parametrize(
    ("name", "outcome"),
    [("gametes-3way", "target"), ("gametes-het50", "target"), ("qtl-glucosinolate", "log_3.Butenyl")],
)
def test_known_epistasis_is_named(data, name, outcome):
    about = json.loads((data / "tables/index.json").read_text(encoding="utf-8"))[name]
    table = pd.read_csv(data / "tables" / about["file"], sep=about["sep"]).dropna(subset=outcome)
    X = table.loc[:, about["features"]["first"] : about["features"]["last"]].sample(frac=1, axis=1, random_state=0)
    named = {frozenset(X.columns[list(members)]) for members in fit(X, table[outcome]).interactions_}
    assert named == set(map(frozenset, about["true_interactions"]))


@pytest.mark.parametrize(("noise", "name"), [(cumulative_link.logistic, "logit"), (cumulative_link.normal, "probit")])
def test_the_cumulative_link_model_agrees_with_statsmodels(noise, name):
    X, errors = normal_table(0)
    X = X[:, :3] - X[:, :3].mean(0)
    stages = LINKS["stages"](X[:, 0] - X[:, 1] / 2 + 2 * errors)
    ours = CumulativeLink(Intervals.of(stages, stages >= 0), noise, has_free_link=False).fit(X.T, np.zeros(3))
    reference = OrderedModel(stages, X, distr=name).fit(method="bfgs", disp=False)
    assert ours.log_likelihood == pytest.approx(reference.llf, abs=0.01)
    assert ours.parameters[:3] == pytest.approx(reference.params[:3], abs=0.01)


@pytest.mark.parametrize(
    "noise", [cumulative_link.logistic, cumulative_link.smallest_extreme, cumulative_link.largest_extreme]
)
def test_the_free_links_gradient_is_the_losss_slope(noise):
    X, times = normal_table(0, 100)
    intervals = Intervals.of(times, X[:, 5] < 0.5)
    model = CumulativeLink(intervals, noise, has_free_link=True)
    columns, ridge = X[:, :3].T, np.ones(3)
    start = model._start(columns, ridge)
    point = start + 0.1 * np.random.default_rng(0).normal(size=len(start))
    numerical = approx_fprime(point, lambda parameters: model._loss(parameters, columns, ridge)[0], 1e-7)
    assert model._loss(point, columns, ridge)[1] == pytest.approx(numerical, rel=1e-3, abs=1e-3)


def test_a_censored_value_is_only_known_to_be_higher():
    lower, upper, n_cuts = Intervals.of(np.array([1.0, 2, 2, 3, 0.5]), np.array([True, True, False, False, False]))
    assert (lower.tolist(), upper.tolist(), n_cuts) == ([0, 1, 2, 2, 0], [1, 2, 3, 3, 3], 2)
