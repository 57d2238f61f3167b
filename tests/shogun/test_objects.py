"""Names, features, labels, encoders, decoders and parameters."""

import importlib
import re

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import shogun_results
from ecoc import shogun as sg


@pytest.mark.parametrize(
    "suffix", ["", ".Classifier", ".Features", ".Evaluation", ".Kernel", ".Mathematics"]
)
def test_each_module_has_everything(suffix):
    module = importlib.import_module("ecoc.shogun" + suffix)
    assert set(sg.__all__) <= set(dir(module))
    encoders = [getattr(module, n)() for n in dir(module) if re.match("ECOC.+Encoder", n)]
    decoders = [getattr(module, n)() for n in dir(module) if re.match("ECOC.+Decoder", n)]
    assert (len(encoders), len(decoders)) == (6, 5)
    needs_data = [True, True, False, False, False, False]
    assert [hasattr(encoder, "set_labels") for encoder in encoders] == needs_data
    assert [encoder.has("labels") for encoder in encoders] == needs_data


def test_features_are_a_copy_of_features_by_samples():
    matrix = np.arange(6.0).reshape(2, 3)
    dense, sparse = sg.RealFeatures(matrix), sg.SparseRealFeatures(matrix)
    expected, matrix[0, 1] = matrix.copy(), 99
    for features in (dense, sparse):
        assert (features.get_num_features(), features.get_num_vectors()) == (2, 3)
    assert_array_equal(dense.get_feature_matrix(), expected)
    assert_array_equal(sparse.get_feature_matrix().toarray(), expected)
    assert isinstance(sg.create_features(scipy.sparse.csr_array(matrix)), sg.SparseRealFeatures)


@pytest.mark.parametrize("text", ["1 2\n3\t4\n5 6\n", "\ufeff1, 2\r\n3,4\r\n\r\n5 ,6"])
def test_csv_files_hold_one_sample_a_line(tmp_path, text):
    path = tmp_path / "features.dat"
    path.write_bytes(text.encode())
    features = sg.create_features(sg.read_csv(path))
    assert_array_equal(features.get_feature_matrix(), [[1, 3, 5], [2, 4, 6]])


@pytest.mark.parametrize("text", ["1,,2\n,3,4\n", "1 2\n3\n", "a,b\n1,2\n"])
def test_a_bad_csv_file_is_named(tmp_path, text):
    path = tmp_path / "bad.csv"
    path.write_text(text)
    with pytest.raises(ValueError, match=r"bad\.csv"):
        sg.RealFeatures(sg.CSVFile(path))


def test_labels(tmp_path):
    path = tmp_path / "labels.dat"
    path.write_text("0\n2\n2\n")
    for labels in (sg.MulticlassLabels(sg.CSVFile(path)), sg.create_labels([0, 2, 2])):
        assert labels.get_labels().dtype == np.float64
        assert_array_equal(labels.get("labels"), [0, 2, 2])
        assert (labels.get_num_labels(), labels.get_num_classes()) == (3, 2)
    accuracy = sg.create_evaluation("MulticlassAccuracy")
    assert accuracy.evaluate(labels, sg.MulticlassLabels([0, 2, 1])) == 2 / 3


def test_codebooks_are_length_by_classes(digits):
    assert_array_equal(sg.ECOCOVOEncoder().create_codebook(3), [[1, -1, 0], [1, 0, -1], [0, 1, -1]])
    assert sg.ECOCRandomDenseEncoder(10, 12).create_codebook(10).shape == (12, 10)
    assert sg.ECOCRandomDenseEncoder().get_default_code_length(10) == 23
    assert sg.ECOCRandomSparseEncoder().get_default_code_length(10) == 35
    assert sg.ECOCRandomDenseEncoder().create_codebook(3).shape == (3, 3)

    forest = sg.create_ecoc_encoder("ECOCForestEncoder", features=digits.features)
    forest.set_labels(digits.labels)
    forest.set_num_trees(2)
    forest.set_sffs_iterations(0)
    assert (forest.get_num_trees(), forest.get_sffs_iterations()) == (2, 0)
    book = forest.create_codebook(10)
    assert book.shape == (18, 10)
    assert_array_equal(book[0] * book[0, 0], [1] * 5 + [-1] * 5)  # where Shogun's search starts


