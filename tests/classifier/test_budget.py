import re

import numpy as np
import pytest
from sklearn.exceptions import FitFailedWarning
from sklearn.svm import LinearSVC

import ecoc
from ecoc import ECOCClassifier


def n_bytes(clf):
    return clf.to_predictor("int8").n_bytes


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"kernel": "learned"},
        {"kernel": "rbf"},
        {"kernel": "learned", "n_projections": 7, "encoder": "ovo"},
        {"kernel": "learned", "n_components": 30},
        {"kernel": "learned", "encoder": "forest", "decoder": "hd"},
        {"probability": True, "cost_matrix": 1 - np.eye(10)},
        {"encoder": "random_dense", "decoder": "accuracy_weighted"},
    ],
    ids=lambda settings: "-".join(settings),
)
def test_a_refusal_names_the_least_budget_that_would_do(optdigits, settings):
    X, y = optdigits.X_train[:300], optdigits.y_train[:300]

    def fit(max_bytes):
        return ECOCClassifier(max_bytes=max_bytes, random_state=0, **settings).fit(X, y)

    with pytest.raises(ValueError, match="max_bytes=100;") as refusal:
        fit(100)
    least = int(re.search(r"would do is (\d+)", str(refusal.value))[1])
    assert n_bytes(fit(least)) <= least
    with pytest.raises(ValueError, match=f"would do is {least}"):
        fit(least - 1)


def test_a_larger_budget_buys_accuracy_and_is_used(letter):
    X, y, X_test, y_test = letter
    scores = []
    for max_bytes in (1200, 2000, 4096):
        clf = ECOCClassifier(kernel="learned", max_bytes=max_bytes, random_state=0)
        assert 0.95 * max_bytes < n_bytes(clf.fit(X[:3000], y[:3000])) <= max_bytes
        scores.append(clf.score(X_test, y_test))
    assert scores == sorted(scores)
    assert scores[-1] > 0.85


@pytest.mark.parametrize("kernel", [None, "learned", "rbf"])
def test_a_generous_budget_changes_nothing(blobs, kernel):
    free = ECOCClassifier(kernel=kernel, random_state=0).fit(*blobs)
    bound = ECOCClassifier(kernel=kernel, random_state=0, max_bytes=n_bytes(free)).fit(*blobs)
    np.testing.assert_array_equal(bound.coef_, free.coef_)


def test_the_code_is_chosen_too(letter):
    X, y, X_test, y_test = letter
    clf = ECOCClassifier(max_bytes=1000, random_state=0).fit(X[:3000], y[:3000])
    assert (clf.encoder_.name, clf.decoder_.name) == ("random_dense", "learned")
    assert clf.score(X_test, y_test) > 0.72

    rng, y = np.random.default_rng(0), np.arange(320) % 32
    wide = rng.normal(size=(32, 600))[y] + rng.normal(size=(320, 600))
    clf = ECOCClassifier(max_bytes=20_000, random_state=0).fit(wide, y)
    assert clf.encoder_ == ecoc.create_encoder("similarity", n_columns=16)
    assert n_bytes(clf) <= 20_000
    assert clf.score(wide, y) > 0.9


def test_what_only_training_shows_is_allowed_for(optdigits):
    X, y = optdigits.X_train[:300] + 1e9 * (np.arange(64) == 20), optdigits.y_train[:300]
    clf = ECOCClassifier(kernel="learned", standardize=True, max_bytes=4000, random_state=0)
    assert clf.fit(X, y).to_predictor("int8")._model.feature_offsets.size == 64
    assert n_bytes(clf) <= 4000


def test_other_decoders_and_searches_keep_to_it(optdigits):
    X, y = optdigits.X_train[:200], optdigits.y_train[:200]
    clf = ECOCClassifier(max_bytes=1300, random_state=0)
    with pytest.raises(ValueError, match="max_bytes=1300"):
        clf.set_params(encoder="ovr").fit(X, y).with_decoder("learned", X, y)
    search = ecoc.ECOCSearchCV(clf, encoders=["auto", "ovo"], decoders=["auto"], Cs=[1], cv=2)
    with pytest.warns(FitFailedWarning, match="max_bytes=1300"):
        assert n_bytes(search.fit(X, y)) <= 1300


@pytest.mark.parametrize(
    "settings", [{"max_bytes": 0}, {"max_bytes": 1e4}, {"max_bytes": 9, "estimator": LinearSVC()}]
)
def test_bad_budgets_are_refused(blobs, settings):
    with pytest.raises((TypeError, ValueError), match="max_bytes"):
        ECOCClassifier(**settings).fit(*blobs)


@pytest.mark.parametrize("kernel", [None, "learned", "rbf"])
def test_an_exported_headers_tables_are_of_that_size(tmp_path, letter, kernel):
    clf = ECOCClassifier(kernel=kernel, max_bytes=4096, standardize=True, random_state=0)
    clf.fit(letter.X_train[:500], letter.y_train[:500])
    ecoc.export.to_c(clf.to_predictor("int8"), tmp_path / "model.h")
    tables = int(re.search(r"tables take (\d+)", (tmp_path / "model.h").read_text())[1])
    assert abs(tables - n_bytes(clf)) < 400
