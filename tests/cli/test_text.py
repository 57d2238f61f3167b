import csv
import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ecoc
from imported import intents
from real_data import banking77_texts

ODD_TEXTS = ["", "NA", "12", "null", "?", "text", 'say "hi", twice', "two\nlines", "é 😀"]
BANKING77 = Path(__file__).parents[1] / "data" / "banking77"


def questions():
    texts, y, _ = intents()
    frame = pd.DataFrame({"question": [text.strip() for text in texts], "intent": y})
    return frame.sample(150, random_state=0).reset_index(drop=True)


@pytest.fixture
def model(cli):
    questions().to_csv("train.csv", index=False)
    cli("train train.csv --text question -o m.ecoc")
    return ecoc.load("m.ecoc")


def write_fasttext(frame, form="__label__{1} {0}\n"):
    Path("train.txt").write_bytes("".join(form.format(*row) for row in frame.values).encode())


def test_banking77_from_raw_text(cli):
    said = cli("train --text text --dtype int8 -o m.ecoc", str(BANKING77 / "train.csv.gz"))
    assert "Took as text: text" in said
    report = json.loads(cli("evaluate --format json m.ecoc", str(BANKING77 / "test.csv.gz")))
    texts, y = banking77_texts("test")
    assert report["accuracy"] == np.mean(ecoc.load("m.ecoc").predict(texts) == y) > 0.905
    facts = json.loads(cli("inspect m.ecoc --format json"))
    assert facts["file_bytes"] < 2_000_000
    assert 40_000 < facts["text_ngrams"]["text"] < facts["sparse_weights"] < 400_000


@pytest.mark.parametrize("name", ["new.csv", "new.tsv", "new.parquet", "alone.csv"])
def test_every_cell_stays_text(cli, model, anywhere, name):
    texts = [*questions().question[:20], *ODD_TEXTS]
    frame = pd.DataFrame({"id": range(len(texts)), "question": texts})
    if name.endswith("parquet"):
        frame.assign(question=[text or None for text in texts]).to_parquet(name)
    else:
        frame = frame[["question"]] if name == "alone.csv" else frame
        frame.to_csv(name, index=False, sep="\t" if name.endswith("tsv") else ",")
    outcome = cli.run(f"predict m.ecoc {name} --keep question --confidence")
    kept, labels, confidences = zip(*list(csv.reader(io.StringIO(outcome.out)))[1:], strict=True)
    assert (list(kept), list(labels), outcome.err) == (texts, list(model.predict(texts)), "")
    assert np.array_equal(np.array(confidences, np.float32), model.confidence(texts))


def test_odd_texts_are_learned_as_they_are(cli, anywhere):
    rows = [(text, f"class {k}") for k, text in enumerate(["NA", "12", "12.0", "null", ""])] * 5
    pd.DataFrame(rows, columns=["text", "label"]).to_csv("train.csv", index=False)
    assert "accuracy on these rows 100.00%" in cli("train train.csv --text text -o m.ecoc")


def test_a_plain_file_gets_an_answer_for_each_line(cli, model):
    texts = ['"where is my card', "", "1:2 3:4", "a, b; c\td", "question", *questions().question]
    Path("new.txt").write_text("\n".join(texts), "utf-8")
    assert cli.labels("m.ecoc new.txt") == list(model.predict(texts))
    threshold = float(np.median(model.confidence(texts)))
    out = cli(
        f"predict m.ecoc --keep 1 --reject-below {threshold}", stdin="\n".join(texts).encode()
    )
    answered = [bool(label) for _, label in csv.reader(io.StringIO(out))][1:]
    assert answered == list(model.predict_indices(texts, threshold) >= 0)


@pytest.mark.parametrize("header", [True, False])
def test_a_table_is_not_taken_for_plain_lines(cli, model, header):
    table = questions().to_csv(index=False, header=header).encode()
    assert cli("predict m.ecoc", stdin=table).split()[1:] == cli.labels("m.ecoc train.csv")


@pytest.mark.parametrize(
    "texts",
    [
        ["Can you call, question, or email me my new PIN?"],
        ["question"],
        ["{0}, please", "{0}, ok"],
        ["I want my 1,000 back, {0}"],
    ],
)
def test_prose_is_not_taken_for_a_table(cli, model, texts):
    texts = [text.format(model.classes_[0]) for text in texts]
    out = cli("predict m.ecoc --keep 1", stdin="\n".join(texts).encode())
    assert [text for text, _ in csv.reader(io.StringIO(out))][1:] == texts


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a", "Question, please: my pin\nRefund, please\n", "", "--input-format lines"),
        ("a", "id,body\n1,forgot my pin\n2,refund\n", "", "--text"),
        ("a.csv", "I have forgotten my pin\nI want a refund, now\n", "", "--input-format lines"),
        ("a.csv", "question\nHi, I forgot my pin\nHello, where is it\n", "--text 1", "row 2 ends"),
        ("a.csv", "".join(f"a{i},lost pin {i}\n" for i in range(20)), "--text 2", "--no-header"),
        ("a.csv", 'question,n\n"open,1\nmore,2\na 5" screen,3\n', "", "row 2 opens a quote"),
        ("a", "pin\nrefund\n".encode("utf-16-le").decode(), "", "--encoding"),
    ],
    ids=range(7),
)
def test_no_text_is_dropped_or_cut_in_silence(cli, model, name, content, options, message):
    Path(name).write_text(content, "utf-8")
    assert message in cli.error(f"predict m.ecoc {name} {options}")


