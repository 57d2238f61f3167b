import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ecoc
from data_files import NAMES, as_arrays, blobs, save
from ecoc import _core
from ecoc.cli import _updatable
from real_data import banking77_texts

GOLDEN = Path(__file__).parents[1] / "golden"
ROWS = blobs(("bee", "dog", "eel", "cat", "ant"), 100)
X, y = as_arrays(ROWS)


def rows_of(name, *labels):
    return save(name, [NAMES, *(row for row in ROWS if row[-1] in labels)])


@pytest.fixture
def trained(cli):
    rows_of("new.csv", "cat")
    return cli.model(rows_of("old.csv", "bee", "dog", "eel"))


def accuracy(cli, model, file):
    return json.loads(cli(f"evaluate {model} {file} --format json"))["accuracy"]


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--dtype float64 --standardize",
        "--encoder ovr --loss logistic",
        "--decoder llb",
        "--stream",
        "--decoder hd:break_ties=true --class-weight bee=3",
        "--kernel rbf --encoder ovo --decoder llb",
        "--kernel learned --n-components 8",
    ],
)
def test_classes_are_added_again_and_again(cli, options):
    cli(f"train {rows_of('old.csv', 'bee', 'dog', 'eel')} -o m {options}")
    first = ecoc.load("m")
    said = cli(f"update m {rows_of('a.csv', 'cat')}")
    assert "Added 1 class: 'cat'" in said
    assert "from 0.00% to 100.00%" in said
    cli(f"update m {rows_of('b.csv', 'ant', 'bee')} -j 2")
    model = ecoc.load("m")
    assert model.classes_.tolist() == ["ant", "bee", "cat", "dog", "eel"]
    assert_array_equal(model.predict(X), y)
    assert list(model.feature_names_in_) == NAMES[:3]
    for fact in ("precision", "encoder", "decoder", "notes", "is_folded"):
        assert getattr(model._model, fact) == getattr(first._model, fact)


def test_other_columns_keep_their_bits(cli, trained):
    cli("update trained.ecoc new.csv -o m")
    assert Path("trained.ecoc").read_bytes() == trained
    old, new = ecoc.load(trained)._model, ecoc.load("m")._model
    assert_array_equal(new.coef[[1, 2, 5]], old.coef)
    assert_array_equal(new.bias[[1, 2, 5]], old.bias)


def test_letter_with_a_late_class(cli, letter):
    train, test = (pd.DataFrame(X).assign(label=y) for X, y in (letter[:2], letter[2:]))
    is_late = train.label == train.label.max()
    for name, frame in {"all": train, "old": train[~is_late], "new": train[is_late]}.items():
        frame.add_prefix("x").to_csv(f"{name}.csv", index=False)
    test.add_prefix("x").to_csv("test.csv", index=False)
    cli("train all.csv -o whole")
    cli("train old.csv -o m")
    cli("update m new.csv")
    assert accuracy(cli, "m", "test.csv") > accuracy(cli, "whole", "test.csv") - 0.005


@pytest.mark.parametrize("options", ["", "--kernel rbf --standardize", "--kernel learned"])
def test_features_far_from_zero(cli, options):
    far = [[str(float(row[0]) + 1e7), *row[1:]] for row in ROWS]
    cli(f"train {save('old.csv', [r for r in far if r[-1] != 'cat'])} -o m --standardize {options}")
    assert ecoc.load("m")._model.feature_offsets.any()
    cli(f"update m {save('new.csv', [r for r in far if r[-1] == 'cat'])}")
    assert accuracy(cli, "m", save("all.csv", far)) == 1


@pytest.mark.filterwarnings("ignore:.*imputed")
def test_a_table_of_words_and_gaps(cli):
    frame = pd.read_csv(Path(__file__).parents[1] / "data/penguins.csv.gz")
    frame[frame.species != "Chinstrap"].to_csv("old.csv", index=False)
    frame[frame.species == "Chinstrap"].to_csv("new.csv", index=False)
    frame.to_csv("all.csv", index=False)
    cli("train old.csv --label species --standardize -o m")
    cli("update m new.csv")
    assert accuracy(cli, "m", "all.csv") > 0.97


@pytest.mark.parametrize("has_more_columns", [False, True])
def test_text(cli, has_more_columns):
    texts, intents = banking77_texts("train")
    frame = pd.DataFrame({"text": texts, "intent": intents})
    kept = np.unique(intents)[:6]
    frame = frame[frame.intent.isin(kept)].sample(360, random_state=0)
    if has_more_columns:
        frame.insert(0, "length", 1000.0 + frame.text.str.len())
        frame.insert(1, "asks", np.where(frame.text.str.contains("?", regex=False), "ask", "tell"))
    train, test = frame[:260], frame[260:]
    is_late = train.intent == kept[2]
    for name, part in {"old": train[~is_late], "new": train[is_late], "test": test}.items():
        part.to_csv(f"{name}.csv", index=False)
    cli("train old.csv --text text --prune 0.01 -o m")
    before = accuracy(cli, "m", "test.csv")
    cli("update m new.csv")
    assert accuracy(cli, "m", "test.csv") > 0.9 > before


