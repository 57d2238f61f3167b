"""LIBSVM text, .npz and .mat."""

import gzip
import json
import struct
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import ecoc
from data_files import as_arrays, as_libsvm, blobs, save
from ecoc.cli._files import libsvm, read_labelled
from ecoc.cli._options import ReadOptions

ROWS = blobs(["1", "2", "3"])
X, LABELS = as_arrays(ROWS)
y = LABELS.astype(int)


def save_sparse(name, matrix):
    parts = {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr}
    np.savez(name, y=y, format=matrix.format, shape=matrix.shape, **parts)


def repeated_and_unsorted():
    data = np.hstack([X[:, ::-1] / 2, X / 2]).ravel()
    indices = np.tile(np.array([2, 1, 0, 0, 1, 2], np.int64), len(X))
    return sparse.csr_matrix((data, indices, np.arange(0, len(data) + 1, 6)), shape=X.shape)


SAME = {
    "plain.svm": lambda name: save(name, as_libsvm(ROWS)),
    "no-suffix": lambda name: save(name, "\ufeff# made today\r\n\r\n" + as_libsvm(ROWS)),
    "zipped.txt.gz": lambda name: save(name, gzip.compress(as_libsvm(ROWS).encode())),
    "plain.npz": lambda name: np.savez(name, X=X, y=y),
    "unnamed.npz": lambda name: np.savez_compressed(name, np.asfortranarray(X), LABELS),
    "turned.npz": lambda name: np.savez(name, data=X.T, target=y, weights=np.ones(len(y))),
    "csc.npz": lambda name: save_sparse(name, sparse.csc_matrix(X)),
    "repeated.npz": lambda name: save_sparse(name, repeated_and_unsorted()),
    "shogun.mat": lambda name: savemat(name, {"data": X.T, "int_labels": y.astype(float)}),
    "cells.mat": lambda name: savemat(name, {"A": X, "names": LABELS.astype(object)}),
    "sparse.mat": lambda name: savemat(name, {"X": sparse.csc_matrix(X), "y": y[:, None]}),
}


@pytest.mark.parametrize("name", SAME)
def test_gives_the_same_model_and_labels_as_csv(cli, name):
    SAME[name](name)
    assert cli.model(name) == cli.model(save("a.csv", ROWS))
    assert cli.labels(f"trained.ecoc {name}") == LABELS.tolist()
    piped = cli("predict trained.ecoc", stdin=Path(name).read_bytes())
    assert piped.split()[1:] == LABELS.tolist()


def test_libsvm_blocks_may_differ_in_width(cli, monkeypatch):
    monkeypatch.setattr(libsvm, "BLOCK_CHARACTERS", 1)
    cli.model(save("a.svm", "+1 1:1\n007 20:1\n1 1:2\n007 20:2 # why\n"))
    assert cli.labels("trained.ecoc a.svm") == ["+1", "007", "+1", "007"]
    outcome = cli.run("predict trained.ecoc", save("b", "20:3\n1:3 99:1"))
    assert outcome.out.split() == ["label", "007", "+1"]
    assert "past the model's 20" in outcome.err


def test_libsvm_is_read_as_scikit_learn_reads_it(cli, monkeypatch):
    monkeypatch.setattr(libsvm, "BLOCK_CHARACTERS", 300)
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(200, 30)) ** 9 * (rng.random((200, 30)) < 0.1)
    labels, queries = rng.integers(3, size=(2, 200))
    dump_svmlight_file(matrix, labels, "a.svm", zero_based=False, query_id=queries, comment="a:1")
    expected, _ = load_svmlight_file("a.svm", zero_based=False)
    read = read_labelled("a.svm", ReadOptions())
    np.testing.assert_array_equal(read.X.toarray(), expected.toarray())
    assert read.labels == list(map(str, labels))


def test_libsvm_from_zero_takes_an_option(cli):
    save("a.svm", as_libsvm(ROWS, lambda _: range(3)))
    assert "--zero-based" in cli.error("train a.svm -o m")
    cli("train a.svm -o m --zero-based")
    cli.model(save("a.csv", ROWS))
    assert cli("predict m a.csv --scores") == cli("predict trained.ecoc a.csv --scores")


@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_a_model_remembers_that_indices_count_from_zero(cli, dtype):
    save("a.svm", as_libsvm(ROWS, lambda _: range(3)))
    cli(f"train a.svm -o m --zero-based --dtype {dtype}")
    ecoc.load("m").save("m")
    assert json.loads(cli("inspect m --format json"))["notes"]["libsvm_first_index"] == "0"
    save("b.svm", as_libsvm([row[1:] for row in ROWS]))  # which has no index 0
    save("b.csv", [["0", *row[1:]] for row in ROWS])
    assert cli("predict m b.svm --scores") == cli("predict m b.csv --scores")
    assert cli("evaluate m b.svm") == cli("evaluate m b.csv")
    save("c.svm", as_libsvm(ROWS))
    assert cli("predict m c.svm --scores --one-based") == cli("predict m a.svm --scores")


