"""LIBSVM's data files, and saved objects."""

import gzip
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ecoc import shogun as sg

GOLDEN = Path(__file__).parents[1] / "golden"


def read(path, text):
    path.write_bytes(text.encode())
    features = sg.SparseRealFeatures()
    return features, features.load_with_labels(sg.LibSVMFile(path))


def test_a_libsvm_file_gives_features_and_labels(tmp_path):
    features, labels = read(tmp_path / "rows", "2 1:0.5 3:-1\r\n\r\n0\r\n+1 2:4e0 # a comment")
    expected = [[0.5, 0, 0], [0, 0, 4], [-1, 0, 0]]
    assert_array_equal(labels, [2, 0, 1])
    assert_array_equal(features.get_full_feature_matrix(), expected)
    assert_array_equal(
        sg.RealFeatures(sg.LibSVMFile(tmp_path / "rows")).get_feature_matrix(), expected
    )


@pytest.mark.parametrize(
    "text", ["", "1 0:1", "1 2:1 1:1", "a 1:1", "1 1:", "1 99999999999:1", "1,2"]
)
def test_a_bad_libsvm_file_is_named(tmp_path, text):
    with pytest.raises(ValueError, match=r"bad\.light"):
        read(tmp_path / "bad.light", text)


@pytest.mark.parametrize("kernel", [sg.LinearKernel(), sg.GaussianKernel(), sg.PolyKernel(10, 2)])
def test_a_test_file_may_end_at_another_feature(tmp_path, kernel):
    features, labels = read(tmp_path / "train", "0 1:1\n1 2:1\n2 3:1\n")
    machine = sg.MulticlassLibSVM(10, kernel, sg.MulticlassLabels(labels))
    machine.train(features)
    assert machine.apply(read(tmp_path / "test", "0 2:1\n0 1:1\n")[0]).get_labels().tolist() == [
        1,
        0,
    ]
    assert machine.apply_one(0) == 1
    wider = read(tmp_path / "test", "0 3:1 9:5\n")[0]
    if isinstance(kernel, sg.LinearKernel):
        assert machine.apply(wider).get_label(0) == 2
    else:  # the new feature would change the kernel's values
        with pytest.raises(ValueError, match="9 features"):
            machine.apply(wider)


@pytest.fixture
def saved(digits, tmp_path):
    machine = sg.MulticlassLibLinear(0.1, digits.features, digits.labels)
    machine.train()
    with closing(sg.SerializableHdf5File(tmp_path / "machine", "w")) as file:
        assert machine.save_serializable(file)
    return machine, tmp_path / "machine"


def test_an_object_becomes_the_saved_one(saved, digits):
    machine, path = saved
    loaded = sg.MulticlassLibLinear()
    assert loaded.load_serializable(sg.SerializableAsciiFile(path, "r"))
    assert loaded.get_C() == 0.1
    predicted, labels = loaded.apply(digits.test_features), sg.MulticlassLabels()
    assert_array_equal(predicted.get_labels(), machine.apply(digits.test_features).get_labels())
    predicted.save_serializable(sg.SerializableJsonFile(path, "w"))
    labels.load_serializable(sg.SerializableJsonFile(path))
    assert_array_equal(
        labels.get_multiclass_confidences(3), predicted.get_multiclass_confidences(3)
    )


def test_a_wrong_or_damaged_file_changes_nothing(saved):
    machine, path = saved
    sound, file, fresh = path.read_bytes(), sg.SerializableAsciiFile(path), sg.MulticlassLibLinear()
    with pytest.raises(ValueError, match="opened for reading"):
        machine.save_serializable(file)
    with pytest.raises(TypeError, match="holds a MulticlassLibLinear, not a MulticlassLibSVM"):
        sg.MulticlassLibSVM().load_serializable(file)
    start = sound.index(b"\n") + 1
    flipped = sound[:-500] + bytes([sound[-500] ^ 1]) + sound[-499:]
    for damaged in (sound[:start], sound[:-9], flipped, sound[:start] + gzip.compress(b"?")):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="machine is damaged"):
            fresh.load_serializable(file)
    path.write_bytes(b"<<_SHOGUN_SERIALIZABLE_ASCII_FILE_V_00_>>\n")
    with pytest.raises(ValueError, match="Shogun's own files can't be read"):
        fresh.load_serializable(file)
    assert (fresh.get_C(), fresh.get_num_machines()) == (1, 0)


def test_a_released_file_still_opens():
    machine = sg.MulticlassLibSVM()
    machine.load_serializable(sg.SerializableAsciiFile(GOLDEN / "shogun_v1.saved"))
    predicted = machine.apply(sg.RealFeatures(np.eye(3)))
    assert predicted.get_labels().tolist() == [3, 5, 8]
    assert_allclose(
        predicted.get_multiclass_confidences(0), [0.665367, 0.164836, 0.169797], atol=1e-5
    )
