"""`train --stream` gives what training in memory does, and keeps nothing for each row."""

import gzip
import io
import os
import re
import signal
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ecoc
from data_files import ECOC, NAMES, as_arrays, as_libsvm, as_text, blobs, save
from ecoc.cli import _stored_chunks, _stored_rows, _train
from ecoc.cli._files import columnar, delimited, label_file, libsvm, table, tally, words
from ecoc.cli._files.cache import Cache
from ecoc.cli._options import ReadOptions
from ecoc.cli._training_data import TrainingData

DATA = Path(__file__).parents[1] / "data"
ROWS = sorted(blobs(["10", "9", "2"], 120), key=lambda row: row[-1])
STREAMED = re.compile(r"Streamed the rows from a cache of [\d,.]+ MB in (.*)\n")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and resource limits")


@pytest.fixture(autouse=True)
def _small_parts(monkeypatch):
    """So that a hundred rows make many blocks, records and chunks."""
    monkeypatch.setattr(delimited, "SAMPLE_ROWS", 12)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 400)
    monkeypatch.setattr(delimited, "_CHARACTERS_PER_COLUMN", 0)
    monkeypatch.setattr(libsvm, "BLOCK_CHARACTERS", 400)
    monkeypatch.setattr(columnar, "_step", lambda _: 25)
    monkeypatch.setattr(label_file, "_LABELS_AT_ONCE", 7)
    monkeypatch.setattr(_stored_rows, "RECORD_BYTES", 1000)


def described(path):
    model = ecoc.load(path)._model
    stage = model.table and (
        model.table.fills.tolist(),
        [(c.feature, c.words, c.numbers.tolist(), c.marks_missing) for c in model.table.categories],
    )
    labels = ecoc.load(path).classes_.tolist()
    return labels, model.n_features, model.feature_names, model.notes, model.encoder, repr(stage)


def scores(cli, model, file, options):
    lines = cli(f"predict {model} {file} --scores {options}").splitlines()[1:]
    return np.array([line.split(",")[1:] for line in lines], float)


def check_alike(cli, file, options="", reading="", streaming="--stream"):
    """Returns what both said."""
    line = f"train {file} -o m --tol 1e-8 --decoder loss_based {options} {reading}"
    held = cli.run(f"{line} --no-stream")
    assert held.status == 0, held.err
    os.replace("m", "held")
    before = set(os.listdir())
    streamed = cli.run(f"{line} {streaming}")
    assert STREAMED.search(streamed.out), streamed
    assert not STREAMED.search(held.out)
    assert streamed._replace(out=STREAMED.sub("", streamed.out)) == held
    assert set(os.listdir()) == {*before, "m"}
    assert described("m") == described("held")
    expected = scores(cli, "held", file, reading)
    np.testing.assert_allclose(scores(cli, "m", file, reading), expected, rtol=5e-3, atol=5e-3)
    return held.out + held.err


def with_column(cells, name="extra"):
    return [[name, *NAMES], *([cell, *row] for cell, row in zip(cells, ROWS, strict=True))]


@pytest.mark.parametrize(
    "options", ["", "--standardize --class-weight 9=3", "--loss logistic --class-weight balanced"]
)
def test_a_file_sorted_by_class(cli, options):
    check_alike(cli, save("a.csv", [NAMES, *ROWS]), options)
    assert ecoc.load("m").classes_.tolist() == [2, 9, 10]


@pytest.mark.parametrize(
    "options",
    ["--probability", "--kernel rbf", "--kernel learned", "--encoder forest", "--dtype int8"],
)
def test_models_that_learn_from_a_sample(cli, options):
    save("a.csv", with_column(["red", "blue", ""] * 40))
    assert "Streamed" in cli(f"train a.csv --stream --standardize -o m {options}")
    assert cli.labels("m a.csv") == [row[-1] for row in ROWS]


def test_late_classes_spellings_and_unlabelled_rows(cli):
    labels = ["e\u0301"] * 50 + ["?"] * 30 + ["\xe9"] * 9 + ["b"] * 28 + ["B", "a", "a"]
    rows = [[*row[:-1], label] for row, label in zip(ROWS, labels, strict=True)]
    said = check_alike(cli, save("a.csv", [NAMES, *rows]))
    assert ecoc.load("m").classes_.tolist() == ["B", "a", "b", "e\u0301"]
    for words_said in ("Read 90 rows", "row 52 and 29 more", "only one row (row 119)", "'b' and"):
        assert words_said in said


