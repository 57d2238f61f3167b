"""Writes a trained model in forms that run without this package: a C header, or ONNX."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ecoc._runtime.files import atomic_write
from ecoc._runtime.narrowing import warn_of_float32_rows
from ecoc.export._c_header import c_header
from ecoc.export._c_integer_layers import takes_raw_integers
from ecoc.export._c_self_test import SelfTest
from ecoc.export._parts import Labels, as_predictor

if TYPE_CHECKING:
    from ecoc._runtime.predictor import Predictor
    from ecoc._runtime.rows import Features
    from ecoc._sklearn.classifier import ECOCClassifier

__all__ = ["to_c", "to_onnx"]


def to_c(
    predictor: Predictor | ECOCClassifier,
    path: str | os.PathLike[str],
    name: str = "model",
    test_rows: Features | None = None,
) -> None:
    """Writes one C99 header that needs no heap and no library.

    `int NAME_predict(const float *x)` gives the index of the class in `classes_`, or -1 for a row
    with NaN or infinity. An int8 predictor gives integer-only code, and a fitted classifier is
    exported in float32. The header's first comment lists its other functions and its stack use.

    `test_rows` adds `int NAME_self_test(void)`, which is 0 if they get the predictor's classes.
    """
    predictor = as_predictor(predictor)
    test = None if test_rows is None else SelfTest.of(predictor, test_rows)
    pieces = c_header(predictor._model, Labels.of(predictor.classes_), name, test)
    if predictor.dtype == "int8" and takes_raw_integers(predictor._model):
        other_cure = f", or call {name}_predict_int"
    else:
        other_cure = f", or call {name}_predict_double of a float64 predictor"
    warn_of_float32_rows(predictor._model, f"{name}_predict", other_cure)
    with atomic_write(path) as file:
        file.writelines(piece.encode("ascii") for piece in pieces)


def to_onnx(
    predictor: Predictor | ECOCClassifier, path: str | os.PathLike[str], outputs: str = "label"
) -> None:
    """Writes an ONNX model of standard operators. Needs the `onnx` extra.

    Its input is `X`, rows x features in float32. Its outputs are `label`, `scores` and, if the
    model has them, `probabilities`. A row with NaN or infinity makes ONNX Runtime fail the run.

    With `outputs="index"` the first output is `index` instead: the class's place in `classes_` as
    an int64, or -1 for such a row, which then fails nothing.
    """
    if outputs not in ("label", "index"):
        raise ValueError(f"outputs must be 'label' or 'index', not {outputs!r}")
    predictor = as_predictor(predictor)
    try:
        from ecoc.export._onnx import onnx_model
    except ModuleNotFoundError as error:
        raise ImportError("ONNX export needs the onnx extra: pip install 'ecoc[onnx]'") from error
    labels = Labels.of(predictor.classes_)
    content = onnx_model(predictor._model, labels, outputs).SerializeToString()
    warn_of_float32_rows(predictor._model, "the ONNX graph")
    with atomic_write(path) as file:
        file.write(content)