def test_probabilities_reach_the_encoder():
    encoder = sg.ECOCRandomSparseEncoder(1, 60)
    encoder.set_probability(0.2, 0.7, 0.1)
    book = encoder.create_codebook(100)
    assert [np.mean(book == v) for v in (0, 1, -1)] == pytest.approx([0.2, 0.7, 0.1], abs=0.03)
    book = sg.ECOCRandomDenseEncoder(1, 60, 0.7).create_codebook(100)
    assert np.mean(book == 1) == pytest.approx(0.7, abs=0.03)


def test_each_way_of_seeding_repeats():
    def draw(**parameters):
        encoder = sg.create_ecoc_encoder("ECOCRandomDenseEncoder", maxiter=5, **parameters)
        return encoder.create_codebook(10).tobytes()

    sg.Math.init_random(7)
    first, second = draw(), draw()
    sg.Math_init_random(7)
    assert draw() == first != second
    assert draw(seed=1) == draw(seed=1) != draw(seed=2)


@pytest.mark.parametrize("name", shogun_results.DECODERS)
def test_decide_label(name):
    case = shogun_results.load("decoder_vectors")["cases"][7]
    decoder, book = sg.create_ecoc_decoder(f"ECOC{name}Decoder"), np.transpose(case["codebook"])
    for outputs, label in zip(case["values"], case["labels"][name], strict=True):
        assert label is None or decoder.decide_label(outputs, book) == label


def test_the_bias_is_off_in_constructors_and_on_in_factories():
    assert not sg.LibLinear().get_bias_enabled()
    assert sg.create_machine("LibLinear").get("use_bias")
    assert sg.LibLinear().get_liblinear_solver_type() == sg.L2R_L1LOSS_SVC_DUAL


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: sg.RealFeatures([1, 2]), ValueError, "features x samples"),
        (lambda: sg.RealFeatures([["a"]]), TypeError, "real numbers"),
        (lambda: sg.RealFeatures([[1j]]), TypeError, "real numbers"),
        (lambda: sg.MulticlassLabels([0, np.nan]), ValueError, "row 1"),
        (lambda: sg.MulticlassLabels([0, 1, 0.5]), ValueError, "row 2"),
        (lambda: sg.MulticlassLabels(np.eye(2)), ValueError, "vector"),
        (lambda: sg.ECOCRandomSparseEncoder(1, 0, 0.5, 0.5, 0.5), ValueError, "sum to 1"),
        (lambda: sg.ECOCRandomDenseEncoder(codelen=3).create_codebook(10), ValueError, "4.*511"),
        (lambda: sg.ECOCRandomDenseEncoder(codelen=100).create_codebook(3), ValueError, "2.*3"),
        (lambda: sg.ECOCForestEncoder().create_codebook(3), ValueError, "set_features"),
        (lambda: sg.ECOCOVOEncoder().put("codelen", 3), ValueError, "no parameter 'codelen'"),
        (lambda: sg.ECOCStrategy(sg.ECOCHDDecoder(), "hd"), TypeError, "must be an encoder"),
        (lambda: sg.LibLinear("L2R"), ValueError, "one of L2R_LR"),
        (lambda: sg.LibLinear().set_C(1, -1), ValueError, "C2 must be positive"),
        (lambda: sg.JointLinear(sg.L1R_LR), ValueError, "use LibLinear"),
        (lambda: sg.LibSVM().set_bias_enabled(False), ValueError, "always fits a bias"),
        (lambda: sg.create_machine("KNN"), ValueError, "known ones are LibLinear"),
    ],
)
def test_bad_input_names_its_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_every_class_and_function_has_a_docstring_of_its_own():
    public = [getattr(sg, name) for name in sg.__all__]
    assert [one.__name__ for one in public if callable(one) and not one.__doc__] == []