def test_plain_lines_have_no_labels_to_evaluate(cli, model):
    Path("new.txt").write_text("where is it\nmy pin, please\nrefund\n")
    assert "plain lines have no labels" in cli.error("evaluate m.ecoc new.txt")


def test_a_lone_column_can_be_kept(cli, model):
    Path("new.csv").write_text("where is my new card\nI have lost my pin\n")
    assert "I have lost my pin," in cli("predict m.ecoc new.csv --keep 1 --no-header")


@pytest.mark.parametrize(
    ("name", "form", "options"),
    [
        ("a.tsv", "{0}\t__label__{1}\n", ""),
        ("a.txt", "\ufeff__label__{1} {0}\n", "--encoding utf-8"),
        ("a.txt", "__label__{1}, {0}\n", "--input-format fasttext"),
    ],
)
def test_other_spellings_of_fasttext_files(cli, name, form, options):
    write_fasttext(questions(), form)
    Path("train.txt").rename(name)
    write_fasttext(questions())
    assert cli.model(name, options) == cli.model("train.txt")


def test_the_text_may_have_another_name_later(cli, model):
    questions().rename(columns={"question": "body"}).to_csv("new.csv", index=False)
    assert "name its column with --text" in cli.error("predict m.ecoc new.csv")
    assert cli.labels("m.ecoc new.csv --text body") == cli.labels("m.ecoc train.csv")


@pytest.mark.parametrize("form", ["__label__{1} {0}\n", "{0}\t__label__{1}\r\n\r\n"])
def test_fasttext_files_need_no_option(cli, form):
    frame = questions().rename(columns={"question": "text"})
    frame[["intent", "text"]].to_csv("train.csv", index=False)
    write_fasttext(frame, form)
    assert cli.model("train.txt") == cli.model("train.csv", "--text text")
    assert json.loads(cli("evaluate trained.ecoc train.txt --format json"))["accuracy"] == 1
    labels = cli.labels("trained.ecoc train.txt")
    assert labels[:: form.count("\n")] == list(frame.intent)


def test_other_columns_stay_features(cli):
    frame = questions()
    rng = np.random.default_rng(0)
    is_large, city = rng.random(150) < 0.5, rng.choice(["Oslo", "Lima", None], 150)
    frame = frame.assign(
        amount=np.where(np.arange(150) == 9, np.nan, 1e6 + 5000 * is_large),
        city=city,
        subject=rng.choice(["about this", "on that"], 150),
    )
    frame["intent"] = [
        f"{a} {b} {c}" for a, b, c in zip(is_large, city, frame.subject, strict=True)
    ]
    frame.to_csv("train.csv", index=False)
    for dtype in ("float32", "int8"):
        cli(f"train train.csv --text question --text subject --label intent --dtype {dtype} -o m")
        assert np.mean(cli.labels("m train.csv") == frame.intent) > 0.98
    assert "reads column 1 ('question') and" in cli.error("predict m train.csv --text city")


def test_search_saves_a_model_of_text(cli, model):
    cli("search train.csv --text 1 --encoders ovr --decoders llb --Cs 1 --cv 2 -o found.ecoc")
    assert cli.labels("found.ecoc train.csv") == cli.labels("m.ecoc train.csv")


def test_free_text_gets_a_hint(cli):
    questions().to_csv("train.csv", index=False)
    assert "holds free text; pass --text 1" in cli.error("train train.csv -o m")
    pd.concat([questions()] * 3).to_csv("train.csv", index=False)
    assert "is a category; pass --text 1" in cli.run("train train.csv -o m").err


@pytest.mark.parametrize(
    ("content", "command", "message"),
    [
        ("__label__a one\n__label__a __label__b two\n", "train", "row 2 has 2 labels, 'a', 'b'"),
        ("__label__a one\ntwo\n", "train", "row 2 has no __label__"),
        ("__label__a one\n__label__ two\n", "train", "row 2.*the label is empty"),
        ("__label__a one\n__label__b " + "é" * 500_001, "train", "row 2.*1,000,000 bytes"),
        ("__label__a\n__label__b\n", "train", "has no text"),
        ('t\tlabel\n"one\ta\ntwo\tb\nthree"\ta\n', "train --text t", "row 2.*opens a quote"),
        ("t,label\none,a\n", "train --text t --label t", "--text names column 1"),
        ("t,label\none,a\n", "train --text body --header", "there is no column 'body'"),
        ("t,label\n" + "one,a\ntwo,b\n" * 2, "train --text t --kernel rbf", "don't apply to text"),
        ("t,label\n" + "one,a\ntwo,b\n" * 2, "compare --text t", "compare doesn't take text"),
    ],
    ids=range(10),
)
def test_faults_are_named(cli, content, command, message):
    Path("rows").write_text(content, "utf-8")
    outcome = cli.run(f"{command} rows -o out")
    assert outcome.status
    assert re.search(message, outcome.err.splitlines()[-1])
