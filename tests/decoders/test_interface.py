"""Names, options, plans, and decoders of one's own."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ecoc
import reference_decoders as reference
from ecoc import Plan, Term, create_decoder

M = reference.random_code(np.random.default_rng(0), 5, 9)
F = np.random.default_rng(1).normal(size=(40, 9))


class Correlation(ecoc.Decoder):
    def __init__(self, gain=1.0):
        self.gain = gain

    def plan(self, codebook):
        return Plan([Term("identity", self.gain * codebook.matrix)])


class NearestMean(ecoc.Decoder):
    evidence = "training"

    def plan(self, codebook, margins, classes, weights):
        means = np.array([margins[classes == k].mean(0) for k in range(codebook.n_classes)])
        return Plan([Term("identity", 2 * means)], -(means**2).sum(1))


def test_names():
    assert ecoc.decoders()[:5] == ["hd", "ihd", "ed", "aed", "llb"]
    assert create_decoder("ECOCIHDDecoder") == create_decoder("IHD") != create_decoder("hd")
    with pytest.raises(ValueError, match=r"unknown decoder 'best'.*hd, ihd"):
        create_decoder("best")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("ed", {"loss": "hinge"}, "no option 'loss'"),
        ("loss_based", {"loss": "huber"}, "one of hamming, linear"),
        ("hd", {"break_ties": "yes"}, "true or false"),
        ("learned", {"C": 0}, "C of the learned decoder"),
    ],
)
def test_bad_options(name, options, message):
    with pytest.raises(ValueError, match=message):
        create_decoder(name, **options)


def test_bad_margins():
    with pytest.raises(ValueError, match="9 columns, but each row has 8"):
        create_decoder("hd").decode(F[:, 1:], M)
    for name in ("hd", "llb"):
        with pytest.raises(ValueError, match="row 1 "):
            create_decoder(name).decode([F[0], np.full(9, np.nan)], M)


def test_ihd_refuses_what_it_cannot_invert():
    square = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
    with pytest.raises(ValueError, match=r"ihd decoder.*singular"):
        create_decoder("ihd").plan(square)
    counting = np.where(np.arange(2048)[:, None] >> np.arange(11) & 1, 1, -1)
    with pytest.raises(ValueError, match="at most 2000 classes"):
        create_decoder("ihd").plan(counting)


def test_decoders_plans_and_terms_pickle():
    decoder = create_decoder("loss_weighted", loss="logit")
    assert pickle.loads(pickle.dumps(decoder)) == copy.deepcopy(decoder) == decoder
    for plan in (decoder.plan(M), create_decoder("beta_density").plan(M)):
        assert_array_equal(pickle.loads(pickle.dumps(plan)).scores(F), plan.scores(F))
        rebuilt = Plan(pickle.loads(pickle.dumps(plan.terms)), plan.constant, plan.tables)
        assert_allclose(rebuilt.scores(F), plan.scores(F))


def test_a_plan_computes_its_formula():
    scale, constant = np.linspace(1, 2, 9), np.arange(5)
    plan = Plan([Term("relu", M, scale, 0.5), Term("clip", -2 * M)], constant)
    expected = constant + (np.maximum(0, scale * F + 0.5) - 2 * np.clip(F, -1, 1)) @ M.T
    assert_allclose(plan.scores(F), expected, atol=1e-12)
    assert_array_equal(plan.terms[0].coefficients, M)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Term("cube", M), "cube"),
        (lambda: Term("sign", M[0]), "classes x columns"),
        (lambda: Term("sign", M, scale=[1, 2]), "each of the 9 columns"),
        (lambda: Plan([]), "one or more terms"),
        (lambda: Plan([Term("sign", M), Term("sign", M.T)]), "of one shape"),
        (lambda: Plan([Term("sign", M * np.nan)]), "NaN"),
        (lambda: Plan([Term("sign", M)], [1, 2]), "each of the 5 classes"),
        (lambda: Plan([Term("sign", M)], tables=[[1.0]]), "each of the 5 classes"),
        (lambda: Plan([Term("sign", M)], tables=[[]] * 5), "an entry for every class"),
    ],
)
def test_bad_plans(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_a_registered_decoder_works_by_name(monkeypatch, optdigits):
    monkeypatch.setattr("ecoc._codes.decoders._registry._factories", {})
    ecoc.register_decoder("correlation", Correlation)
    assert_allclose(create_decoder("Correlation", gain=3).scores(F, M), 3 * F @ M.T)
    X, y = optdigits.X_train[:300], optdigits.y_train[:300]
    own, llb = (ecoc.ECOCClassifier("ovo", name).fit(X, y) for name in ("correlation", "llb"))
    assert_allclose(own.decision_function(X), llb.decision_function(X))
    with pytest.raises(ValueError, match="built-in"):
        ecoc.register_decoder("hd", Correlation)


def test_a_decoder_of_ones_own_is_given_evidence(optdigits):
    X, y = optdigits.X_train[:300], optdigits.y_train[:300]
    classifier = ecoc.ECOCClassifier("ovr", NearestMean()).fit(X, y)
    margins = classifier.binary_outputs(X)
    plan = NearestMean().plan(classifier.codebook_, margins, y, None)
    assert_allclose(classifier.decision_function(X), plan.scores(margins), atol=1e-8)


@pytest.mark.parametrize(
    ("result", "error", "message"),
    [(M, TypeError, "must return an ecoc.Plan"), (Plan([Term("sign", M.T)]), ValueError, "9 cl")],
)
def test_a_wrong_plan_is_refused(result, error, message):
    class Wrong(ecoc.Decoder):
        def plan(self, codebook):
            return result

    with pytest.raises(error, match=message):
        Wrong().decode(F, M)
