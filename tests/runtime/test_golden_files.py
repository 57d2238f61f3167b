import pickle
import re
import struct
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ecoc

GOLDEN = Path(__file__).parents[1] / "golden"
ROOT = Path(__file__).parents[2]
FORMAT_SOURCES = ROOT / "cpp/src/runtime/file"


def assert_predicts_as_recorded(predictor, name):
    with np.load(GOLDEN / "v1_expected.npz") as expected:
        X = expected["X"]
        assert predictor.predict(X).tolist() == expected[f"{name}_labels"].tolist()
        assert_allclose(predictor.decision_function(X), expected[f"{name}_scores"], atol=1e-4)


def section_tags(file):
    at = 24
    while at < len(file) - 4:
        tag, _, length = struct.unpack_from("<4sIQ", file, at)
        yield tag.decode()
        at += 16 + length + -length % 8


@pytest.mark.skipif(not FORMAT_SOURCES.exists(), reason="needs the repository")
def test_every_section_of_the_format_has_a_golden_file_and_is_specified():
    sources = "".join(path.read_text("utf-8") for path in FORMAT_SOURCES.glob("*pp"))
    known = set(re.findall(r'\btag\("(.{4})"\)', sources))
    assert {
        tag for path in GOLDEN.glob("*.ecoc") for tag in section_tags(path.read_bytes())
    } == known
    specification = (ROOT / "docs/model-format.md").read_text("utf-8")
    assert set(re.findall(r"^\| `([A-Z]{4})` \|", specification, re.MULTILINE)) == known


@pytest.mark.parametrize("name", ["votes", "int8", "table", "kernel", "ranges"])
def test_version_1_files_open_whole(name, tmp_path):
    predictor = ecoc.load(GOLDEN / f"v1_{name}.ecoc")
    assert_predicts_as_recorded(predictor, name)
    predictor.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (GOLDEN / f"v1_{name}.ecoc").read_bytes()


def test_a_version_1_pickle_opens():
    predictor = pickle.loads((GOLDEN / "v1_predictor.pickle").read_bytes())
    assert_predicts_as_recorded(predictor, "votes")
    assert predictor.feature_names_in_.tolist() == ["width", "höhe", "depth"]


def test_files_with_an_input_stage_and_a_curve_open_whole():
    paths = [GOLDEN / f"v1_{name}.ecoc" for name in ("offsets_curve", "kept_features")]
    offsets, kept = predictors = [ecoc.load(path) for path in paths]
    wide = np.zeros((20, 70_000))
    with np.load(GOLDEN / "v1_stages_expected.npz") as expected:
        assert_allclose(offsets.predict_proba(expected["X"]), expected["probabilities"], atol=1e-5)
        wide[:, [3, 700, 69_999]] = expected["kept_rows"]
        assert_allclose(kept.decision_function(wide), expected["kept_scores"], atol=1e-5)
    for predictor, path in zip(predictors, paths, strict=True):
        assert predictor._model.to_bytes() == path.read_bytes()


@pytest.mark.parametrize("name", ["learned", "learned_int8", "kernel_int8"])
def test_files_with_a_projection_or_rounded_landmarks_open_whole(name):
    path = GOLDEN / f"v1_{name}.ecoc"
    predictor = ecoc.load(path)
    with np.load(GOLDEN / "v1_kernels_expected.npz") as expected:
        assert_allclose(predictor.decision_function(expected["X"]), expected[name], atol=2e-3)
    assert predictor._model.to_bytes() == path.read_bytes()


def test_a_file_and_a_classifier_with_a_table_open_whole():
    path = GOLDEN / "v1_categories.ecoc"
    predictor, clf = ecoc.load(path), pickle.loads((GOLDEN / "classifier_v3.pkl").read_bytes())
    with np.load(GOLDEN / "v1_categories_expected.npz") as expected:
        rows = [[cell or None for cell in row] for row in expected["cells"].tolist()]
        for model in (predictor, clf):
            assert_allclose(model.decision_function(rows), expected["scores"], atol=1e-5)
    assert predictor._model.to_bytes() == path.read_bytes()
    assert not predictor._model.is_folded


@pytest.mark.parametrize("name", ["sparse", "sparse_int8"])
def test_files_with_sparse_weights_and_a_sparse_code_open_whole(name):
    path = GOLDEN / f"v1_{name}.ecoc"
    predictor = ecoc.load(path, mmap=True)
    with np.load(GOLDEN / "v1_sparse_expected.npz") as expected:
        assert_allclose(predictor.decision_function(expected["X"]), expected[name], atol=1e-5)
    assert predictor._model.to_bytes() == path.read_bytes()
    book = pickle.loads((GOLDEN / "codebook_v2.pkl").read_bytes())
    assert ecoc.Codebook(predictor._model.codebook) == book == ecoc.Codebook(2 * np.eye(260) - 1)