def test_compare_reads_its_test_file_from_zero_too(cli):
    save("a.svm", "1 0:1\n2 1:1\n3 2:1\n" * 2)
    save("b.svm", "2 1:1\n3 2:1\n")
    report = cli("compare a.svm --test b.svm --zero-based --encoders ovr --format json")
    assert {result["accuracy"] for result in json.loads(report)} == {1}


@pytest.mark.parametrize("name", ["b.svm", "b.txt"])
@pytest.mark.parametrize("first", ["row{}", "{}.jpg", "1,{}", "?"])
def test_libsvm_rows_may_start_with_anything_for_predict(cli, name, first):
    cli.model(save("a.csv", ROWS))
    save(name, as_libsvm([[*row[:-1], first.format(i)] for i, row in enumerate(ROWS)]))
    options = "--input-format libsvm" if "," in first else ""
    assert cli.labels(f"trained.ecoc {name} {options}") == LABELS.tolist()


def test_a_table_is_not_taken_for_libsvm_ids(cli):
    clean = cli.model(save("a.csv", ROWS))
    assert "row 1 must start" in cli.error("predict trained.ecoc a.csv --input-format libsvm")
    save("a.txt", "Saved 12:30\n" + Path("a.csv").read_text())
    assert cli.model("a.txt", "--skip-rows 1") == clean


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1 1:0,5", "row 3, column 2: '1:0,5'"),
        ("1 2:nan", "row 3, feature 2"),
        ("1 2:1 1:1", "row 3: Feature indices"),
        ("1 99999999999999999999:1", "row 3"),
        ("1 1:1 2 3:1", "row 3, column 3: '2' is not"),
        ("1 1:1:1", "row 3, column 2: '1:1:1'"),
        ("1 -1:1", "row 3 has a feature -1"),
        ("cat 1:1", "row 3 must start with a number"),
        ("1,2 1:1", "row 3 must start with a number"),
    ],
)
def test_libsvm_faults_name_the_row(cli, row, message):
    save("a.svm", f"2 1:1\n\n{row}\n")
    assert message in cli.error("train a.svm -o m")


def test_a_square_matlab_matrix_could_be_either_way(cli):
    cli.model(save("a.csv", ROWS))
    savemat("a.mat", {"X": X[:3].T})
    assert "--transpose" in cli.error("predict trained.ecoc a.mat")
    assert cli.labels("trained.ecoc a.mat --transpose") == ["1", "2", "3"]


def mat_element(kind, content):
    return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)


def mat_matrix(array_class, *parts):
    return mat_element(14, mat_element(6, struct.pack("<II", array_class, 0)) + b"".join(parts))


def mat_string_array(name):
    """As MATLAB stores one: an opaque object, whose text lies elsewhere in the file."""
    handle = struct.pack("<6I", 0xDD000000, 2, 1, 1, 1, 1)
    shape = mat_element(5, struct.pack("<ii", 6, 1))
    names = (mat_element(1, text) for text in (name, b"MCOS", b"string"))
    return mat_matrix(
        17, *names, mat_matrix(13, shape, mat_element(1, b""), mat_element(6, handle))
    )


def mat_cells_of_strings(name):
    shape = mat_element(5, struct.pack("<ii", len(y), 1))
    return mat_matrix(1, shape, mat_element(1, name), mat_string_array(b"") * len(y))


@pytest.mark.parametrize("labels", [mat_string_array, mat_cells_of_strings])
def test_matlab_string_arrays_need_cellstr(cli, labels):
    def save_with(**arrays):
        savemat("a.mat", arrays)
        save("a.mat", Path("a.mat").read_bytes() + labels(b"names"))

    save_with(X=X)
    for options in ("", "--label names"):
        assert "cellstr" in cli.error(f"train a.mat -o m {options}")
    save_with(X=X, batch=y)
    assert "taken from 'batch'" in cli.run("train a.mat -o m").err
    save_with(X=X, y=y)
    assert cli.run("train a.mat -o m").err == ""
    assert cli.labels("m a.mat") == LABELS.tolist()


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": X, "y": LABELS.astype(object)}, "pickled"),
        ({"a": X, "b": X, "y": y}, "pass --matrix"),
        ({"X": X, "a": y, "b": y}, "pass --label"),
        ({"X": X, "y": y[1:]}, "'X: 30 x 3', 'y: 29'"),
        ({"X": np.where(X[4, 1] == X, np.inf, X), "y": y}, "row 5, column 2: inf"),
        ({"X": X, "y": np.where(y == 3, np.nan, y)}, "row 3: the label is missing"),
        ({"X": X + 1j, "y": y}, "no array can be the"),
    ],
)
def test_array_faults(cli, arrays, message):
    np.savez("a.npz", **arrays)
    assert message in cli.error("train a.npz -o m")


def test_arrays_can_be_named(cli):
    np.savez("a.npz", a=-X, b=X, c=y[::-1], d=y)
    assert cli.model("a.npz", "--matrix b --label d") == cli.model(save("a.csv", ROWS))
    assert "--delimiter doesn't apply" in cli.error("train a.npz -o m --delimiter ;")


@pytest.mark.parametrize("name", ["plain.npz", "shogun.mat"])
def test_a_cut_file_is_refused(cli, name):
    SAME[name](name)
    save(name, Path(name).read_bytes()[:300])
    assert "not a whole" in cli.error(f"train {name} -o m")
