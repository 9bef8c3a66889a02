"""Plain tables as people and programs save them."""

import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from markersift import InputError, read
from markersift.io.tables.typed import numbers_in

CLEAN = "sample,status,urea,CRP µg/L\nNA,ill,1.5,1200.25\n007,well,-2.5,3\n309_1,ill,,4.125\n1e3,well,4,5\n"
EXPECTED = pd.DataFrame(
    {"urea": [1.5, -2.5, np.nan, 4], "CRP µg/L": [1200.25, 3, 4.125, 5]}, ["NA", "007", "309_1", "1e3"]
)
SEMICOLONS = CLEAN.replace(",", ";")
SPELLINGS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200.25", '"1,200.25"'),
    "thousands spaces": CLEAN.replace("1200", "1\xa0200"),
    "separator line": "sep=;\n" + SEMICOLONS,
    "title and notes": "Serum study, batch 2\nExported,2024-01-05\n\n" + CLEAN + "\n* below detection\n",
    "group names": ",,Kidney,\n" + CLEAN,
    "units": CLEAN.replace("µg/L\n", "µg/L\n,,mmol/L,(µg/L)\n"),
    "totals": CLEAN + "Total,,3,1212.375\n",
    "empty rows and columns": "\n" + CLEAN.replace("\n", ",\n,,,,\n"),
    "padded": CLEAN.replace(",", " , "),
    "quoted": "\n".join(",".join(f'"{cell}"' for cell in line.split(",")) for line in CLEAN.splitlines()),
    "header one short": CLEAN.removeprefix("sample,"),
    "letter case": CLEAN.replace("status", "STATUS").replace("1e3,well", "1e3,well."),
    "old line ends": CLEAN.replace("\n", "\r"),
    "minus sign": CLEAN.replace("-2.5", "−2.5"),
    "bracketed negative": CLEAN.replace("-2.5", "(2.5)"),
    "censored": CLEAN.replace("1.5", "<1.5").replace(",3\n", ",*3\n").replace(",,", ",<LOD,"),
    "samples in columns": "sample,NA,007,309_1,1e3\nstatus,ill,well,ill,well\n"
    "urea,1.5,-2.5,,4\nCRP µg/L,1200.25,3,4.125,5\n",
} | {f"missing as {word}": CLEAN.replace(",,", f",{word},") for word in ("NA", "n/a", "NaN", "#DIV/0!", "-", "n.d.")}


