import io

import numpy as np
import pytest
from matplotlib import pyplot
from sklearn import metrics

import ecoc
from ecoc import plot

NAMES = ["$a^$", r"$\frac$", "_b", "c" * 99]


@pytest.fixture(autouse=True)
def _without_windows():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    classes = np.arange(200) % 4
    X, y = np.eye(4)[classes] + rng.normal(0, 0.6, (200, 4)), np.array(NAMES)[classes]
    return ecoc.ECOCClassifier("ovo").fit(X, y), X, y


def cells(ax):
    return ax.images[0].get_array()


def test_codebook_shows_the_code_and_plain_names(fitted):
    clf = fitted[0]
    for code in (clf, clf.to_predictor()):
        ax = plot.codebook(code)
        np.testing.assert_array_equal(cells(ax), clf.codebook_.matrix)
        assert [name.get_text() for name in ax.get_yticklabels()][:3] == clf.classes_[:3].tolist()
    ax.figure.savefig(io.BytesIO())  # these names aren't valid mathtext


def test_row_distances_name_only_as_many_classes_as_fit():
    book = ecoc.create_encoder("ordinal").create_codebook(150)
    _, given = pyplot.subplots()
    ax = plot.row_distances(book, [f"k{k}" for k in range(150)], ax=given)
    assert ax is given
    np.testing.assert_array_equal(cells(ax).filled(0), book.row_distances)
    names = [name.get_text() for name in ax.get_yticklabels()]
    assert names == [f"k{k}" for k in ax.get_yticks()]
    assert len(names) == 50


def test_accuracy_grid_leaves_missing_pairs_empty():
    ax = plot.accuracy_grid([[0.5, np.nan, 1]], ["ovo"], ["hd", "ihd", "llb"])
    assert [(text.get_position(), text.get_text()) for text in ax.texts] == [
        ((0, 0), "50.0%"),
        ((2, 0), "100.0%"),
    ]


def test_column_errors_count_only_the_columns_own_classes(fitted):
    clf, X, y = fitted
    expected = []
    for column, margins in zip(clf.codebook_.matrix.T, clf.binary_outputs(X).T, strict=True):
        sides = column[np.searchsorted(clf.classes_, y)]
        expected.append(np.mean((np.sign(margins) != sides)[sides != 0]))
    heights = [bar.get_height() for bar in plot.column_errors(clf, X, y).patches]
    np.testing.assert_allclose(heights, expected)


def test_confusion_matrix_agrees_with_scikit_learn(fitted):
    clf, X, y = fitted
    expected = metrics.confusion_matrix(y, clf.predict(X), labels=NAMES, normalize="true")
    ax = plot.confusion_matrix(y, clf.predict(X), NAMES)
    np.testing.assert_allclose(cells(ax).filled(0), expected)
    assert sum(int(text.get_text()) for text in ax.texts) == len(y)
    ax.figure.savefig(io.BytesIO())


def test_mistakes_are_named(fitted):
    clf, X, y = fitted
    for draw, message in [
        (lambda: plot.codebook(clf, ["a"]), "4 classes"),
        (lambda: plot.accuracy_grid([[96.8]], ["a"], ["b"]), "from 0 to 1"),
        (lambda: plot.accuracy_grid([[1, 1]], ["a"], ["b"]), "shape"),
        (lambda: plot.column_errors(clf, X, y[1:]), "199 labels"),
        (lambda: plot.confusion_matrix([1, 2], [1, 3], [1, 2]), "label 3"),
        (lambda: plot.confusion_matrix(range(6000), range(6000)), "too many"),
    ]:
        with pytest.raises(ValueError, match=message):
            draw()
    assert not pyplot.get_fignums()


def test_tallied_pairs_give_the_picture_of_their_rows():
    ax = ecoc.plot.confusion_matrix(["a", "a", "b"], ["a", "b", "b"], repeats=[5, 2, 3])
    assert [text.get_text() for text in ax.texts] == ["5", "2", "3"]
    assert ax.get_title().endswith("80.0%")


def test_long_names_keep_their_ends():
    names = [f"Chlamydomonas reinhardtii strain {k}" for k in (1, 2)]
    ticks = ecoc.plot.codebook([[1], [-1]], names).get_yticklabels()
    assert [tick.get_text() for tick in ticks] == [
        f"Chlamydomonas r\u2026strain {k}" for k in (1, 2)
    ]


def test_trade_off_joins_and_names_the_unbeaten():
    names = ["slow", "$best$", "worse", "quick", "none"]
    ax = plot.trade_off([0.9, 0.95, 0.7, 0.8, np.nan], [500, 100, 10, 10, np.nan], names)
    np.testing.assert_array_equal(ax.lines[0].get_xydata(), [[10, 0.8], [100, 0.95]])
    assert ax.texts[-1].get_text() == "1  quick, 80.0%\n2  $best$, 95.0%"
    ax.figure.savefig(io.BytesIO())
    for accuracy, cost in (([95], [1]), ([0.5], [0]), ([np.nan], [1]), ([0.5, 0.5], [1])):
        with pytest.raises(ValueError, match="accuracy"):
            plot.trade_off(accuracy, cost, ["a"])
