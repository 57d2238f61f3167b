import csv
import gzip
import io
import json
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics

import ecoc
from data_files import NAMES, as_arrays, as_text, blobs, save

ROWS = blobs()
X, y = as_arrays(ROWS)


@pytest.fixture
def trained(cli):
    cli(f"train {save('a.csv', [NAMES, *ROWS])} -o m --probability")
    return ecoc.load("m")


def parsed(text):
    return list(csv.reader(io.StringIO(text)))


@pytest.mark.parametrize(
    ("options", "parameters"),
    [
        ("", {}),
        (
            "--encoder random_sparse:n_columns=5 --decoder loss_based:loss=logit --seed 3",
            {
                "encoder": ecoc.create_encoder("random_sparse", n_columns=5),
                "decoder": ecoc.create_decoder("loss_based", loss="logit"),
                "random_state": 3,
            },
        ),
        (
            "--loss logistic -C 0.1 --no-intercept --standardize --solver liblinear --tol 0.01",
            {"loss": "logistic", "C": 0.1, "fit_intercept": False, "standardize": True}
            | {"solver": "liblinear", "tol": 0.01},
        ),
        (
            "--kernel rbf --gamma 0.1 --n-components 6",
            {"kernel": "rbf", "gamma": 0.1, "n_components": 6},
        ),
        (
            "--encoder ovr --class-weight bee=5 -j 2",
            {"encoder": "ovr", "class_weight": {"bee": 5}},
        ),
        (
            "--cost ant cat 9",
            {"probability": True, "cost_matrix": [[0, 1, 9], [1, 0, 1], [1, 1, 0]]},
        ),
    ],
)
def test_train_gives_the_estimators_model(cli, options, parameters):
    cli.model(save("a.csv", ROWS), f"--dtype float64 {options}")
    expected = ecoc.ECOCClassifier(**{"random_state": 0} | parameters).fit(X, y)
    scores = ecoc.load("trained.ecoc").decision_function(X)
    np.testing.assert_allclose(scores, expected.decision_function(X), atol=1e-9)


@pytest.mark.parametrize(
    "labels",
    [
        ["NA", "007", "1.0", "1", "null"],
        ["1", "2", "3"],
        ["0", "2", "18"],
        ["-5", "7", "9"],
        ["-1.50", "+1"],
        ["猫", "Ærø", "[bold]x[/bold]", "$a^$"],
        ["99999999999999999999", "99999999999999999998"],
    ],
)
def test_labels_come_back_as_typed(cli, labels):
    rows = blobs(labels)
    cli.model(save("a.csv", [NAMES, *rows]))
    assert cli.labels("trained.ecoc a.csv") == [row[-1] for row in rows]
    for report in (cli("inspect trained.ecoc"), cli("evaluate trained.ecoc a.csv")):
        assert all(label in report for label in labels)


def test_numeric_labels_are_ordered_by_value(cli):
    cli.model(save("a.csv", blobs(["10", "9", "-1"])))
    assert ecoc.load("trained.ecoc").classes_.tolist() == [-1, 9, 10]


def test_no_cell_is_a_formula(cli):
    labels = ["=1+1", "@SUM(A1)", "-2+3", "+cmd", "a;=1", "-4"]
    cli.model(save("a.csv", [NAMES, *blobs(labels)]))
    text = cli("predict trained.ecoc a.csv --scores --top-k 2")
    assert [row[0] for row in parsed(text)[1:7]] == [*(f"'{x}" for x in labels[:4]), *labels[4:]]
    assert '"a;=1"' in text
    cells = {
        cell
        for row in parsed(text + cli("evaluate trained.ecoc a.csv --format csv"))
        for cell in row
    }
    assert not cells & set(labels[:4])


def test_a_label_cannot_drive_the_terminal(cli):
    cli.model(save("a.csv", blobs(["\x1b[2Ja", "b"])))
    assert "\x1b" not in cli("inspect trained.ecoc") + cli("evaluate trained.ecoc a.csv")


def test_predict_writes_the_predictors_numbers(cli, trained, monkeypatch):
    monkeypatch.setattr("ecoc.cli._models._MOST_SCORES", 50)
    header, *rows = parsed(cli("predict m a.csv --top-k 2 --scores --probabilities"))
    per_class = [f"{kind}_{k}" for kind in ("score", "probability") for k in trained.classes_]
    assert header == ["label", "label_2", *per_class]
    cells = np.array(rows)
    np.testing.assert_array_equal(cells[:, :2], trained.predict_top_k(X, 2))
    np.testing.assert_array_equal(cells[:, 2:5].astype("f4"), trained.decision_function(X))
    np.testing.assert_array_equal(cells[:, 5:].astype("f4"), trained.predict_proba(X))


