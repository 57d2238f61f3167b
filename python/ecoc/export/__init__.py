"""Writes a trained model in forms that run without this package: a C header, or ONNX."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ecoc._runtime.files import atomic_write
from ecoc._runtime.narrowing import warn_of_float32_rows
from ecoc.export._c_header import c_header
from ecoc.export._c_integer_layers import takes_raw_integers
from ecoc.export._c_self_test import SelfTest
from ecoc.export._inputs import Inputs
from ecoc.export._parts import Labels, as_predictor

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

    from ecoc._runtime.predictor import Predictor
    from ecoc._runtime.rows import Features

__all__ = ["register_skl2onnx", "to_c", "to_onnx"]


def to_c(
    predictor: Predictor | BaseEstimator,
    path: str | os.PathLike[str],
    name: str = "model",
    test_rows: Features | None = None,
) -> None:
    """Writes the model as one C99 header that needs no heap and no library.

    The header's `int NAME_predict(const float *x)` returns the index of the class in `classes_`. It
    returns -1 for a row with infinity, or with a NaN that the model doesn't take as a missing
    value. The header's first comment lists its other functions and its use of the stack.

    An int8 predictor gives integer-only code, unless its weights were pruned. Pruned weights stay
    sparse, and add `NAME_predict_sparse`.

    Parameters
    ----------
    predictor : Predictor, or a fitted classifier or Pipeline
        Anything that `ecoc.from_sklearn` takes is accepted, and is exported in float32.
    path : str or path
        The file to write.
    name : str
        The prefix of the header's names, written as NAME here.
    test_rows : rows, optional
        Adds `int NAME_self_test(void)`, which returns 0 if the header gives these rows the same
        classes as the predictor does.
    """
    predictor = as_predictor(predictor)
    model, inputs = predictor._model, Inputs(predictor._model)
    test = None if test_rows is None else SelfTest.of(predictor, inputs, test_rows)
    pieces = c_header(model, inputs, Labels.of(predictor.classes_), name, test)
    if predictor.dtype == "int8" and takes_raw_integers(model, inputs):
        other_cure = f", or call {name}_predict_int"
    else:
        other_cure = f", or call {name}_predict_double of a float64 predictor"
    warn_of_float32_rows(model, f"{name}_predict", other_cure)
    inputs.warn_of_blurred_categories(model.feature_names, f"{name}_predict", other_cure)
    with atomic_write(path) as file:
        file.writelines(piece.encode("ascii") for piece in pieces)


def to_onnx(
    predictor: Predictor | BaseEstimator,
    path: str | os.PathLike[str],
    outputs: str = "label",
    confidence: bool = False,
) -> None:
    """Writes the model as an ONNX file of standard operators. This needs the `onnx` extra.

    The input is `X`, a float32 matrix of rows x features. A model with words instead has an input
    for each column, of shape rows x 1, which holds strings or float32. The outputs are `label`,
    `scores` and, if the model has them, `probabilities`.

    A row is bad if it holds infinity, or a NaN that the model doesn't take as a missing value. By
    default, a bad row makes ONNX Runtime fail the run.

    Parameters
    ----------
    predictor : Predictor, or a fitted classifier or Pipeline
        Anything that `ecoc.from_sklearn` takes is accepted, and is exported in float32.
    path : str or path
        The file to write.
    outputs : "label" or "index"
        The first output. `index` is the position of the class in `classes_`, as an int64. A bad row
        gets the index -1, and doesn't fail the run.
    confidence : bool
        Adds the output `confidence`, the number that `Predictor.confidence` gives.
    """
    if outputs not in ("label", "index"):
        raise ValueError(f"outputs must be 'label' or 'index', not {outputs!r}")
    predictor = as_predictor(predictor)
    try:
        from ecoc.export._onnx_file import onnx_model
    except ModuleNotFoundError as error:
        raise ImportError("ONNX export needs the onnx extra: pip install 'ecoc[onnx]'") from error
    model, inputs, labels = (
        predictor._model,
        Inputs(predictor._model),
        Labels.of(predictor.classes_),
    )
    content = onnx_model(model, inputs, labels, outputs, bool(confidence)).SerializeToString()
    warn_of_float32_rows(model, "the ONNX graph")
    inputs.warn_of_blurred_categories(model.feature_names, "the ONNX graph")
    with atomic_write(path) as file:
        file.write(content)


def register_skl2onnx() -> None:
    """Lets skl2onnx convert `ECOCClassifier` and `ECOCSearchCV`, alone or ending a pipeline."""
    from ecoc.export._skl2onnx import register

    register()
