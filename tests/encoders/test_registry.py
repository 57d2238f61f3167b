import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone

import ecoc


class ByMean(ecoc.Encoder):
    needs_data = True

    def __init__(self, feature=0):
        self.feature = feature

    def create_codebook(self, n_classes, X=None, y=None):
        means = [X[y == k, self.feature].mean() for k in range(n_classes)]
        ranks = np.argsort(np.argsort(means))
        return np.where(ranks[:, None] > np.arange(n_classes - 1), 1, -1)


@pytest.fixture(autouse=True)
def _forget_registrations(monkeypatch):
    monkeypatch.setattr("ecoc._codes.encoders._registry._factories", {})


@pytest.mark.parametrize("name", ["random_dense", "Random_Dense", "ECOCRandomDenseEncoder"])
def test_names_ignore_case_and_include_shoguns(name):
    assert ecoc.create_encoder(name).name == "random_dense"


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("nope", {}, "unknown encoder 'nope'.*ovr, ovo"),
        ("forest", {"trees": 2}, "no option 'trees'.*n_trees"),
        ("forest", {"split_rule": "x"}, "separable, shogun"),
        ("random_dense", {"n_columns": 2.5}, "n_columns .* integer"),
        ("random_dense", {"random_state": -1}, "random_state"),
        ("random_dense", {"p_positive": 1}, "p_positive"),
        ("random_sparse", {"p_zero": float("nan")}, "p_zero"),
        ("random_sparse", {"p_zero": 0.9, "p_positive": 0.2}, "sum to 1"),
    ],
)
def test_bad_names_and_options(name, options, cause):
    with pytest.raises(ValueError, match=cause):
        ecoc.create_encoder(name, **options)


@pytest.mark.parametrize("state", [np.int32(3), np.random.default_rng(0), np.random.RandomState(0)])
def test_copies_make_the_same_code(state):
    encoder = ecoc.create_encoder("random_dense", n_draws=5, random_state=state)
    for twin in (copy.deepcopy(encoder), clone(encoder), pickle.loads(pickle.dumps(encoder))):
        assert twin == encoder
        assert twin.create_codebook(12) == encoder.create_codebook(12)


@pytest.mark.parametrize("name", ["ovr", "ovo", "exhaustive", "ordinal", "hadamard", "bch"])
def test_encoders_without_chance_take_a_seed_too(name):
    seeded = ecoc.create_encoder(name, random_state=7)
    assert seeded.create_codebook(6) == ecoc.create_encoder(name).create_codebook(6)


def test_unseeded_encoders_vary():
    encoder = ecoc.create_encoder("random_dense", n_draws=1)
    assert encoder.create_codebook(20) != encoder.create_codebook(20)


def test_scikit_learn_can_set_an_option():
    model = ecoc.ECOCClassifier(ecoc.create_encoder("bch", n_columns=15))
    changed = clone(model).set_params(encoder__n_columns=7)
    assert changed.encoder.create_codebook(8).n_columns == 7
    assert model.encoder.get_params() == {"n_columns": 15}


def test_a_registered_encoder_trains():
    ecoc.register_encoder("By_Mean", ByMean)
    assert ecoc.encoders()[-1] == "by_mean"
    assert ecoc.create_encoder("BY_MEAN", feature=1).feature == 1
    X, y = np.array([[9.0], [10], [-10], [-9], [0], [1]]), list("aabbcc")
    model = ecoc.ECOCClassifier("by_mean", C=100).fit(X, y)
    assert model.codebook_.matrix.tolist() == [[1, 1], [-1, -1], [1, -1]]
    assert model.predict(X).tolist() == y


def test_bad_registrations():
    with pytest.raises(ValueError, match="built-in"):
        ecoc.register_encoder("OVR", ByMean)
    ecoc.register_encoder("wrong", lambda: 3)
    with pytest.raises(TypeError, match=r"ecoc\.Encoder"):
        ecoc.create_encoder("wrong")


def test_a_matrix_must_have_a_row_a_class():
    with pytest.raises(ValueError, match="2 rows, but there are 3 classes"):
        ecoc.ECOCClassifier([[1], [-1]]).fit(np.eye(3), [0, 1, 2])


def test_python_encoders_outlive_nothing_at_exit():
    script = """import ecoc
class Mine(ecoc.Encoder):
    def create_codebook(self, n_classes, X=None, y=None): return [[1], [-1]]
ecoc.register_encoder("mine", Mine)
kept = ecoc.create_encoder("mine")._native()
assert kept.create_codebook(2).n_columns == 1"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (result.returncode, result.stderr) == (0, b"")
