"""Columns of words and Booleans, and missing cells."""

import itertools
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import ecoc
from data_files import NAMES, as_arrays, as_text, blobs, save
from ecoc.cli._files import read_labelled
from ecoc.cli._options import ReadOptions

DATA = Path(__file__).parents[1] / "data"
ROWS = blobs()
LABELS = [row[-1] for row in ROWS]
# Sorted as UCI's Car Evaluation is, so that a column's words come late.
CARS = [
    [doors, price, size, "good" if doors == "5more" or price == "low" else "poor"]
    for doors, price, size in itertools.product(
        ["02", "3", "4.0", "5more"], ["low", "mid", "high"], ["small", "big"] * 2
    )
]
CAR_NAMES = ["doors", "price", "size", "verdict"]
VERDICTS = [row[-1] for row in CARS]


def with_column(cells, name="extra"):
    cells = itertools.cycle(cells)
    return [[name, *NAMES], *([next(cells), *row] for row in ROWS)]


def read(content, **options):
    return read_labelled(save("read.csv", content), ReadOptions(**options))


def categories(model="trained.ecoc"):
    found = ecoc.load(model)._model.table.categories
    return {one.feature: one.words or one.numbers.tolist() for one in found}


@pytest.mark.parametrize(
    ("name", "label", "remarks"),
    [
        ("penguins", "species", "Took as categories: island, sex\nImputed 19 missing cells\n"),
        ("soybean", "Class", "Imputed 2,337 missing cells\n"),
    ],
)
def test_real_tables_give_the_estimators_model(cli, name, label, remarks):
    path = str(DATA / f"{name}.csv.gz")
    assert remarks in cli(f"train --label {label} -o m --dtype float64 --standardize", path)
    frame = pd.read_csv(path)
    X, y = frame.drop(columns=label), frame[label]
    expected = ecoc.ECOCClassifier(missing="impute", standardize=True, random_state=0).fit(X, y)
    scores = ecoc.load("m").decision_function(X)
    np.testing.assert_allclose(scores, expected.decision_function(X), atol=1e-6)
    assert cli("predict m", path).split()[1:] == expected.predict(X).tolist()


def test_compare_takes_words_and_gaps(cli):
    line = (
        "compare --label species --standardize --encoders ovr --decoders llb,learned --format json"
    )
    path = str(DATA / "penguins.csv.gz")
    for more in (["--cv", "3"], ["--test", path]):
        assert all(result["accuracy"] > 0.95 for result in json.loads(cli(line, path, *more)))


@pytest.mark.parametrize("header", [[], [CAR_NAMES]])
def test_numbers_among_words_keep_their_spelling(cli, anywhere, header):
    cli.model(save("a.data", header + CARS), "--header" if header else "")
    assert categories()[0] == ["02", "3", "4.0", "5more"]
    assert cli.labels("trained.ecoc a.data") == VERDICTS
    assert cli.labels(f"trained.ecoc {save('b.data', [CARS[-1][:3]])}") == ["good"]
    assert cli.labels(f"trained.ecoc {save('b.data', [[r[3], *r[:3]] for r in CARS])}") == VERDICTS


def test_a_table_of_words_neither_loses_its_first_row_nor_trains_on_its_names(cli):
    table = [row[1:] for row in CARS]
    assert len(read(table).labels) == len(CARS)
    assert read([CAR_NAMES[1:], *table]).feature_names == ["price", "size"]
    for unclear in ([["dear", "tiny", "good"], *table], [["dear", "tiny", "fair"], *table[:6]]):
        assert "--header or --no-header" in cli.error(f"train {save('a.csv', unclear)} -o m")


def test_two_spellings_of_a_word_get_a_warning(cli):
    save("a.csv", with_column(["male", "female", "Male"]))
    assert "column 1 ('extra'): 'Male' and 'male'" in cli.run("train a.csv -o m").err


def test_booleans_are_numbers(cli, anywhere):
    words = with_column(["True", "FALSE", "yes", "n", "?"])
    expected = cli.model(save("a.csv", with_column(["1", "0", "1", "0", ""])))
    assert cli.model(save("b.csv", words)) == expected
    assert cli("predict trained.ecoc b.csv --scores") == cli("predict trained.ecoc a.csv --scores")


