import numpy as np
import pandas as pd
import pytest

from markersift import Cohort, read
from markersift.audit.auditing import audit_cohort
from markersift.audit.settings import DesignSettings
from markersift.io.provenance import Provenance

ILL = np.arange(120) % 3 == 0


@pytest.fixture
def X():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(120, 25))).add_prefix("m")


def audited(cohort, **settings):
    return audit_cohort(cohort, DesignSettings(**settings))


def warnings_of(design):
    return " ".join(finding.text for finding in design.findings if finding.warning)


def test_an_honest_table_raises_nothing(X):
    random = np.random.default_rng(1)
    X = X.assign(age=np.sort(random.integers(40, 60, 120)), smoker=random.integers(2, size=120)).mask(
        random.random((120, 27)) < 0.05
    )
    design = audited(Cohort(X, pd.Series(ILL), metadata=pd.DataFrame({"site": ["a", "b"] * 60})))
    assert (warnings_of(design), design.data.X.shape, design.data.design.subjects.max()) == ("", (120, 27), 119)


def test_leaks_are_kept_out_and_a_strong_measurement_is_kept_and_flagged(X):
    random = np.random.default_rng(1)
    leaks = {
        "counter": random.permutation(120) + 1001,
        "code": np.where(ILL, 2.5, 7),
        "severity": ILL * random.integers(1, 4, 120),
        "nodes": np.where(ILL, random.integers(0, 4, 120), np.nan),
        "tumour size": np.where(ILL, random.random(120), np.nan),
        "risk score": (0.6 * ILL + 0.5 * random.random(120)).clip(0, 1),
    }
    measured = {"troponin": 9 * ILL + X["m0"], "fusion": X["m1"].where(ILL)}
    metadata = pd.DataFrame({"ward": np.where(ILL, "oncology", "clinic"), "hand": ["left", "right"] * 60})
    design = audited(Cohort(X.assign(**leaks, **measured), pd.Series(ILL), metadata=metadata))
    assert list(design.cohort.X) == [*X, *measured]
    assert all(f"'{name}'" in warnings_of(design) for name in [*leaks, *measured, "ward"])
    assert "hand" not in warnings_of(design)


def test_a_copy_of_a_numeric_outcome_is_kept_out(X):
    y = X["m0"] + X["m1"]
    assert list(audited(Cohort(X.assign(days=7 * y + 1), y)).cohort.X) == list(X)


def test_a_confounded_batch_and_its_gaps_are_reported(X):
    day = np.where(ILL | (np.arange(120) % 9 == 1), "monday", "friday")
    X["m4"] = X["m4"].mask((day == "monday") & (X["m5"] > -1))
    text = warnings_of(audited(Cohort(X, pd.Series(ILL), metadata=pd.DataFrame({"day": day})), batch="day"))
    assert "'day' is confounded with the outcome" in text
    assert "missing follows 'day' in 'm4'" in text


def test_the_urine_cohorts_leaks_and_site_are_caught_unasked(data):
    text = warnings_of(audited(read(data / "pancreas-urine/Debernardi et al 2020 data.csv", target="diagnosis")))
    for words in (
        "'sample_origin' is confounded",
        "'stage', 'benign_sample_diagnosis'",
        "the outcome in 'plasma_CA19_9'",
    ):
        assert words in text


def test_a_molecule_is_not_kept_out_for_a_word_in_its_name(X):
    molecules = ["Survivin", "Metastasis-associated protein MTA1", "Survival motor neuron", "Metastasis suppressor"]
    follow_ups = ["SurvivalMonths", "tumor_size_mm", "age at onset", "Follow-up (days)", "disease duration"]
    X = X.assign(**{name: X.iloc[:, column].where(ILL) for column, name in enumerate(molecules + follow_ups)})
    assert list(audited(Cohort(X, pd.Series(ILL))).cohort.X)[25:] == molecules
    assert list(audited(Cohort(X, pd.Series(ILL)), keep=["age at onset"]).cohort.X)[25:] == [*molecules, "age at onset"]


def test_nothing_in_an_export_is_kept_out_for_its_name_or_its_gaps(X):
    counts = np.random.default_rng(1).integers(1, 5, 120)
    X = X.assign(survival=X["m0"].where(ILL), counts=np.where(ILL, counts, np.nan))
    assert list(audited(Cohort(X, pd.Series(ILL))).cohort.X)[25:] == []
    Provenance("maxquant").attach(X)
    assert list(audited(Cohort(X, pd.Series(ILL))).cohort.X)[25:] == ["survival", "counts"]


def test_the_design_holds_what_is_known_of_each_sample(X):
    table = X.assign(
        status=np.where(np.arange(120) % 10 == 0, "QC", np.where(ILL, "ill", "well")),
        plate=["A", "B", "C", "D"] * 30,
        crp=["<5", "7", "12.5"] * 40,
        smoking=["none", "1", "2", "2"] * 30,
        injection_order=np.arange(120)[::-1],
    )
    cohort = read(table, target="status", set_aside=["crp", "smoking", "injection_order"])
    data = audited(cohort, covariates=["crp", "smoking"], batch="Plate", run_order="injection_order").data
    design = data.design.take(np.array([2, 1, 0]))
    assert design.covariates.tolist() == [[5, 1, 0], [12.5, 1, 0], [7, 0, 0]]
    assert (design.batches.tolist(), design.run_order.tolist()) == (["d", "c", "b"], [116, 117, 118])
    assert design.outcome.classes[design.outcome.values].tolist() == ["ill", "well", "well"]
    assert (set(design.roles), set(data.references.design.roles)) == ({"specimen"}, {"qc"})
    assert data.references.design.run_order[:2].tolist() == [119, 109]
    np.testing.assert_array_equal(data.references.X, X[::10])


def test_inspect_shows_the_audit(X, command, tmp_path):
    X.assign(status=ILL, code=7 * ILL, patient=np.arange(120) % 60).to_csv(tmp_path / "a.csv", index=False)
    output = command("inspect", tmp_path / "a.csv", "--target", "status")[1]
    assert "Subjects       60, as the audit found them" in output
    assert "they recode the outcome: 'code' (--keep)" in output
    assert "recode" not in command("inspect", tmp_path / "a.csv", "--target", "status", "--keep", "code")[1]
