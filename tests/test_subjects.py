import numpy as np
import pandas as pd
import pytest

from markersift import Cohort, InputError, read
from markersift.audit.auditing import audit_cohort
from markersift.audit.sample_quality import audit_samples
from markersift.audit.settings import DesignSettings
from markersift.audit.subjects import find_subjects
from markersift.model.inputs import Inputs
from markersift.outcomes import outcome_of
from markersift.study.settings import StudySettings
from markersift.study.training import TrainingCohort
from markersift.study.validation import ValidationCohort

ROWS = np.arange(120)
PERSON = ROWS // 3
REPEAT = ROWS % 3
ILL = ROWS % 3 == 0


def table(*effects, names=None, features=200, seed=0):
    """Noise, plus a profile for each code of each effect."""
    random = np.random.default_rng(seed)
    values = random.normal(0, 0.5, (len(ROWS), features))
    for codes in effects:
        values += random.normal(size=(codes.max() + 1, features))[codes]
    return pd.DataFrame(values, names).add_prefix("m")


def named(template):
    return [
        template.format(
            row=row,
            person=person,
            repeat=repeat + 1,
            letter="abc"[repeat],
            later=["", "_again", "_third"][repeat],
            arm=["ctrl", "case"][person % 2],
            in_arm=person // 2,
        )
        for row, person, repeat in zip(ROWS, PERSON, REPEAT, strict=True)
    ]


def found(cohort):
    return find_subjects(cohort, outcome_of(cohort.y))


def subjects(X, y, **columns):
    return found(Cohort(X, y, metadata=pd.DataFrame(columns, X.index)))[0].tolist()


@pytest.fixture
def X():
    return table(features=25)


# Copies


def test_duplicates_are_one_subject_even_if_rounded(X):
    X.iloc[3] = X.iloc[0]
    X.iloc[7] = X.iloc[1].round(2)
    names = pd.Series([f"s{row}" for row in range(119)] + ["s2"])
    codes = found(Cohort(X, pd.Series(ILL), names=names))[0]
    assert (codes[[3, 7, 119]] == codes[[0, 1, 2]]).all()
    assert codes.max() == 116


def test_equal_rows_of_a_few_discrete_columns_are_not_duplicates(X):
    assert subjects(1.0 * (X.iloc[:, :4] > 0), ILL) == ROWS.tolist()


@pytest.mark.parametrize("filler", [np.nan, 0.0])
def test_nearly_empty_rows_are_not_duplicates(X, filler):
    X.iloc[:10] = filler
    X.iloc[:6, 0] = 1.5
    assert subjects(X, ILL) == ROWS.tolist()


def test_smooth_spectra_are_not_duplicates_but_a_rounded_one_is():
    random = np.random.default_rng(0)
    baselines = random.lognormal(0, 0.4, (500, 1))
    X = pd.DataFrame(baselines * np.linspace(1, 2, 300) + random.normal(0, 0.001, (500, 300)))
    X.iloc[499] = X.iloc[0].round(3)
    assert subjects(X, baselines[:, 0]) == [*range(499), 0]


# Subjects that are found


@pytest.mark.parametrize("source", ["column", "names"])
def test_replicates_are_grouped_unasked_where_values_cannot_confirm_them(X, source):
    given = {"metadata": pd.DataFrame({"Patient ID": PERSON.astype(str)})}
    if source == "names":
        given = {"names": pd.Series(named("{person}_{repeat}"))}
    assert found(Cohort(X, pd.Series(PERSON % 2), **given))[0].tolist() == PERSON.tolist()