@pytest.fixture
def load(tmp_path):
    def load(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(tmp_path / name, **options)

    return load


def assert_is_the_table(cohort):
    pd.testing.assert_frame_equal(
        cohort.X, EXPECTED, check_names=False, check_index_type=False, check_column_type=False
    )
    assert cohort.y.tolist() == ["ill", "well", "ill", "well"]


def said(cohort, words):
    return any(words in notice for notice in cohort.notices)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_table(load, spelling):
    assert_is_the_table(load(SPELLINGS[spelling], target="status"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_encodings_and_gzip(load, encoding, pack):
    assert_is_the_table(load(pack(CLEAN.encode(encoding)), target="status"))


def test_short_chinese_text_is_not_taken_for_cp1252(load):
    assert load("id,涣拔厉祭涣拔\na,1\nb,2\n").X.columns[0] == "涣拔厉祭涣拔"


@pytest.mark.parametrize("kind", ["xlsx", "parquet", "npz", "mat", "h5ad", "zip"])
def test_binary_formats_are_known_by_content(tmp_path, kind):
    path, status = tmp_path / f"table.{kind}", ["ill", "well", "ill", "well"]
    frame = EXPECTED.assign(status=status).rename_axis("sample")
    arrays = {"X": EXPECTED.to_numpy(), "status": status, "samples": list(EXPECTED.index), "features": list(EXPECTED)}
    if kind == "xlsx":
        with pd.ExcelWriter(path) as book:
            pd.DataFrame({"About": ["Serum", "2024"]}).to_excel(book, sheet_name="Notes")
            frame.to_excel(book, sheet_name="Data", startrow=2, startcol=1)
        with pytest.raises(InputError, match="'Notes', 'Data'"):
            read(path, sheet="Results")
    elif kind == "parquet":
        frame.to_parquet(path)
    elif kind == "npz":
        np.savez(path, **arrays)
    elif kind == "mat":
        savemat(path, arrays | {"X": arrays["X"].T})
    elif kind == "h5ad":
        import anndata

        parts = frame[["status"]].astype(object), pd.DataFrame(index=EXPECTED.columns.astype(object))
        anndata.AnnData(arrays["X"], parts[0].set_axis(parts[0].index.astype(object)), parts[1]).write_h5ad(path)
    else:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("table.csv", CLEAN)
            archive.writestr("README.txt", "Serum")
    whole = path.read_bytes()
    assert_is_the_table(read(path.rename(tmp_path / "table.dat"), target="status"))
    (tmp_path / "cut.dat").write_bytes(whole[: len(whole) * 2 // 3])
    with pytest.raises(InputError, match=r"cut\.dat"):
        read(tmp_path / "cut.dat", target="status")


def test_a_file_without_a_header_loses_no_row(load):
    cohort = load("6,148,1\n1,85,0\n8,183,1\n1,89,0\n", target="3")
    assert (cohort.X["column_2"].tolist(), cohort.y.tolist()) == ([148, 85, 183, 89], [1, 0, 1, 0])
    assert load("s1,ill,1,2\ns2,well,3,4\ns3,ill,5,6\n").X.shape == (3, 2)


def test_numbers_as_names_keep_their_spelling(load):
    assert list(load("id,class,100.10,100.2\na,x,1,2\nb,y,3,4\nc,x,5,6\n").X) == ["100.10", "100.2"]


def test_features_in_rows_carry_their_descriptions(load):
    cohort = load("Protein,Gene,m/z,a,b,c\nP1,TP53,100.5,1,2,3\nP2,2-Sep,200.5,4,5,6\n")
    assert cohort.X.to_dict("list") == {"P1": [1, 2, 3], "P2": [4, 5, 6]}
    assert cohort.annotations.loc["P1"].tolist() == ["TP53", "100.5"]
    assert said(cohort, "Excel made dates: '2-Sep'")


def test_duplicate_names_are_kept_apart_and_named(load):
    cohort = load("sample,p,p,p (2)\na,1,2,3\na,4,5,6\nb,7,8,9\n")
    assert cohort.X.loc["a (2)"].to_dict() == {"p": 4, "p (3)": 5, "p (2)": 6}
    assert said(cohort, "samples share a name, and are kept apart by a number: 'a'")


def test_a_stray_word_neither_drops_nor_retypes_its_column(load):
    cohort = load(CLEAN.replace("4.125", "haemolysed"), target="status")
    np.testing.assert_array_equal(cohort.X["CRP µg/L"], [1200.25, 3, np.nan, 5])
    assert said(cohort, "'haemolysed' in row 4, column 4")


def test_identifiers_dates_and_text_are_not_features_but_sex_is(load):
    cohort = load("Idx,patient_id,date,site,sex,urea\n1,17,45301,a,F,1\n2,18,45307,b,M,2\n3,19,45350,a,,3\n")
    np.testing.assert_array_equal(cohort.X, [[0, 1], [1, 2], [np.nan, 3]])
    assert list(cohort.X.index) == ["17", "18", "19"]


def test_qc_blank_and_unlabelled_rows_are_not_classes(load):
    labels = ["Case", "case ", "CASE", "Case", "No  disease", "no disease", "QC", "Blank 2", "pooled_QC", "", "NA"]
    text = "sample,status,a\n" + "".join(f"s{row},{label},{row}\n" for row, label in enumerate(labels))
    assert load(text, target="status").y.tolist() == ["Case"] * 4 + ["No disease"] * 2
    assert load(text, target="status", classes=["qc", "case"]).X["a"].tolist() == [0, 1, 2, 3, 6]
    assert len(load(text).X) == 11


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (CLEAN, {"target": "staus"}, "Did you mean 'status'"),
        (CLEAN + "x,ill,1,2\ny,ill,1,2\n", {"target": "sample"}, "not a set of classes. Did you mean 'status'"),
        (CLEAN, {"target": "status", "classes": ["sick"]}, "no class 'sick'. It has 'ill', 'well'"),
        (CLEAN, {"exclude": "ureum"}, "Did you mean 'urea'"),
        (CLEAN, {"groups": "sample:("}, "not a regular expression"),
        (CLEAN, {"groups": "sample:_"}, "finds nothing in .*'NA'"),
        (CLEAN, {"zeros": "drop"}, "--zeros must be"),
        (CLEAN, {"format": "maxquant"}, "lacks the columns"),
        (CLEAN[:-7], {}, r"table\.csv: Row 5 has 2 fields.*truncated"),
        (CLEAN.replace("4.125", "4,125"), {}, "Row 4 has 5 fields"),
        (CLEAN.replace("007", '"007'), {}, "quotation mark"),
        ("id\ta\tb\nx\t1,234\t5\ny\t2,500\t6\n", {}, "'1,234' in row 2, column 2 .*--decimal"),
        ("id,y,a\n" + "s,1,1\ns,0,2\n" * 3 + "s,yes,3\n", {"target": "y"}, "numbers, but also 'yes'"),
        ("y,a\n" + "cancer,1\nwell,2\n" * 5 + "cancre,3\n", {"target": "y"}, "slip for 'cancer'"),
        ("", {}, "empty"),
        ("sample,a,b\n", {}, "no rows"),
        (gzip.compress(CLEAN.encode())[:-9], {}, r"table\.csv is truncated"),
        (bytes(range(256)) * 9, {}, r"table\.csv"),
    ],
)
def test_what_cannot_be_read_safely_is_named(load, content, options, cause):
    with pytest.raises(InputError, match=cause):
        load(content, **options)


def test_options_override_the_guesses(load):
    text = "id\ta\tb\nx\t1,234\t5\ny\t2,500\t0\n"
    assert [load(text, decimal=mark).X["a"].iloc[0] for mark in ".,"] == [1234, 1.234]
    assert list(load(text, decimal=".", samples_in="columns").X) == ["x", "y"]
    assert load(text, decimal=".", zeros="missing").X["b"].isna().tolist() == [False, True]
    assert list(load(text, decimal=".", identifier="b", features="a").X.index) == ["5", "0"]
    assert list(load("1:2\n3:4\n5:6\n", separator=":", header=1).X) == ["1", "2"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_content_past_the_limit_is_refused(load, monkeypatch, pack):
    monkeypatch.setattr("markersift.io.limits.MOST_BYTES", 2000)
    with pytest.raises(InputError, match=r"table\.csv: It holds more than the limit"):
        load(pack(b"a,b\n" + b"1,2\n" * 1000))


def test_pickled_arrays_are_refused(tmp_path):
    np.savez(tmp_path / "a.npz", X=np.ones((3, 2)), y=np.array([1, "a", None], dtype=object))
    with pytest.raises(InputError, match="pickled"):
        read(tmp_path / "a.npz")


@settings(max_examples=400, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.sampled_from([*',,,;\t\n\n\n" ', "1", "2.5", "a", "y", "NA", "<", "Total", "MTD"]), max_size=40),
    st.booleans(),
)
def test_any_text_is_read_or_refused_but_never_crashes(tmp_path_factory, pieces, with_target):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("".join(pieces))
    try:
        cohort = read(path, target="y" if with_target else None)
    except InputError as error:
        assert error.__cause__ is None  # noqa: PT017
    else:
        assert cohort.X.size > 0


def test_inspect_prints_the_shape_classes_gaps_and_guesses(command, tmp_path):
    (tmp_path / "a.csv").write_text(SPELLINGS["decimal commas"], encoding="utf-8")
    status, output, _ = command("inspect", "--classes", "ill", "well", tmp_path / "a.csv", "--target", "status")
    assert status == 0
    for words in "4 samples × 2 features", "ill (2), well (2)", "12.5%", "in rows (--samples-in)", "(--decimal)":
        assert words in output


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ",")])
def test_very_wide_rows_are_read_like_any_other(load, separator, decimal):
    values = np.random.default_rng(0).normal(size=(3, 9000)).round(4)
    values[values > 1] = np.nan
    frame = pd.DataFrame(values, ["007", "NA", "3_1"]).add_prefix("m").astype(object).assign(status=["a", "b", "a"])
    frame.iloc[1, 4000], values[1, 4000] = "<2", 2
    cohort = load(frame.to_csv(sep=separator).replace(".", decimal), target="status")
    np.testing.assert_array_equal(cohort.X, values)
    assert cohort.y.to_dict() == {"007": "a", "NA": "b", "3_1": "a"}