@pytest.mark.parametrize("letters", ["tf" * 14 + "xt", "fn", "ynt"])
def test_other_letters_are_categories(cli, anywhere, letters):
    cli.model(save("a.csv", with_column(letters)))
    assert categories() == {0: sorted(set(letters))}


@pytest.mark.parametrize("cells", [["yes", "no"], [""]])
def test_a_feature_of_booleans_or_gaps_is_not_taken_for_the_label(cli, cells):
    rows = [[str(i % 2), *row] for i, row in enumerate(blobs("123"))]
    cli.model(save("a.csv", rows))
    save("b.csv", [[cell, *row[1:]] for cell, row in zip(itertools.cycle(cells), rows)])
    assert cli.labels("trained.ecoc b.csv") == [row[-1] for row in rows]


def test_boolean_labels_in_a_features_place_get_a_warning(cli):
    rows = blobs(["yes", "no"])
    cli.model(save("a.csv", rows))
    assert cli.run("predict trained.ecoc a.csv").err == ""
    assert (
        "--label -1" in cli.run(f"predict trained.ecoc {save('b.csv', [r[1:] for r in rows])}").err
    )


def test_thousands_marks(cli, anywhere):
    expected = read(with_column(["1234.5", "12", "-1234567", "1000"])).X
    for cells, delimiter in [
        (['"1,234.5"', "12", '"-1,234,567"', '"1,000"'], ","),
        (["1,234.5", "12", "-1,234,567", "1,000"], "\t"),
        (["1.234,5", "12", "-1.234.567", "1.000"], ";"),
        (["1\xa0234,5", "12", "-1\xa0234\xa0567", "1'000"], ";"),
    ]:
        table = with_column(cells)
        if delimiter == ";":
            table = [[row[0], *(cell.replace(".", ",") for cell in row[1:])] for row in table]
        np.testing.assert_array_equal(read(as_text(table, delimiter)).X, expected)
    german = read("a;b\n1.234,5;x\n1.000;x\n0,25;y\n", decimal=",")
    assert german.X.ravel().tolist() == [1234.5, 1000, 0.25]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "3"] * 6 + ["2x"] + ["1"] * 11, "row 20, column 1 ('extra'): '2x' is not"),
        ([*map(str, range(14)), *"-" * 16], "row 16, column 1 ('extra'): '-' is not"),
        (["5%", "10%"], "'5%' is not"),
        (["a", "b", '"c\nd"'], "row 4, column 1 ('extra'): 'c\\nd' holds a line break"),
    ],
)
def test_slips_do_not_become_categories(cli, anywhere, cells, message):
    assert message in cli.error(f"train {save('a.csv', with_column(cells))} -o m")


def test_a_repeated_header_among_words_is_refused(cli, anywhere):
    table = [row[1:] for row in [CAR_NAMES, *CARS]]
    cli.model(save("a.csv", table), "--label verdict")
    save("b.csv", table * 2)
    for line in ("train b.csv -o m --label verdict", "predict trained.ecoc b.csv"):
        assert "row 50, column 1 ('price'): the header is repeated" in cli.error(line)


@pytest.mark.parametrize("n_rows", [6, 30])
def test_all_identifiers_are_named_at_once(cli, n_rows):
    rows = [[f"r{i}", f"name {i}", f"seen at {i}", *row] for i, row in enumerate(ROWS[:n_rows])]
    save("a.csv", [["id", "name", "note", *NAMES], *rows])
    error = cli.error("train a.csv -o m")
    assert "column 1 ('id'), column 2 ('name') and column 3 ('note') hold" in error
    for cure in ("(--ignore \\d ?)+", "--categorical-features [\\d,]+"):
        cli(f"train a.csv -o m {re.search(cure, error)[0]}")


def test_words_beside_a_last_column_of_numbers_may_be_the_labels(cli):
    save("a.csv", [[row[-1], row[0], str(i % 4)] for i, row in enumerate(ROWS)])
    assert "--label 1" in cli.run("train a.csv -o m").err
    assert cli.run("train a.csv -o m --label 3").err == ""


