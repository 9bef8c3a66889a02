"""What the report says of a model as a test, of small cohorts and of the data, checked against the numbers."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pages import Page, answer, page_without_figures
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from markersift import Cohort, InputError, plot, rank_features, read, run_study, save_study
from markersift.datasets import make_problem
from markersift.outcomes.positive import find_case
from markersift.report import diagnostics
from markersift.report.contents import FIGURE_NAMES
from markersift.report.detectable import smallest_effects
from markersift.report.equation import equation_of
from markersift.report.figures.fonts import fonts_for
from markersift.report.figures.style import literal
from markersift.report.labels import Labels
from markersift.report.methods_section import methods_section
from markersift.stats.clinical import net_benefit, predictive_values, risks_at_prevalence, sensitivities_at

QUICK = {"folds": 3, "repeats": 1, "n_jobs": 1}
QUICKLY = ("--folds", 3, "--repeats", 1, "--jobs", 1)


def shifted(seed, samples=120, shift=0.0):
    """Three markers among twelve features."""
    y = np.arange(samples) % 2
    X = np.random.default_rng(seed).normal(size=(samples, 12))
    X[:, :3] += 1.5 * y[:, None]
    names = [f"{seed}-{row}" for row in range(samples)]
    return Cohort(pd.DataFrame(X + shift, names).add_prefix("f"), np.array(["Controls", "Cases"])[y])


@pytest.fixture(scope="module")
def study():
    return run_study(shifted(0), validation=shifted(1), known_marker="f0", specificity=0.8, prevalence=0.05, **QUICK)


@pytest.mark.parametrize(
    ("control", "case"),
    [
        *[("Controls", "Cases"), ("HE", "GC"), ("Survivor", "Non-survivor"), ("control", "HE"), ("N", "T")],
        *[("Adjacent normal", "HCC"), ("placebo", "drug"), ("CD34Neg", "CD34High"), ("non-responder", "responder")],
        *[("disease-free", "relapsed"), ("volunteers", "patients"), ("healthy", "pre-eclampsia"), ("mild", "severe")],
        *[("HV", "MS"), ("cyst", "carcinoma"), ("Alive", "Dead"), ("pre", "post"), ("nonsmoker", "smoker")],
    ],
)
def test_the_case_is_guessed_from_the_names_though_it_is_the_commoner(control, case):
    classes = np.array(sorted([control, case]))
    position, (notice,) = find_case(classes, np.where(classes == case, 0.7, 0.3), None)
    assert classes[position] == case
    assert f"Took '{case}' as the case, because" in notice


def test_the_guess_of_the_case_stands_above_the_answer(study):
    prose = page_without_figures(study).prose
    assert prose.index("Took 'Cases' as the case") < prose.index("Discoveries")


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_the_printed_equation_gives_the_models_predictions(task):
    cohort = shifted(0)
    y = cohort.y if task == "classification" else cohort.X.iloc[:, :3].sum(axis=1).rename("dose")
    X = 2 ** (cohort.X + 20)
    study = run_study(Cohort(X, y), max_panel=3, **QUICK)
    equation = equation_of(study, Labels(study))
    scores = []
    for text in equation.scores:
        feature, centre, spread = re.fullmatch(r"z. = \(log₂ (\w+) − (\S+)\) ÷ (\S+)", text).groups()
        scores.append(((np.log2(X[feature]) - float(centre)) / float(spread)).clip(-equation.limit, equation.limit))
    ((_, terms),) = equation.lines
    intercept, *weights = (float(re.sub(r" |z.", "", term).replace("−", "-")) for term in terms)
    by_hand = intercept + np.array(weights) @ np.array(scores)
    predicted = study.model.outputs(X)[:, -1]
    np.testing.assert_allclose(expit(by_hand) if task == "classification" else by_hand, predicted, atol=0.005)
    np.testing.assert_allclose(study.markers["coefficient"][:3], weights, rtol=1e-3)


def test_a_marker_that_is_higher_in_cases_but_subtracted_is_shown_both_ways():
    random = np.random.default_rng(0)
    y = np.arange(200) % 2
    shared = random.normal(size=200)
    X = pd.DataFrame({"signal": 2 * y + shared, "background": 0.7 * y + shared}) + random.normal(0, 0.4, (200, 2))
    study = run_study(Cohort(X, y), **QUICK)
    marker = study.markers.set_index("feature").loc["background"]
    assert marker["direction"] == "higher in class 1"
    assert marker["coefficient"] < 0
    assert "background has a weight of the opposite sign to its own effect" in page_without_figures(study).prose


def test_a_network_has_its_shapes_in_place_of_an_equation():
    X, y, _ = make_problem("xor", n_samples=300, n_features=10, random_state=0)
    study = run_study(Cohort(X, np.array(["well", "$x^$"])[np.asarray(y)]), positive="$x^$", **QUICK)
    assert plot(study, "fitted-shapes")._repr_png_()
    assert equation_of(study, Labels(study)) is None
    shape = study.shapes[study.selected[0]]
    slopes = shape.iloc[-1] - shape.iloc[0]
    assert slopes.min() < -1 < 1 < slopes.max()  # It rises for some samples and falls for others.
    assert len(plot(study, "fitted-shapes").axes) == len(study.selected)


def test_the_confusion_matrix_and_the_cut_off_agree_with_the_predictions(study):
    predictions = study.predictions.query("set == 'cross-validation'")
    is_case = predictions["observed"] == "Cases"
    counts = diagnostics.confusion_matrices(study)["Cross-validation"]
    assert counts.loc["Cases", "Controls"] == (predictions["predicted"][is_case] == "Controls").sum()
    assert counts.sum(axis=1).tolist() == [60, 60]

    (point,) = diagnostics.operating_points(study)
    is_called = predictions["probability_Cases"] > point.cut_off
    assert is_called[~is_case].mean() == pytest.approx(0.2)
    assert point.sensitivity.low < is_called[is_case].mean() == point.sensitivity.value
    separate = study.predictions.query("set == 'validation' and observed == 'Controls'")
    assert point.validation[1] == (separate["probability_Cases"] <= point.cut_off).mean()
    assert [one.prevalence for one in diagnostics.values_at_prevalences(study)] == [0.05]


def test_clinical_statistics_have_their_textbook_values():
    assert predictive_values(0.9, 0.95, 0.01) == pytest.approx((0.009 / 0.0585, 0.9405 / 0.9415))
    assert risks_at_prevalence(np.array([0.5, 0.9]), 0.5, 0.1) == pytest.approx([0.1, 0.5])
    is_case = np.array([True, True, False, False, False])
    risks = np.array([0.9, 0.1, 0.6, 0.1, 0.1])
    assert net_benefit(is_case, risks, np.array([0.2]), 0.4) == pytest.approx([1 / 5 - 1 / 5 * 0.25])
    rates = np.linspace(0, 1, 3001)
    assert sensitivities_at(is_case, risks, rates).mean() == pytest.approx(roc_auc_score(is_case, risks), abs=1e-3)


def test_a_known_marker_is_scored_on_the_same_folds_and_only_where_it_was_measured(study):
    cohort = shifted(0)
    assert study.known_marker.score.value == pytest.approx(roc_auc_score(cohort.y == "Cases", cohort.X["f0"]), abs=0.02)
    assert study.known_marker.gain.value == pytest.approx(study.score.value - study.known_marker.score.value)
    assert "f0 alone scored" in answer(study)["Compared"]

    old_test = pd.DataFrame({"old test": -cohort.X["f0"].where(np.arange(120) < 80)})
    known = run_study(replace(cohort, metadata=old_test), known_marker="Old Test", **QUICK).known_marker
    assert known.samples == 80
    assert known.score.value == pytest.approx(roc_auc_score(cohort.y[:80] == "Cases", cohort.X["f0"][:80]), abs=0.04)
    with pytest.raises(InputError, match="no column 'CA19'"):
        run_study(cohort, known_marker="CA19", **QUICK)


def test_a_known_marker_may_be_excluded_from_the_features(command, tmp_path):
    cohort = shifted(0)
    cohort.X.assign(y=cohort.y).to_csv(tmp_path / "a.csv")
    words = ("--target", "y", "--known-marker", "f0", "--exclude", "f0", "--out", tmp_path / "out")
    assert "f0 alone scored 0.8" in command("run", tmp_path / "a.csv", *words, *QUICKLY)[1]
    assert "f0" not in pd.read_csv(tmp_path / "out/markers.csv")["feature"].tolist()


@pytest.mark.parametrize(("settings", "cause"), [({"specificity": 95}, "share"), ({"prevalence": 0.1}, "two classes")])
def test_rates_that_cannot_apply_are_refused(settings, cause):
    X = shifted(0).X
    with pytest.raises(InputError, match=cause):
        run_study(Cohort(X.iloc[:, 1:], X["f0"]), **settings)


def test_a_validation_cohort_is_drawn_and_a_cut_off_that_does_not_carry_over_is_in_the_answer(study):
    assert not [finding for finding in study.findings if "carry over" in finding.text]
    for name in "roc", "calibration", "decision-curve":
        assert any("Validation cohort" in text.get_text() for text in plot(study, name).legends[0].texts)

    moved = run_study(shifted(0), validation=shifted(1, shift=2), **QUICK)
    assert moved.validation.scores["AUC"].value > 0.9
    assert re.search(
        r"does not carry over as it is: its cut-off calls only \d+% of 'Controls'", answer(moved)["Prediction"]
    )


@pytest.mark.parametrize(("shift", "is_said"), [(0, False), (1, True)])
@pytest.mark.parametrize("kind", ["number", "survival"])
def test_shifted_predictions_of_other_outcomes_are_reported(kind, shift, is_said):
    def cohort(seed, shift):
        X = shifted(seed, 200).X
        random = np.random.default_rng(seed + 10)
        time = random.exponential(np.exp(-X.iloc[:, :3].sum(axis=1) / 2))
        y = pd.DataFrame({"time": time, "event": True}, X.index) if kind == "survival" else X["f0"] - np.log(time)
        return Cohort(X + shift, y)

    study = run_study(cohort(0, 0), validation=cohort(1, shift), **QUICK)
    assert ("does not carry over" in answer(study)["Prediction"]) == is_said
    assert plot(study, "calibration").legends


def test_the_learning_curve_rises_with_the_training_subjects():
    y = np.arange(160) % 2
    X = np.random.default_rng(0).normal(size=(160, 200))
    X[:, :20] += 0.6 * y[:, None]
    curve = run_study(Cohort(X, y), folds=4, repeats=1, n_jobs=1).learning_curve
    assert curve.index.tolist() == [30, 60, 120]
    assert curve["value"].is_monotonic_increasing
    np.testing.assert_allclose(curve["gain"][1:], np.diff(curve["value"]))


def test_the_smallest_difference_is_the_textbooks(study):
    from statsmodels.stats.power import TTestIndPower

    rows = smallest_effects(study)
    assert [row.subjects for row in rows] == [120, 240, 480]
    for row in rows:
        expected = TTestIndPower().solve_power(None, row.subjects / 2, 0.05 / 12, 0.8)
        assert row.difference == pytest.approx(expected, rel=0.03)
        assert row.interaction > row.difference


@pytest.fixture
def four_against_four(tmp_path):
    X = 2 ** np.random.default_rng(0).normal(22, 0.3, (8, 300))
    X[4:, :20] *= 8
    table = pd.DataFrame(X, [f"s{row}" for row in range(8)]).add_prefix("P").assign(group=np.repeat(["WT", "KO"], 4))
    table.to_csv(tmp_path / "a.csv")
    return tmp_path / "a.csv"


@pytest.mark.parametrize("name", ["run", "rank"])
def test_four_against_four_gets_a_report_that_claims_no_prediction(command, four_against_four, tmp_path, name):
    status, _, messages = command(name, four_against_four, "--target", "group", "--out", tmp_path / "out")
    assert status == 0
    assert "almost perfectly" not in messages
    prose = Page(tmp_path / "out/report.html").prose
    assert "No prediction was validated" in prose
    assert "Too few subjects to validate on: 8 subjects" in prose
    assert "panel" not in prose
    figures = {path.stem for path in tmp_path.glob("out/figures/*.pdf")}
    assert figures == {"pca", "sample-values", "volcano", "heat-map", "marker-values"}
    assert not (tmp_path / "out/model.safetensors").exists()
    assert json.loads((tmp_path / "out/summary.json").read_text())["score"] is None
    markers = pd.read_csv(tmp_path / "out/markers.csv", index_col="feature").loc[[f"P{n}" for n in range(20)]]
    assert (markers["q_alone"] < 0.05).all()
    assert markers["log2_fold_change"].mean() == pytest.approx(3, abs=0.15)
    prepared = pd.read_csv(tmp_path / "out/prepared.csv", index_col="sample")
    changes = (prepared[4:].mean() - prepared[:4].mean())[markers.index]
    np.testing.assert_allclose(changes, markers["log2_fold_change"])
    assert command(name, four_against_four, "--target", "group", "--out", tmp_path / "out", "--overwrite")[0] == 0


def test_a_cohort_too_small_for_the_search_still_has_its_differences(four_against_four, tmp_path):
    cohort = read(four_against_four, target="group")
    with pytest.raises(InputError, match="rank_features"):
        run_study(cohort)
    ranking = rank_features(cohort[2:6])
    assert ranking.discoveries is None
    assert set(ranking.markers["feature"][:20]) == {f"P{number}" for number in range(20)}
    assert "differ between KO and WT" in Page(save_study(ranking, tmp_path / "out")).prose


def test_a_ranking_in_a_csv_file_has_its_page_beside_it_but_never_over_a_users(command, four_against_four, tmp_path):
    words = ("rank", four_against_four, "--target", "group", "--out", tmp_path / "ranking.csv", "--overwrite")
    page = tmp_path / "ranking.html"
    for _ in range(2):
        assert f"The report is {page}" in command(*words)[2]
    assert len(pd.read_csv(tmp_path / "ranking.csv")) == 300
    assert Page(page).tags.count("svg") == 5
    page.write_text("mine")
    assert "in the way" in command(*words)[2]
    assert page.read_text() == "mine"


def test_loading_and_drift_show_before_the_preparation_and_not_after():
    random = np.random.default_rng(0)
    labels = np.tile(["QC", "ill", "well", "well", "ill"], 14)
    is_qc = labels == "QC"
    logarithms = random.normal(0, np.where(is_qc, 0.05, 0.4)[:, None], (70, 80)) + random.normal(20, 2, 80)
    logarithms += np.linspace(0, 2, 70)[:, None] * random.uniform(0.5, 1.5, 80)
    logarithms += random.normal(0, 0.7, (70, 1)) * ~is_qc[:, None]
    table = pd.DataFrame(2**logarithms).add_prefix("m").assign(status=labels, order=np.arange(70))
    ranking = rank_features(read(table, target="status"), run_order="order", n_jobs=1)
    samples = ranking.quality.samples.query("role == 'specimen'")
    assert samples["median_before"].std() > 0.6 > 0.1 > samples["median_after"].std()
    spreads = ranking.quality.features.median()
    assert spreads["qc_rsd_before"] > 0.3 > 0.06 > spreads["qc_rsd_after"]
    assert "pooled QC (n = 14)" in [text.get_text() for text in plot(ranking, "pca").legends[0].texts]
    methods = methods_section(ranking)["Data and preparation"]
    for term in "We took base-2 logarithms", "by local linear regression", "(Dieterle et al. 2006)":
        assert term in methods
    assert len(plot(ranking, "quality-controls").axes) == len(plot(ranking, "pca-by-batch").axes) == 2


def test_a_subjects_samples_are_joined_only_where_its_outcome_varies():
    cohort = shifted(0, 40)
    paired = rank_features(replace(cohort, groups=np.arange(40) // 2), n_jobs=1)
    (line,) = plot(paired, "marker-values", "f0").axes[0].lines
    ends = line.get_ydata()[~np.isnan(line.get_ydata())].reshape(-1, 2)
    assert sorted(map(tuple, ends)) == sorted(map(tuple, cohort.X["f0"].to_numpy().reshape(-1, 2)))
    replicated = rank_features(replace(cohort, groups=np.arange(40) % 20), n_jobs=1)
    assert not plot(replicated, "marker-values", "f0").axes[0].lines


def test_figures_are_named_for_what_they_show_and_the_page_has_methods_and_a_checklist(study, tmp_path):
    page = Page(save_study(study, tmp_path))
    names = {path.stem for path in tmp_path.glob("figures/*")}
    assert {"pca", "volcano", "heat-map", "roc", "decision-curve", "learning-curve"} <= names <= set(FIGURE_NAMES)
    assert any(re.fullmatch(r"AUC 0\.\d+ \(0\.\d+ to [\d.]+\)", text) for text in page.drawn)
    citations = set(re.findall(r"([A-Z][a-z]+)(?: and \w+| et al\.)? (\d{4})\)", page.prose))
    assert len(citations) >= 8
    assert all(re.search(rf"{author} [A-Z]+\b[^()]*\({year}\)", page.prose) for author, year in citations)
    assert [
        "Splits",
        "By stratified 3-fold cross-validation (1 repeat). A separate cohort had 120 samples.",
    ] in page.rows


def test_features_that_share_a_gene_stay_apart(study):
    genes = ["TP53;TP63", "TP53", "ALB", "", "unknown", *[None] * 7]
    labels = Labels(replace(study, markers=study.markers.assign(gene=genes)))
    features = study.markers["feature"].tolist()
    assert labels.of(features[:5]) == [f"TP53 ({features[0]})", f"TP53 ({features[1]})", "ALB", *features[3:5]]


def test_numbered_features_take_their_names_from_another_sheet(tmp_path):
    cohort = shifted(0)
    with pd.ExcelWriter(tmp_path / "a.xlsx") as workbook:
        cohort.X.assign(y=cohort.y).to_excel(workbook, sheet_name="Data")
        pd.DataFrame({"Name": cohort.X.columns[::-1], "Label": list("LKJIHGFEDCBA")}).to_excel(
            workbook, sheet_name="Peak"
        )
    assert read(tmp_path / "a.xlsx", target="y").annotations["Label"].tolist() == list("ABCDEFGHIJKL")


def test_long_names_keep_their_endings_and_other_scripts_get_a_font_or_a_word():
    assert literal("x" * 60 + " isoform 2").endswith("isoform 2")
    assert len(literal("蛋白质" * 20)) < 20
    assert fonts_for(["α-synuclein", "белок"]) == ([], "")
    fonts = fonts_for(["蛋白质"])
    assert bool(fonts.families) != bool(fonts.lacking)


def test_a_ranking_does_not_replace_the_page_of_a_results_folder(command, four_against_four, tmp_path):
    words = ("rank", four_against_four, "--target", "group", "--overwrite", "--out")
    assert command(*words, tmp_path / "fdr0.1")[0] == 0
    before = (tmp_path / "fdr0.1/report.html").read_bytes()
    assert "in the way" in command(*words, tmp_path / "fdr0.1/report.csv")[2]
    assert (tmp_path / "fdr0.1/report.html").read_bytes() == before


def test_a_paired_study_has_no_unpaired_odds_ratios(study):
    assert study.ratios.loc["f0", "low"] > 1
    assert run_study(replace(shifted(0, 60), groups=np.arange(60) // 2), **QUICK).ratios is None