def test_sparse_rows_and_numbers_as_labels(cli):
    def lines(*labels):
        return "".join(
            f"{k} {k * 9000}:1 {k * 9000 + i}:0.5\n" for k in labels for i in range(1, 9)
        )

    cli(f"train {save('old.svm', lines(2, 10, 11))} -o m")
    cli(f"update m {save('new.svm', lines(9) + lines(2).replace('2 ', '2.0 '))}")
    assert ecoc.load("m").classes_.tolist() == [2, 9, 10, 11]
    assert accuracy(cli, "m", save("all.svm", lines(2, 9, 10, 11))) == 1


def test_a_word_among_numbers_comes_last(cli):
    rows = blobs(("9", "10", "other"))
    cli(f"train {save('old.csv', [NAMES, *(row for row in rows if row[-1] != 'other')])} -o m")
    cli(f"update m {save('all.csv', [NAMES, *rows])}")
    assert ecoc.load("m").classes_.tolist() == ["9", "10", "other"]
    assert accuracy(cli, "m", "all.csv") == 1


def test_a_second_spelling_is_pointed_out(cli, trained):
    save("a.csv", Path("new.csv").read_text().replace("cat", "Bee"))
    assert "'Bee' is spelled differently" in cli.run("update trained.ecoc a.csv").err


@pytest.mark.parametrize(
    "option",
    ["--dtype int8", "--max-bytes 9000", "--probability", "--class-weight balanced"],
)
def test_some_models_cannot_be_updated(cli, trained, option):
    cli(f"train old.csv -o m {option}")
    assert "'ecoc train --updatable'" in cli.error("update m new.csv")
    assert option.split()[0] in cli.error(f"train old.csv -o m {option} --updatable")


def test_a_large_section_is_kept_only_on_request(cli, trained, monkeypatch):
    bare = cli.model("old.csv", "--no-updatable")
    assert len(bare) < len(trained)
    monkeypatch.setattr(_updatable, "ALWAYS_KEPT_BYTES", 0)
    assert cli.model("old.csv", "--encoder ovr --no-updatable") == cli.model(
        "old.csv", "--encoder ovr"
    )
    assert cli.model("old.csv", "--updatable") == trained
    ecoc.load(trained).save("again")
    assert Path("again").read_bytes() == bare


def test_a_failed_update_leaves_the_model_whole(cli, trained, monkeypatch):
    cli("train old.csv -o random --encoder random_dense")
    save("bad.csv", Path("new.csv").read_text() + "1,oops,3,cat\n")
    save("huge.csv", Path("new.csv").read_text() + "1,1e16,3,cat\n")
    save("ids.csv", [NAMES, *([*row[:3], f"id{i}"] for i, row in enumerate(ROWS))])
    before = {path.name: path.read_bytes() for path in Path().iterdir()}
    assert "can't grow" in cli.error("update random new.csv")
    assert "oops" in cli.error("update trained.ecoc bad.csv")
    assert "standardize" in cli.error("update trained.ecoc huge.csv")
    assert "like a measurement or an identifier" in cli.error("update trained.ecoc ids.csv")
    assert "also an input" in cli.error("update trained.ecoc new.csv -o new.csv")
    assert "not an ecoc model" in cli.error("update old.csv new.csv")

    def fill_disk(self):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(_core.Replacement, "commit", fill_disk)
    assert "No space" in cli.error("update trained.ecoc new.csv")
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == before


def test_a_bad_section_is_refused_and_still_predicts(cli, trained):
    payload, model = _core.update_section(trained), ecoc.load(trained)._model
    for bad, message in [
        (b"", "damaged"),
        (payload[:-20], "damaged"),
        (payload.replace(b'"c": 1.0', b'"c": "x"'), "damaged"),
        (payload.replace(b'"version": 1', b'"version": 2'), "needs a newer ecoc"),
    ]:
        save("m", _core.with_update_section(model, bad))
        assert message in cli.error("update m new.csv")
        assert accuracy(cli, "m", "old.csv") == 1


def test_a_stored_file_can_still_be_updated(cli):
    shutil.copy(GOLDEN / "v1_updatable.ecoc", "m")
    expected = np.load(GOLDEN / "v1_updatable_expected.npz")
    assert_allclose(ecoc.load("m").decision_function(expected["X"]), expected["scores"], atol=1e-4)
    cli(f"update m {rows_of('new.csv', 'cat', 'ant')}")
    assert_array_equal(ecoc.load("m").predict(X), y)