@pytest.mark.parametrize(
    ("options", "features"),
    [("b", [1]), ("a,4", [0, 2]), ("2-3 --categorical-features c", [0, 1, 2]), ("all", [0, 1, 2])],
)
def test_numbers_can_be_categories(cli, options, features):
    rows = [[row[-1], str(i % 3), str(i % 2), str(i % 5)] for i, row in enumerate(ROWS)]
    save("a.csv", [["kind", *"abc"], *rows])
    cli.model("a.csv", f"--label kind --categorical-features {options}")
    assert categories() == {j: list(range([3, 2, 5][j])) for j in features}
    assert "no column '2-9'" in cli.error("train a.csv -o m --label 1 --categorical-features 2-9")


@pytest.mark.parametrize("mark", ["", "NA", "?", " ?", "NaN", "n/a"])
def test_gaps_are_filled_with_the_training_median(cli, anywhere, mark):
    median = str(np.quantile(as_arrays(ROWS)[0][:, 2], 0.5, method="lower"))

    def table(cell):
        return [
            NAMES,
            *([*r[:2], cell if i in (0, 20) else r[2], r[3]] for i, r in enumerate(ROWS)),
        ]

    cli.model(save("a.csv", [NAMES, *ROWS]))
    assert ecoc.load("trained.ecoc")._model.table is None
    outcome = cli.run(f"predict trained.ecoc {save('b.csv', table(mark))} --scores")
    assert outcome.out == cli(f"predict trained.ecoc {save('c.csv', table(median))} --scores")
    assert outcome.err == (
        "ecoc: warning: b.csv: imputed 2 missing cells, the first in row 2, column 3 ('depth')\n"
    )


def test_gaps_can_be_refused_or_prepared_for(cli):
    save("a.csv", ROWS)
    save("b.csv", [*ROWS, ["1", "", "2", "ant"]])
    cli("train a.csv -o m --missing impute")
    assert ecoc.load("m").predict([[8, np.nan, 0]]).tolist() == ["ant"]
    for line in ("train b.csv -o n", "predict m b.csv", "evaluate m b.csv"):
        assert "row 31, column 2: the cell is missing" in cli.error(f"{line} --missing error")
    ecoc.ECOCClassifier().fit(*as_arrays(ROWS)).to_predictor().save("m")
    assert "row 31, column 2: the cell is missing, and the" in cli.error("predict m b.csv")


def test_a_last_feature_may_be_missing_from_a_lone_row(cli):
    cli.model(save("a.csv", ROWS))
    assert cli("predict trained.ecoc", stdin=b"8,0,\n") == "label\nant\n"


def test_arrays_have_gaps_and_categories_too(cli):
    X, y = as_arrays(ROWS)
    X[:, 2], X[4, 1] = np.arange(len(X)) % 2, np.nan
    np.savez("a.npz", X=X, y=y)
    save("a.csv", [[*map(str, x), k] for x, k in zip(X, y, strict=True)])
    assert cli.model("a.npz", "--categorical-features 3") == cli.model(
        "a.csv", "--categorical-features 3"
    )


def test_missing_and_unseen_words(cli, anywhere):
    cli.model(save("a.csv", with_column(["caf\u00e9", "tea", "tea"])))
    save("b.csv", with_column(["cafe\u0301", "?", "milk"]))
    outcome = cli.run("predict trained.ecoc b.csv --scores")
    assert "imputed 10 missing cells, the first in row 3, column 1" in outcome.err
    assert "doesn't know the word in 10 cells, the first in row 4, column 1" in outcome.err
    words = itertools.cycle(["caf\u00e9", "tea", "milk"])
    rows = [[next(words), *map(float, row[:3])] for row in ROWS]
    scores = np.array([line.split(",")[1:] for line in outcome.out.split()[1:]], np.float32)
    np.testing.assert_array_equal(scores, ecoc.load("trained.ecoc").decision_function(rows))


def test_a_models_word_is_never_a_gap(cli):
    frame = pd.DataFrame({"region": pd.Categorical(["NA", "EU", " Asia"] * 10)})
    ecoc.ECOCClassifier().fit(frame, LABELS).to_predictor().save("m")
    outcome = cli.run(f"predict m {save('a.csv', [['region'], ['NA'], ['Asia']])}")
    assert (outcome.out.split(), outcome.err) == (["label", "ant", "cat"], "")