def test_nitric_oxide_is_not_a_row_number(load):
    assert list(load("No,NO,urea\n1,0.5,3\n2,0.7,4\n").X) == ["NO", "urea"]


def labelled(counts):
    labels = [label for label, count in counts.items() for _ in range(count)]
    return "sample,type,a\n" + "".join(f"s{row},{label},{row}.5\n" for row, label in enumerate(labels))


@pytest.mark.parametrize("spellings", [("AA", "Aa", "aa"), ("AABB", "Aabb"), ("B", "b"), ("mTOR", "MTOR")])
def test_common_spellings_that_may_be_different_classes_are_asked_about(load, spellings):
    with pytest.raises(InputError, match=f"'{spellings[0]}', '{spellings[1]}'.*--classes"):
        load(labelled(dict.fromkeys(spellings, 5)), target="type")


@pytest.mark.parametrize(
    ("classes", "counts"),
    [
        (["AA", "Aa", "aa"], {"AA": 6, "Aa": 5, "aa": 4}),
        (["AA", "aa"], {"AA": 6, "aa": 4}),
        (["aa", "other"], {"AA": 15, "other": 3}),
    ],
)
def test_the_classes_named_say_which_spellings_are_one(load, classes, counts):
    cohort = load(labelled({"AA": 6, "Aa": 5, "aa": 4, "other": 3}), target="type", classes=classes)
    assert cohort.y.value_counts().to_dict() == counts


