import copy
import operator
import pickle
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import ecoc
from ecoc import ECOCClassifier

GOLDEN = Path(__file__).parents[1] / "golden" / "classifiers_v1.pkl"


def test_version_1_pickles_still_open():
    """The file is never rewritten: it stands for what users have stored."""
    stored = pickle.loads(GOLDEN.read_bytes())
    X, y = stored["X"], stored["y"]
    assert len(stored["cases"]) == 3
    for clf, labels, scores in stored["cases"]:
        assert_array_equal(clf.predict(X), labels)
        assert_allclose(clf.decision_function(X), scores, atol=1e-8)
        assert_array_equal(clf.to_predictor("float64").predict(X), labels)
        assert clf.with_decoder("hd", X, y).score(X, y) > 0.7
        assert clf.fit(X, y).score(X, y) > 0.7
    assert stored["strategy"] == ecoc.ECOCStrategy("ovo", "hd")


def test_copies_predict_the_same_bits(blobs, tmp_path):
    X, y = blobs
    clf = ECOCClassifier(kernel="rbf", n_components=20, probability=True).fit(X, y)
    joblib.dump(clf, tmp_path / "clf")
    for other in (copy.deepcopy(clf), joblib.load(tmp_path / "clf", mmap_mode="r")):
        assert_array_equal(other.predict_proba(X), clf.predict_proba(X))


def test_older_state_gains_defaults_and_newer_state_is_refused():
    state = ECOCClassifier(C=3).__getstate__()
    del state["attributes"]["warm_start"]
    clf = ECOCClassifier.__new__(ECOCClassifier)
    clf.__setstate__(state)
    assert (clf.C, clf.warm_start) == (3, False)
    with pytest.raises(ValueError, match="newer"):
        clf.__setstate__({**state, "version": state["version"] + 1})


@pytest.fixture(scope="module")
def released():
    return pickle.loads(GOLDEN.with_name("objects_v1.pkl").read_bytes())


def test_released_objects_give_their_results(released):
    X, objects, results = released["X"], released["objects"], released["results"]
    for name in ("search", "predictor", "other_learner"):
        assert_allclose(objects[name].decision_function(X), results[name], atol=1e-5)
    for name in ("shogun_linear", "shogun_kernel"):
        predicted = objects[name].apply(ecoc.shogun.RealFeatures(X.T))
        assert_array_equal(predicted.get_labels(), results[name])
    assert_allclose(objects["plan"].scores(X), results["plan"])
    assert repr(objects["explanation"]) == results["explanation"]
    assert objects["encoder"] == ecoc.create_encoder("random_dense", n_columns=3, random_state=1)
    assert objects["decoder"] == ecoc.create_decoder("hd", break_ties=True)
    assert objects["fixed"].encoder.create_codebook(3) == objects["codebook"]
    assert objects["term"].map == "relu"
    assert objects["names"] == [getattr(ecoc, name) for name in results["names"]]
    assert objects["methods"] == [operator.attrgetter(name)(ecoc) for name in results["methods"]]


def test_stored_classifiers_still_know_their_training_rows(released):
    second = pickle.loads(GOLDEN.with_name("classifier_v2.pkl").read_bytes())
    first = released["objects"]["other_learner"]
    X, y = released["X"], released["y"]
    for clf in (first, pickle.loads(pickle.dumps(first)), second["clf"]):
        fresh = clone(clf).set_params(decoder="probabilistic").fit(X, y).decision_function(X)
        known = clf.with_decoder("probabilistic", X[::-1], y[::-1])
        assert_allclose(known.decision_function(X), fresh, atol=1e-6)
        unseen = clf.with_decoder("probabilistic", X + 1e-4, y)
        assert np.abs(unseen.decision_function(X) - fresh).max() > 0.05


def test_a_pickle_can_be_the_first_to_import_ecoc():
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer), 'sklearn' in sys.modules)"
    stored = GOLDEN.with_name("v1_predictor.pickle").read_bytes()
    printed = subprocess.check_output([sys.executable, "-c", script], input=stored).decode()
    assert printed.startswith("<ecoc.Predictor")
    assert printed.split()[-1] == "False"