@pytest.mark.parametrize(
    ("cells", "options", "categories"),
    [
        (["02", "2", "4.0"] * 38 + ["5more"] * 6, "", ["02", "2", "4.0", "5more"]),
        (["1", "0"] * 57 + ["yes", "no"] * 3, "", None),
        (["yes", "no"] * 59 + ["maybe", "?"], "", ["maybe", "no", "yes"]),
        (["1", "2"] * 59 + ["7", ""], "--categorical-features 1", [1, 2, 7]),
        (["1.5", "2", "9"] * 39 + ["NA", "", "4"], "", None),
        ([""] * 117 + ["3", "8", "5"], "", None),
        ([""] * 120, "", None),
        (['"a,b"', ' "c"'] * 60, "", ["a,b", "c"]),
    ],
)
def test_a_column_whose_kind_shows_late(cli, cells, options, categories):
    check_alike(cli, save("a.csv", with_column(cells)), options)
    stage = ecoc.load("m")._model.table
    found = [one.words or one.numbers.tolist() for one in stage.categories] if stage else []
    assert found == ([categories] if categories else [])


def test_a_quote_that_spans_blocks_is_read_again(cli):
    note = '"' + "line\n" * 100 + '"'
    cells = ["1", "2"] * 55 + ["x"] * 10
    rows = [[note if i % 40 == 20 else "n", *row] for i, row in enumerate(with_column(cells))]
    check_alike(cli, save("a.csv", rows), "--header --ignore 1")


def test_a_real_table(cli):
    path = save("a.gz", (DATA / "penguins.csv.gz").read_bytes())
    assert "Imputed 19" in check_alike(cli, path, "--label species --standardize")


def test_so_many_categories_that_the_inputs_are_sparse(cli):
    rng = np.random.default_rng(0)
    rows = [[*(f"w{w}" for w in rng.integers(40, size=16)), row[-1]] for row in ROWS]
    check_alike(cli, save("a.csv", rows), "--no-header")
    assert ecoc.load("m")._model.table.n_inputs > 512