def test_predict_reads_standard_input_and_writes_files(cli, trained):
    expected = cli("predict m a.csv")
    assert cli("predict m -o out.csv", stdin=Path("a.csv").read_bytes()) == ""
    assert Path("out.csv").read_text() == expected
    cli("predict m a.csv -o out.csv.gz")
    assert gzip.decompress(Path("out.csv.gz").read_bytes()).decode() == expected
    assert cli("predict m", stdin=as_text([NAMES]).encode()) == "label\n"


def test_evaluate_agrees_with_scikit_learn(cli, trained):
    truth = np.where(np.arange(len(y)) < 7, "bee", y)
    save("b.csv", [[*row[:-1], label] for row, label in zip(ROWS, truth, strict=True)])
    report, predicted = json.loads(cli("evaluate m b.csv --format json")), trained.predict(X)
    assert report["accuracy"] == metrics.accuracy_score(truth, predicted) < 1
    balanced = metrics.balanced_accuracy_score(truth, predicted)
    assert report["balanced_accuracy"] == pytest.approx(balanced)
    of_truth = trained.predict_proba(X)[np.arange(len(y)), np.searchsorted(trained.classes_, truth)]
    assert report["log_loss"] == pytest.approx(-np.log(of_truth.clip(1e-15)).mean(), rel=1e-5)
    np.testing.assert_allclose(
        [[row[key] for row in report["classes"]] for key in ("precision", "recall", "f1", "rows")],
        metrics.precision_recall_fscore_support(truth, predicted, average=None),
    )


def test_evaluate_counts_unknown_labels_as_errors(cli, trained):
    outcome = cli.run(f"evaluate m {save('b.csv', blobs(['ant', 'bee', 'dog']))}")
    assert "66.67%" in outcome.out.splitlines()[1]
    assert "no class 'dog'" in outcome.err
    assert "--label" in cli.error(f"evaluate m {save('b.csv', blobs('xyz'))}")
    assert "no column of labels" in cli.error(f"evaluate m {save('b.csv', [r[:3] for r in ROWS])}")


def test_a_model_from_python_matches_labels_by_value(cli):
    rows = blobs("123")
    features, labels = as_arrays(rows)
    ecoc.ECOCClassifier().fit(features, labels.astype(float)).to_predictor().save("m")
    assert json.loads(cli(f"evaluate m {save('a.csv', rows)} --format json"))["accuracy"] == 1


def test_compare_alone_is_shoguns_experiment_and_our_defaults(cli, monkeypatch):
    fits, fit = [], ecoc.ECOCClassifier.fit
    monkeypatch.setattr(ecoc.ECOCClassifier, "fit", lambda *a: fits.append(a) or fit(*a))
    title, _, _, *lines = cli("compare").splitlines()
    rows = [line.split() for line in lines]
    assert "2,810 rows train, 2,810 test" in title
    assert (len(rows), len(fits)) == (33, 9)
    assert [int(row[2]) for row in rows[:30:5]] == [9, 27, 45, 10, 23, 35]
    accuracy = {(row[0], row[1]): float(row[5].rstrip("%")) for row in rows}
    assert accuracy["ovo", "hd"] == pytest.approx(96.8, abs=0.7)
    assert accuracy["ovo", "aed"] < 80
    assert [(row[0], row[8]) for row in rows[30:]] == [
        ("auto", k) for k in ("linear", "learned", "rbf")
    ]
    assert max(rows, key=lambda row: (row[5], row[-1] == "*"))[-1] == "*"


def test_compare_marks_the_models_that_nothing_beats(cli):
    results = json.loads(cli(f"compare {save('a.csv', blobs('abcdef'))} --format json"))
    points = [(r["accuracy"], -r["row_nanoseconds"]) for r in results if r["accuracy"] is not None]
    for result in filter(lambda r: r["accuracy"] is not None, results):
        own = result["accuracy"], -result["row_nanoseconds"]
        rivals = [p for p in points if p != own and p[0] >= own[0] and p[1] >= own[1]]
        assert result["unbeaten"] == (not rivals)
        assert result["n_bytes"] > 0