def test_a_column_that_is_never_read_may_hold_anything_or_be_absent(cli, anywhere):
    model = ecoc.ECOCClassifier().fit(*as_arrays(ROWS)).to_predictor("float64")._model
    model = model.with_table(ecoc._core.Table(4, [1, 2, 3], [np.nan] * 3, []))
    ecoc.Predictor(model.with_names(np.array(LABELS[:3]), ["extra", *NAMES[:3]])).save("m")
    table = with_column(["any", "", "inf"])
    for rows in (table, table[1:], [NAMES, *ROWS]):
        assert cli.labels(f"m {save('a.csv', rows)}") == LABELS


def test_a_short_row_is_not_filled_by_splitting_its_words(cli, anywhere):
    save("a.tsv", as_text([*([*row[:2], "New York", row[3]] for row in ROWS)], "\t")[:-5] + "\n")
    assert "row 30 ends at column 3" in cli.error("train a.tsv -o m")


def test_a_letter_among_measurements_is_not_predicted_as_a_boolean(cli, anywhere):
    cli.model(save("a.csv", ROWS))
    save("b.csv", [*ROWS[:20], ["1.5", "n", "2.5", "ant"], *ROWS[20:]])
    assert "row 21, column 2: 'n' is not" in cli.error("predict trained.ecoc b.csv -o out")


def test_two_commas_in_a_number_mark_thousands(cli):
    assert read('a,k\n"1,234",x\n"1,000,000",y\n').X.tolist() == [[1234], [10**6]]


@pytest.mark.parametrize(
    ("cells", "warning"), [([f"{i}.5 mm" for i in range(15)], "units"), ([""], "has no values")]
)
def test_a_column_that_is_of_little_use_is_named(cli, cells, warning):
    outcome = cli.run(f"train {save('a.csv', with_column(cells))} -o m")
    assert outcome.status == 0
    assert "column 1 ('extra')" in outcome.err
    assert warning in outcome.err


def kinds_of_rows(names, rows):
    """The same cells in each form that has its own way through the predictor."""
    yield rows
    yield np.array(rows, object)
    for copies in (rows, rows * 400):
        yield pd.DataFrame(copies, columns=names)
        yield pd.DataFrame(copies, columns=names, dtype=object)
        yield pl.DataFrame(copies, names, orient="row")


@pytest.mark.parametrize(
    "cells",
    [["EU", "Asia", "NA"], [" Private", " State", " ?"], ["yes", "no", "NA"], ["a", "b", ""]],
)
def test_python_reads_a_files_cells_as_the_command_that_trained_on_them(cli, cells):
    rows = [[cell, "1.5"] for cell in cells]
    labelled = [[*row, label] for row, label in zip(rows, LABELS, strict=False)]
    save("a.csv", [["answer", "size", "kind"], *labelled * 10])
    cli("train a.csv -o m --header --dtype float64")
    lines = cli("predict m a.csv --scores").split()[1:4]
    expected = np.array([line.split(",")[1:] for line in lines], float)
    labels = [LABELS[k] for k in expected.argmax(1)]

    predictor = pickle.loads(pickle.dumps(ecoc.load("m")))
    for X in kinds_of_rows(["answer", "size"], rows):
        np.testing.assert_allclose(predictor.decision_function(X)[:3], expected, rtol=1e-9)
    for form in (list, tuple, lambda row: {"answer": row[0], "size": row[1]}):
        assert [predictor.predict_one(form(row)) for row in rows] == labels


def test_a_mark_from_python_is_refused_like_any_gap_that_training_lacked(cli):
    cli.model(save("a.csv", with_column(["EU", "Asia"])))
    with pytest.raises(ValueError, match="row 0 has a missing value in feature 'extra'"):
        ecoc.load("trained.ecoc").predict([["NA", 8, 0, 0]])


@pytest.mark.parametrize("cells", [["yes", "no", "NA"], ["True", "False", "?"]])
def test_the_command_reads_a_frames_words_as_the_estimator_that_trained_on_them(cli, cells):
    frame = pd.DataFrame({"answer": cells * 10})
    ecoc.ECOCClassifier(missing="impute").fit(frame, LABELS).to_predictor().save("m")
    frame.to_csv("a.csv", index=False)
    outcome = cli.run("predict m a.csv")
    assert (outcome.out.split()[1:], outcome.err) == (LABELS, "")
