"""The functions with which Shogun's last generation makes its objects."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, TypeVar

from numpy.typing import ArrayLike

from ecoc._runtime.rows import is_sparse
from ecoc.shogun import _strategies
from ecoc.shogun._data import (
    CSVFile,
    Features,
    MulticlassAccuracy,
    MulticlassLabels,
    RealFeatures,
    SparseRealFeatures,
)
from ecoc.shogun._kernel_machine import GaussianKernel, KernelMulticlassMachine, LibSVM
from ecoc.shogun._linear_learners import JointLinear, LibLinear
from ecoc.shogun._machines import LinearMulticlassMachine
from ecoc.shogun._object import ShogunObject

Made = TypeVar("Made", bound=ShogunObject)


def _create(kinds: Sequence[type[Made]], name: str, parameters: dict[str, Any]) -> Made:
    by_name = {kind.__name__: kind for kind in kinds}
    if name not in by_name:
        raise ValueError(f"unknown name {name!r}; the known ones are {', '.join(by_name)}")
    made = by_name[name]()
    for parameter, value in parameters.items():
        made.put(parameter, value)
    return made


def read_csv(path: str | os.PathLike[str]) -> CSVFile:
    return CSVFile(path)


def create_features(matrix: ArrayLike | CSVFile) -> Features:
    return SparseRealFeatures(matrix) if is_sparse(matrix) else RealFeatures(matrix)


def create_labels(labels: ArrayLike | CSVFile) -> MulticlassLabels:
    return MulticlassLabels(labels)


def create_kernel(name: str, **parameters: Any) -> GaussianKernel:
    """Unlike the constructor's, this kernel takes its width from the data unless given one."""
    kernel = _create([GaussianKernel], name, parameters)
    if not parameters.keys() & {"width", "log_width"}:
        kernel._leave_width_to_data()
    return kernel


def create_evaluation(name: str) -> MulticlassAccuracy:
    return _create([MulticlassAccuracy], name, {})


def create_ecoc_encoder(name: str, **parameters: Any) -> Any:
    kinds = [
        _strategies.ECOCDiscriminantEncoder,
        _strategies.ECOCForestEncoder,
        _strategies.ECOCOVOEncoder,
        _strategies.ECOCOVREncoder,
        _strategies.ECOCRandomDenseEncoder,
        _strategies.ECOCRandomSparseEncoder,
    ]
    return _create(kinds, name, parameters)


def create_ecoc_decoder(name: str) -> _strategies.ECOCDecoder:
    kinds = [
        _strategies.ECOCAEDDecoder,
        _strategies.ECOCEDDecoder,
        _strategies.ECOCHDDecoder,
        _strategies.ECOCIHDDecoder,
        _strategies.ECOCLLBDecoder,
    ]
    return _create(kinds, name, {})


def create_multiclass_strategy(name: str, **parameters: Any) -> _strategies.MulticlassStrategy:
    kinds = [
        _strategies.ECOCStrategy,
        _strategies.MulticlassOneVsOneStrategy,
        _strategies.MulticlassOneVsRestStrategy,
    ]
    return _create(kinds, name, parameters)


def create_machine(name: str, **parameters: Any) -> Any:
    """A binary or multiclass machine. Unlike their constructors, this turns learners' bias on."""
    if name in ("LibLinear", "JointLinear"):
        parameters = {"use_bias": True, **parameters}
    kinds = [LibLinear, JointLinear, LibSVM, LinearMulticlassMachine, KernelMulticlassMachine]
    return _create(kinds, name, parameters)