@pytest.mark.parametrize("options", ["", "--missing impute"])
@pytest.mark.parametrize("step", [30, 1], ids=["dense", "sparse"])
def test_libsvm_whose_width_grows(cli, step, options):
    save("a.svm", as_libsvm(ROWS, lambda i: [1, 2, 3 + i // step]))
    check_alike(cli, "a.svm", options)
    assert ecoc.load("m").n_features_in_ == 3 + 119 // step
    assert ("typical_values" in ecoc.load("m")._model.notes) == (step == 30 and not options)


@pytest.mark.parametrize("kind", ["parquet", "feather", "parquet.gz", "csv.zip"])
def test_other_formats(cli, kind):
    names, *rows = with_column(["red"] * 100 + ["blue"] * 19 + [None])
    frame = pd.DataFrame(rows, columns=names).astype(dict.fromkeys(NAMES[:3], float))
    content = io.BytesIO()
    if kind == "csv.zip":
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr("a.csv", frame.to_csv(index=False))
    else:
        (frame.to_feather if kind == "feather" else frame.to_parquet)(content)
    packed = gzip.compress if kind.endswith("gz") else bytes
    check_alike(cli, save(f"a.{kind}", packed(content.getvalue())), "--label kind")


def test_labels_in_a_second_file(cli):
    save("y", [["label"], *(row[-1:] for row in ROWS)])
    check_alike(cli, save("a.csv", [row[:-1] for row in ROWS]), "--labels y")
    save("y", [row[-1:] for row in ROWS[2:]])
    assert "120 rows, but y has 118 labels" in cli.error("train a.csv --labels y --stream -o m")


def test_standard_input(cli):
    expected = cli.model(save("a.csv", ROWS), "--stream")
    cli("train - --stream -o m", stdin=gzip.compress(as_text(ROWS).encode()))
    assert Path("m").read_bytes() == expected


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ([*map(str, range(119)), "1o"], "", "row 121, column 1 ('extra'): '1o' is not"),
        ([f"name{i}" for i in range(120)], "", "like an identifier"),
        (["1"] * 119 + [""], "--missing error", "row 121, column 1 ('extra'): the cell is missing"),
        (["a"] * 120, "--label extra", "only one class"),
    ],
)
def test_faults_are_told_alike(cli, monkeypatch, cells, options, message):
    monkeypatch.setattr(words, "_SPARE_TEXTS", 20)  # so that counting stops before the slip
    line = f"train {save('a.csv', with_column(cells))} -o m {options}"
    assert message in cli.error(line, "--stream") == cli.error(line)
    assert os.listdir() == ["a.csv"]


def test_classes_and_categories_have_limits(cli, monkeypatch):
    monkeypatch.setattr(tally, "MAX_CLASSES", 50)
    monkeypatch.setattr(words, "_SPARE_TEXTS", 0)
    for module in (words, table, _stored_chunks):
        monkeypatch.setattr(module, "MAX_CATEGORIES", 50)
    save("a.csv", with_column([f"w{i // 2}" for i in range(120)]))
    save("a.svm", [[f"{i} 1:1"] for i in range(120)])
    for options, message in [
        ("a.csv", "column 1 ('extra') has more than the limit of 50 categories"),
        ("a.csv --ignore 1 --categorical-features 2", "more than the limit of 50 categories"),
        ("a.csv --label extra", "limit of 50 classes"),
        ("a.svm", "a.svm: each row's first field has more different values than the limit"),
    ]:
        assert message in cli.error(f"train {options} --stream -o m")


def test_a_sample_gives_the_medians_and_the_warnings(cli, monkeypatch):
    monkeypatch.setattr(_stored_rows, "SAMPLE_ROWS", 150)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 10_000)
    n = 3000
    shuffled = np.random.default_rng(0).permutation(n)
    frame = pd.DataFrame({"rising": np.arange(n) / n, "rare": np.nan, "serial": shuffled})
    frame.loc[[5, 1500, 2900], "rare"] = 7, 9, 8
    frame.assign(word=["a"] * (n - 1) + ["z"], label=shuffled // 1000).to_csv("a.csv", index=False)
    outcome = cli.run("train a.csv --stream --standardize -o m")
    assert "column 3 ('serial') looks like an identifier" in outcome.err
    assert "Read 3,000 rows" in outcome.out
    assert "Imputed 2,997 missing cells" in outcome.out
    stage = ecoc.load("m")._model.table
    assert stage.fills[0] == pytest.approx(0.5, abs=0.15)
    assert stage.fills[1] == 8
    assert stage.categories[0].words == ["a", "z"]


def leave_room(monkeypatch, n_bytes):
    monkeypatch.setattr(ecoc._core, "spare_bytes", lambda: n_bytes / _train._SHARE_OF_MEMORY)


@pytest.mark.parametrize("name", ["a.csv", "a.svm"])
def test_rows_that_would_not_fit_are_streamed_unasked(cli, monkeypatch, name):
    text = as_libsvm(ROWS, lambda _: [1, 2, 3]) if name == "a.svm" else as_text(ROWS)
    assert "Streamed" not in cli(f"train {save(name, text)} -o m")
    expected = cli.model(name, "--stream")
    leave_room(monkeypatch, 4000)
    check_alike(cli, name, streaming="")
    assert "Streamed" in cli("train - -o m", stdin=gzip.compress(text.encode()))
    assert Path("m").read_bytes() == expected


def test_so_are_rows_whose_categories_would_not(cli, monkeypatch):
    leave_room(monkeypatch, 30_000)
    save("a.csv", with_column([str(i % 50) for i in range(120)]))
    assert "Streamed" not in cli("train a.csv -o m")
    check_alike(cli, "a.csv", "--categorical-features 1", streaming="")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("a.npz", "a .npz file can only be read whole"),
        ("turned.csv --labels y", "a sample in each column"),
        ("a.csv --text extra", "n-grams of text"),
        ("a.txt", "n-grams of text"),
        ("a.csv --solver liblinear", "--solver liblinear needs all the rows"),
        ("a.csv --max-bytes 9999", "--max-bytes needs all the rows"),
    ],
)
def test_what_cannot_be_streamed_says_so_or_stays_in_memory(cli, monkeypatch, options, reason):
    X, y = as_arrays(ROWS)
    np.savez("a.npz", X=X, y=y)
    np.savetxt("turned.csv", X.T, "%.2f", ",")
    save("y", [[label] for label in y])
    save("a.csv", with_column([f"the {label}" for label in y]))
    save("a.txt", [[f"__label__{label} the {label}"] for label in y])
    assert re.search(
        f"--stream doesn't apply, as .*{reason}", cli.error(f"train {options} -o m --stream")
    )
    expected = cli.model(options)
    leave_room(monkeypatch, 100)
    assert cli.model(options) == expected