def test_stray_spellings_and_retyped_words_are_merged(load):
    cohort = load(labelled({"Control": 6, "control": 5, "CONTROL ": 4, "KO": 9, "ko": 2}), target="type")
    assert cohort.y.value_counts().to_dict() == {"Control": 15, "KO": 11}
    assert said(cohort, "Read 'KO', 'ko' as one class")


def test_qc_samples_and_blanks_are_kept_as_references(load):
    text = (
        "sample,status,sample type,order,a,b\ns1,ill,,1,1,9\nq1,QC,,2,2,9\nb1,,Blank,3,0,9\n"
        "s2,well,,4,4,9\nq2,well,pool,5,5,9\nx,,,6,6,9\n"
    )
    cohort = load(text, target="status", set_aside="order", exclude="b", zeros="missing")
    references = cohort.references
    assert list(cohort.X.index) == ["s1", "s2"]
    assert references.roles.to_dict() == {"q1": "qc", "b1": "blank", "q2": "qc"}
    assert references.metadata["order"].tolist() == ["2", "3", "5"]
    assert list(references.X) == ["a"]
    np.testing.assert_array_equal(references.X["a"], [2, np.nan, 5])
    assert load(text).references is None


@pytest.mark.parametrize(
    ("cells", "values", "words"),
    [
        (["<5", "2,5", "1.200,5", "", None, "n/a", "<LOD"], [5, 2.5, 1200.5, *[np.nan] * 4], []),
        (["1.234", "<0,5", "high"], [1.234, 0.5, np.nan], [2]),
        (["1,234", "7"], [np.nan, 7], [0]),
        (pd.Series([1, None], dtype="Int64"), [1, np.nan], []),
    ],
)
def test_metadata_becomes_numbers_as_measurements_do(cells, values, words):
    numbers = numbers_in(cells)
    np.testing.assert_array_equal(numbers.values, values)
    assert np.flatnonzero(numbers.is_word).tolist() == words
