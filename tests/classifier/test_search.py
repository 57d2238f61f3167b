import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.utils.estimator_checks import parametrize_with_checks

import ecoc
from ecoc import ECOCClassifier, ECOCSearchCV
from ecoc._training.machine import Trainer


@parametrize_with_checks([ECOCSearchCV(Cs=[1], decoders=["auto"], cv=2)])
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("settings", "scoring", "Cs"),
    [
        ({"standardize": True}, None, [0.001, 1]),
        ({"kernel": "rbf", "n_components": 15, "probability": True}, "neg_log_loss", [0.1, 3]),
        ({"estimator": GaussianNB()}, "f1_macro", None),
    ],
)
def test_scores_equal_grid_searchs(blobs, settings, scoring, Cs):
    X, y = blobs
    base = ECOCClassifier(tol=1e-9, random_state=0, **settings)
    encoders, decoders = ["ovr", "random_sparse"], ["hd", "probabilistic"]
    ours = ECOCSearchCV(base, encoders=encoders, decoders=decoders, Cs=Cs, cv=3, scoring=scoring)
    ours.fit(X, y)
    grid = [{name: [value] for name, value in one.items()} for one in ours.cv_results_["params"]]
    peer = GridSearchCV(base, grid, cv=3, scoring=scoring).fit(X, y)

    assert len(grid) == 4 * len(Cs or [1])
    for key in ("mean_test_score", "std_test_score", "split1_test_score"):
        assert_allclose(ours.cv_results_[key], peer.cv_results_[key], atol=1e-5)
    assert ours.best_params_ == peer.best_params_
    assert ours.cv_results_["rank_test_score"][ours.best_index_] == 1
    assert_array_equal(ours.predict(X), peer.predict(X))
    assert ours.score(X, y) == peer.score(X, y)


def test_each_set_of_columns_is_trained_once_from_the_last_c(blobs, monkeypatch):
    calls, train_columns = [], Trainer.train_columns

    def counted(trainer, machine, start=None, again=False):
        calls.append((machine.learner.c_positive, again))
        return train_columns(trainer, machine, start, again)

    monkeypatch.setattr(Trainer, "train_columns", counted)
    search = ECOCSearchCV(encoders=["auto", "ovo"], decoders=["hd", "ed", "llb"], Cs=[2, 1], cv=2)
    search.fit(*blobs)
    assert calls[:-1] == [(1, False), (2, True)] * 2
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()


def test_weights_and_groups(blobs):
    X, y = blobs
    weights, groups = (y != 3).astype(float), np.arange(len(y)) % 2
    search = ECOCSearchCV(Cs=[1], cv=GroupKFold(2))
    weighted = search.fit(X, y, weights, groups).cv_results_["mean_test_score"]
    search.fit(X[y != 3], y[y != 3], groups=groups[y != 3])
    assert_allclose(weighted, search.cv_results_["mean_test_score"])


def test_a_candidate_that_fails_scores_nan(blobs):
    impossible = ecoc.create_encoder("random_dense", n_columns=100)
    with pytest.warns(FitFailedWarning, match="random_dense"):
        search = ECOCSearchCV(encoders=[impossible, "ovr"], decoders=["llb"], Cs=[1]).fit(*blobs)
    assert np.isnan(search.cv_results_["mean_test_score"][0])
    assert search.best_params_["encoder"] == "ovr"
    with pytest.raises(ValueError, match="no candidate"):
        ECOCSearchCV(encoders=[impossible]).fit(*blobs)
    with pytest.raises(ValueError, match="ovr"):
        ECOCSearchCV(encoders=["ovo", "misspelt"]).fit(*blobs)
