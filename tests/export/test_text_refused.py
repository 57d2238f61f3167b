"""Neither export can hold a model that reads text."""

import numpy as np
import pytest

import ecoc
from ecoc import _core
from ecoc.cli import main
from exported import import_skl2onnx
from numpy_model import NumpyModel

REFUSAL = r"'question'.* as text.*model file.*C API"


@pytest.fixture
def predictor():
    alphabet = _core.Alphabet([0], [_core.Alphabet.IN_WORD], [], [])
    table = _core.Table(1, [], [], [], [_core.Vectorizer(0, 2, alphabet, terms=["card", "cash"])])
    model = NumpyModel.random(np.random.default_rng(0), 2, 3, 3, ["identity"]).native()
    return ecoc.Predictor(model.with_table(table).with_names(np.arange(3), ["question"]))


@pytest.mark.parametrize("export", [ecoc.export.to_c, ecoc.export.to_onnx])
def test_the_exporters(tmp_path, predictor, export):
    with pytest.raises(ValueError, match=REFUSAL):
        export(predictor, tmp_path / "refused")
    assert not list(tmp_path.iterdir())


def test_skl2onnx(predictor, monkeypatch):
    X = np.arange(9, dtype=np.float32)[:, None]
    classifier = ecoc.ECOCClassifier().fit(X, np.arange(9) // 3)
    monkeypatch.setattr(ecoc.ECOCClassifier, "to_predictor", lambda *_: predictor)
    skl2onnx = import_skl2onnx()
    ecoc.export.register_skl2onnx()
    with pytest.raises(ValueError, match=REFUSAL):
        skl2onnx.to_onnx(classifier, X)


@pytest.mark.parametrize("name", ["model.h", "model.onnx"])
def test_the_command_line(tmp_path, capsys, predictor, name):
    predictor.save(tmp_path / "model.ecoc")
    assert main(["export", str(tmp_path / "model.ecoc"), "-o", str(tmp_path / name)]) != 0
    assert "as text" in capsys.readouterr().err
    assert not (tmp_path / name).exists()