@pytest.mark.parametrize("outcome", [PERSON % 2, ROWS % 2, np.sqrt(ROWS)], ids=["steady", "varying", "number"])
@pytest.mark.parametrize(
    "template",
    [
        "P{person:02}_T{repeat}",
        "P{person}{letter}",
        "T{repeat}_P{person}",
        "T{repeat}P{person}",
        "S{person}-rep{repeat}",
        "1{person:02}{repeat}",
        "{arm}_{in_arm:02}_{letter}",
        "{row:03}_{arm}_{in_arm}_{letter}.raw",
    ],
)
def test_any_part_of_the_names_is_found_and_its_notice_gives_the_option(template, outcome):
    X = table(PERSON, names=named(template))
    codes, (finding,) = found(Cohort(X, outcome))
    assert codes.tolist() == PERSON.tolist()
    assert finding.text.option == "groups"
    groups = read(X.rename_axis("sample").reset_index(), groups=finding.text.value, samples_in="rows").groups
    assert pd.factorize(groups)[0].tolist() == PERSON.tolist()


def test_a_first_sample_may_lack_the_mark_of_its_repeats():
    assert subjects(table(PERSON, names=named("P{person}{later}")), PERSON % 2) == PERSON.tolist()


def test_a_column_under_any_heading_is_found_even_if_it_begins_afresh_in_each_class():
    assert subjects(table(PERSON), PERSON % 2, code=PERSON) == PERSON.tolist()
    assert subjects(table(PERSON), PERSON % 2, code=PERSON // 2) == PERSON.tolist()
    assert subjects(table(PERSON), PERSON % 2, path=named("{row}/x{person}_{repeat}.d")) == PERSON.tolist()


def test_a_numbering_among_the_features_is_found_and_kept_out():
    X = table(PERSON).assign(age=40 + PERSON % 23, key=100 + PERSON * 7 % 41)
    audit = audit_cohort(Cohort(X, PERSON % 2), DesignSettings())
    assert audit.data.design.subjects.tolist() == PERSON.tolist()
    assert list(audit.cohort.X)[200:] == ["age"]


def test_the_person_is_chosen_over_the_sample_and_over_the_cage():
    names = [f"P{row // 6}_S{row // 2 % 3}_{row % 2}" for row in ROWS]
    assert subjects(table(ROWS // 6, ROWS // 2, names=names), ROWS // 2 % 3) == (ROWS // 6).tolist()
    assert subjects(table(PERSON, PERSON // 4), PERSON // 4 % 2, cage=PERSON // 4, code=PERSON) == PERSON.tolist()


def test_a_stronger_batch_or_a_column_that_makes_the_same_groups_does_not_hide_subjects():
    X = table(PERSON, *[ROWS % 4] * 6, names=named("P{person}_T{repeat}"))
    assert subjects(X, PERSON % 2, lot=ROWS % 4, bmi=20 + PERSON / 7) == PERSON.tolist()


def test_one_code_for_all_controls_neither_joins_them_nor_hides_their_repeats():
    patient = np.where(ROWS < 60, "NL", PERSON)
    assert max(subjects(table(), ROWS < 60, patient=patient)) == 79
    assert subjects(table(PERSON, names=named("x{person}_{repeat}")), ROWS < 60, patient=patient) == PERSON.tolist()


# Subjects that are not invented


@pytest.mark.parametrize(
    ("effects", "names"),
    [
        ([], named("P{person}_{repeat}")),
        ([ROWS // 15], [f"X{row // 15}_{row % 15}" for row in ROWS]),
        ([ROWS // 10], [f"B{row // 10}_S{row}" for row in ROWS]),
        ([ROWS // 4], [f"cage{row // 4}_{row % 4}" for row in ROWS]),
        ([ROWS // 15, REPEAT], [f"X{row // 15}_T{row % 3}_{row}" for row in ROWS]),
        ([PERSON % 5, ROWS // 15 % 4], [f"{row // 60}_d{row // 15 % 4}_t{row // 3 % 5}_{row % 3}" for row in ROWS]),
    ],
    ids=["noise", "few batches", "small batches", "cages", "batch by time", "factorial"],
)
def test_batches_and_conditions_are_not_subjects(effects, names):
    assert subjects(table(*effects, names=names), ROWS // 60) == ROWS.tolist()


@pytest.mark.parametrize("step", [1, 2])
def test_serial_numbers_under_drift_are_not_subjects(step):
    X = table(names=[f"S{step * row:03}" for row in ROWS])
    X += np.random.default_rng(1).normal(0, 0.2, X.shape).cumsum(0)
    assert subjects(X, ROWS % 2, tray=ROWS // 4) == ROWS.tolist()


def test_a_number_that_the_features_follow_is_not_a_subject():
    random = np.random.default_rng(1)
    level = random.permutation(ROWS) // 3
    X = table() + level[:, None] / 10 * random.normal(size=200)
    assert subjects(X.assign(level=level), ROWS % 2) == ROWS.tolist()


# Doubt


@pytest.mark.parametrize("columns", [{"u": PERSON, "v": ROWS % 40}, {"u": ROWS // 8}], ids=["crossing", "long"])
def test_subjects_in_doubt_are_asked_for(columns):
    with pytest.raises(InputError, match="--groups none") as raised:
        subjects(table(*columns.values()), ROWS % 2, **columns)
    assert raised.value.option == "groups"
    assert set(raised.value.choices) == {*columns, "none"}


def test_the_column_given_as_the_batch_is_not_in_doubt():
    cohort = Cohort(table(ROWS // 8), ROWS % 2, metadata=pd.DataFrame({"u": ROWS // 8}))
    assert find_subjects(cohort, outcome_of(cohort.y), DesignSettings(batch="u"))[0].tolist() == ROWS.tolist()


def test_groups_none_leaves_only_the_copies(command, tmp_path):
    X = table(PERSON, names=pd.Index(named("P{person}_T{repeat}"), name="sample")).round(3)
    X.iloc[119] = X.iloc[0]
    X.assign(status=np.where(PERSON % 2, "ill", "well")).to_csv(tmp_path / "a.csv")
    assert "'P0' in 'P0_T1'" in command("inspect", tmp_path / "a.csv", "--target", "status")[1]
    for cohort in read(tmp_path / "a.csv", target="status", groups="none"), Cohort(X, PERSON % 2, range(120)):
        assert found(cohort)[0].tolist() == [*range(119), 0]
    assert read(X.assign(none=PERSON), groups="none").groups.nunique() == 40


# A validation cohort


def validated(first, second):
    settings = StudySettings()
    training = TrainingCohort.of(first, settings)
    return ValidationCohort.of(second, training, Inputs.of(training.audit.cohort), settings)


def part(X, rows, **columns):
    return Cohort(X[rows], (PERSON % 2)[rows], metadata=pd.DataFrame(columns, X.index)[rows])


@pytest.mark.parametrize("training_repeats", [1, 2])
@pytest.mark.parametrize("source", ["patient", "code", "names"])
def test_a_validation_cohort_of_the_same_people_is_refused(source, training_repeats):
    X = table(PERSON, names=named("P{person}_T{repeat}") if source == "names" else named("s{row}"))
    columns = {} if source == "names" else {source: PERSON}
    with pytest.raises(InputError, match="Every sample of the validation cohort"):
        validated(part(X, training_repeats > REPEAT, **columns), part(X, REPEAT == 2, **columns))


@pytest.mark.parametrize(("source", "shared"), [("names", 8), ("names", 1), ("patient", 1)])
def test_only_the_people_whom_the_training_cohort_has_are_left_out(source, shared):
    X = table(PERSON, names=named("P{person}_T{repeat}") if source == "names" else named("s{row}"))
    columns = {} if source == "names" else {source: PERSON}
    is_new = (PERSON >= 28) | ((shared > PERSON) & (REPEAT == 2))
    separate = validated(part(X, ~is_new, **columns), part(X, is_new, **columns))
    assert list(separate.cohort.X.index) == list(X.index[PERSON >= 28])


@pytest.mark.parametrize("groups", [None, range(120)])
def test_two_cohorts_that_number_their_people_alike_are_kept_whole(groups):
    tables = [table(PERSON, names=named("S{person}_{repeat}"), seed=seed) for seed in (1, 2)]
    cohorts = [Cohort(X, PERSON % 2, groups, metadata=pd.DataFrame({"patient": PERSON}, X.index)) for X in tables]
    assert len(validated(*cohorts).cohort.X) == 120


# Single samples


def intensities(seed=0):
    random = np.random.default_rng(seed)
    logarithms = table(seed=seed) + random.normal(20, 2, 200) + random.normal(size=(120, 1))
    logarithms.iloc[:6, :100] += 4
    return 2**logarithms


@pytest.mark.parametrize("scale", [np.log2, np.asarray])
def test_a_diluted_sample_a_wild_cell_and_a_small_distinct_class_are_not_named(scale):
    X = intensities()
    X.iloc[50] /= 100
    X.iloc[60, 3] *= 1e6
    assert audit_samples(Cohort(scale(X), ROWS < 6)) == []


@pytest.mark.parametrize("gap", [np.nan, 0.0])
def test_a_sample_with_few_features_and_one_far_from_all_are_named(gap):
    X = intensities().set_axis(named("s{row}"))
    X.iloc[30, 40:] = gap
    X.iloc[70] = np.random.default_rng(1).permutation(X.iloc[70])
    few, far = audit_samples(Cohort(X, ROWS < 6))
    assert "features were measured in 1 sample: 's30'" in few.text
    assert "far from all others in 1 sample: 's70'" in far.text


# Public cohorts


@pytest.mark.parametrize(
    ("path", "target", "sheet", "count"),
    [
        ("mice-protein/Data_Cortex_Nuclear.csv", "class", None, 72),
        ("stabl-labor/Proteomics.csv.gz", "DOS", "stabl-labor/DOS.csv", 53),
        ("prostate-seldi/matrix.csv", "type", None, 326),
        ("metaboanalyst/human_cachexia.csv", "Muscle loss", None, 62),
        ("tables/nir-tecator.csv.gz", "fat", None, 215 - 22),
        ("stabl-covid/Proteomics.csv", "Mild&ModVsSevere", "stabl-covid/Mild&ModVsSevere.csv", 68),
        ("cancerseek/NIHMS982921-supplement-Tables_S1_to_S11.xlsx", "Tumor type", None, 1817),
        ("pancreas-urine/Debernardi et al 2020 data.csv", "diagnosis", None, 590),
        ("tables/breast-gravier.csv.gz", "label", None, 168),
        ("tables/prostate-mirna-stage.csv.gz", "stage", None, 487),
        ("tables/gut-cirrhosis.csv.gz", "disease", None, 232),
        ("tables/sites-crc-5studies.csv.gz", "study_condition", None, 551),
        ("tables/nutrimouse.csv.gz", "diet", None, 40),
    ],
)
def test_public_cohorts_have_their_own_subjects_and_few_odd_samples(data, path, target, sheet, count):
    options = {"sheet": "Table S6"} if path.endswith("xlsx") else {}
    cohort = read(data / path, target=target, samples=[data / sheet] if sheet else [], **options)
    assert found(cohort)[0].max() + 1 == count
    assert not any(" more." in finding.text for finding in audit_samples(cohort))


@pytest.mark.parametrize(
    ("name", "target", "column"),
    [
        ("paired-crc-kostic", "tissue", "patient"),
        ("urine-rye", "rye", "subject"),
        ("batch-mtbls79", "species", "animal"),
    ],
)
def test_public_repeats_are_confirmed_under_a_heading_that_says_nothing(data, name, target, column):
    frame = pd.read_csv(data / f"tables/{name}.csv.gz").rename(columns={column: "code"})
    cohort = read(frame, target=target, set_aside=["code"])
    assert found(cohort)[0].tolist() == pd.factorize(cohort.metadata["code"])[0].tolist()