def test_where_the_cache_goes(cli):
    save("a.csv", ROWS)
    os.mkdir("models")
    os.mkdir("big")
    places = {"-o models/m": "models", "-o m --cache-dir big": "big", f"-o {os.devnull}": "."}
    for options, folder in places.items():
        assert os.path.samefile(STREAMED.search(cli(f"train a.csv --stream {options}"))[1], folder)
    assert os.listdir("big") == []
    assert "'absent' does not exist" in cli.error("train a.csv -o m --cache-dir absent")


@pytest.mark.parametrize("kind", ["csv", "labels", "svm", "parquet"])
def test_nothing_is_kept_for_each_row(cli, monkeypatch, kind):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 10_000)
    monkeypatch.setattr(libsvm, "BLOCK_CHARACTERS", 10_000)
    monkeypatch.setattr(columnar, "_step", lambda _: 1000)
    monkeypatch.setattr(label_file, "_LABELS_AT_ONCE", 1000)
    monkeypatch.setattr(_stored_rows, "RECORD_BYTES", 16_000)
    monkeypatch.setattr(_stored_rows, "SAMPLE_ROWS", 100)

    def peak(n_rows):
        save("csv", "0.5,red,a\n,blue,b\n" * (n_rows // 2))
        save("labels", "0.5,1.5\n" * n_rows)
        save("y", "ant\nbee\n" * (n_rows // 2))
        save("svm", "1 1:0.5 90:1\n2 7:1\n" * (n_rows // 2))
        pd.read_csv("csv", names=["x", "word", "label"]).to_parquet("parquet")
        reading = ReadOptions(labels="y" if kind == "labels" else None)
        with Cache(room=0) as cache:
            tracemalloc.start()
            try:
                assert TrainingData.read(kind, reading, cache).n_rows == n_rows
                return tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()

    peak(200)  # imports what it needs
    few = max(5000, io.DEFAULT_BUFFER_SIZE // 2)  # enough to fill Python's own buffers
    assert peak(few + 20_000) - peak(few) < 3 * 20_000  # less than a class's index for each row


def open_files(process, folder):
    links = Path(f"/proc/{process.pid}/fd").iterdir()
    return [link for link in links if os.readlink(link).startswith(os.path.realpath(folder))]


@linux_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_leaves_no_cache(cli, name):
    os.mkdir("big")
    number, line = signal.Signals[name], "train - --stream --cache-dir big -o m"
    with subprocess.Popen(
        [*ECOC, *line.split()],
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        process.stdin.write(as_text(ROWS * 200).encode())  # more than a pipe holds
        process.stdin.flush()
        assert open_files(process, "big")
        process.send_signal(number)
        assert process.wait(60) == (130 if name == "SIGINT" else -number)
    assert os.listdir() == ["big"]
    assert os.listdir("big") == []


@linux_only
@pytest.mark.parametrize("file", ["a.csv", "a.svm", "a.parquet.gz"])
def test_a_full_disk_names_the_folder_and_the_cure(cli, file):
    import resource

    save("a.csv", ROWS * 3)
    save("a.svm", as_libsvm(ROWS * 3, lambda _: [1, 2, 3]))
    save("a.parquet.gz", gzip.compress(pd.DataFrame(ROWS, columns=NAMES).to_parquet()))
    save("m", "old")
    before, limits = os.listdir(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, limits[1]))
    try:
        message = cli.error(f"train {file} --stream -o m")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert f"{os.getcwd()}: the cache of rows can't be written here" in message
    assert message.endswith("free some space, or name another folder with --cache-dir")
    assert (os.listdir(), Path("m").read_text()) == (before, "old")


def test_each_step_has_a_bar_on_a_terminal(cli, monkeypatch):
    monkeypatch.setattr(_train, "shows_progress", lambda: True)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    text = as_text(with_column(["red", "blue"] * 60))
    for file in (save("a.csv", text), "-"):
        shown = cli.run(f"train {file} --stream -o m", stdin=text.encode()).err
        assert re.search("(?s)Reading.*Counting words.*Storing.*Sampling.*Pass 1.*Scoring", shown)
    assert "Reading" not in cli.run("train a.csv -o m").err