def test_a_budget_gives_an_int8_model_within_it(cli):
    data = save("a.csv", blobs("abcdef"))
    cli(f"train {data} -o m --kernel learned --max-bytes 400 --n-projections 2")
    facts = json.loads(cli("inspect m --format json"))
    assert (facts["dtype"], facts["projections"]) == ("int8", 2)
    assert 350 < facts["n_bytes"] <= 400
    assert "least that would do" in cli.error(f"train {data} -o m --max-bytes 10")
    assert "--kernel learned" in cli.error(f"train {data} -o m --kernel rbf --n-projections 2")


def test_compare_on_a_test_file_is_train_then_evaluate(cli, letter):
    save(
        "a.csv",
        [[*map(str, x), k] for x, k in zip(letter.X_train[:300], letter.y_train, strict=False)],
    )
    save(
        "b.csv",
        [[*map(str, x), k] for x, k in zip(letter.X_test[:200], letter.y_test, strict=False)],
    )
    cli("compare a.csv --test b.csv --encoders ovr --decoders hd,accuracy_weighted -o r.json")
    for result in json.loads(Path("r.json").read_text()):
        cli(f"train a.csv -o m --encoder ovr --decoder {result['decoder']}")
        assert result["accuracy"] == json.loads(cli("evaluate m b.csv --format json"))["accuracy"]


@pytest.mark.parametrize(
    ("option", "title"),
    [("", "21 rows train, 9 test"), ("--split 0.5", "15 rows train, 15"), ("--cv 3", "in 3 folds")],
)
def test_compare_holds_rows_out(cli, option, title):
    # Each row has a feature to itself, so only a row that was trained on can be got right.
    save("a.svm", "".join(f"{i % 3} {i + 1}:1\n" for i in range(30)))
    lines = cli(f"compare a.svm --encoder ovr --decoder llb {option}").splitlines()
    assert title in lines[0]
    assert float(lines[-1].split()[5].rstrip("%")) < 50


def test_compare_goes_on_past_an_encoder_that_cannot_be_used(cli):
    save("a.csv", ROWS)
    line = "compare a.csv --decoders llb --format csv --encoders random_dense:n_columns=100"
    outcome = cli.run(f"{line},ovo")
    assert [row[5] for row in parsed(outcome.out)] == ["accuracy", "", "1.0"]
    assert "no result for random_dense" in outcome.err
    assert "100" in cli.error(line)


def test_inspect(cli, trained):
    facts = json.loads(cli("inspect m --format json"))
    assert (facts["classes"], facts["feature_names"]) == (["ant", "bee", "cat"], NAMES[:3])
    assert (facts["encoder"], facts["code_length"], facts["probabilities"]) == ("ovo", 3, True)
    cli("train a.csv -o m --kernel rbf --n-components 5")
    assert json.loads(cli("inspect m --format json"))["rbf_landmarks"] == 5


def test_export_is_the_librarys(cli, trained):
    cli("export m -o a.h --name bugs")
    cli("export m -o a.onnx")
    ecoc.export.to_c(trained, "b.h", name="bugs")
    ecoc.export.to_onnx(trained, "b.onnx")
    for suffix in (".h", ".onnx"):
        assert Path(f"a{suffix}").read_bytes() == Path(f"b{suffix}").read_bytes()
    cli("export m -o a.onnx --outputs index")
    ecoc.export.to_onnx(trained, "b.onnx", outputs="index")
    assert Path("a.onnx").read_bytes() == Path("b.onnx").read_bytes()
    assert "only to ONNX" in cli.error("export m -o a.h --outputs index")


def test_codebook_is_the_code_that_training_uses(cli):
    cli.model(save("a.csv", blobs("abcdef")), "--encoder random_dense:n_columns=7 --seed 4")
    matrix = parsed(cli("codebook random_dense -k 6 --n-columns 7 --seed 4 --format csv"))
    np.testing.assert_array_equal(
        np.array(matrix, int), ecoc.load("trained.ecoc")._model.codebook.matrix
    )
    assert cli("codebook ovo -k 4").strip() == str(ecoc.create_encoder("ovo").create_codebook(4))


def test_list(cli):
    names = [line.split()[0] for line in cli("list").splitlines() if line.startswith(" ")]
    assert names == ecoc.encoders() + ecoc.decoders()


@pytest.mark.parametrize(
    "line", ["compare a.csv --decoders hd", "evaluate m a.csv", "inspect m", "codebook ovo -k 4"]
)
def test_plot_option(cli, trained, line):
    cli(f"{line} --plot p.png")
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    assert ".svg" in cli.error(f"{line} --plot p.txt")
