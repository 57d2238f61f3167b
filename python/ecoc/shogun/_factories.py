"""The functions with which Shogun's last generation makes its objects."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from ecoc._runtime.rows import is_sparse
from ecoc.shogun import _codes, _evaluation, _strategies
from ecoc.shogun._binary_machines import JointLinear, LibLinear, LibSVM
from ecoc.shogun._cross_validation import (
    CrossValidation,
    CrossValidationSplitting,
    StratifiedCrossValidationSplitting,
)
from ecoc.shogun._features import Features, RealFeatures, SparseRealFeatures
from ecoc.shogun._files import CSVFile, File, LibSVMFile
from ecoc.shogun._kernel_machines import KernelMulticlassMachine, MulticlassLibSVM
from ecoc.shogun._kernels import GaussianKernel, LinearKernel, PolyKernel
from ecoc.shogun._labels import MulticlassLabels
from ecoc.shogun._linear_machines import LinearMulticlassMachine, MulticlassLibLinear
from ecoc.shogun._object import ShogunObject
from ecoc.shogun._scope import advice_for, out_of_scope

_KERNELS = GaussianKernel, LinearKernel, PolyKernel
_EVALUATIONS = (
    _evaluation.MulticlassAccuracy,
    _evaluation.MulticlassOVREvaluation,
    _evaluation.ROCEvaluation,
    _evaluation.PRCEvaluation,
    _evaluation.ContingencyTableEvaluation,
    *_evaluation.NamedMeasure.__subclasses__(),
)
_SPLITTINGS = CrossValidationSplitting, StratifiedCrossValidationSplitting
_ENCODERS = (
    _codes.ECOCDiscriminantEncoder,
    _codes.ECOCForestEncoder,
    _codes.ECOCOVOEncoder,
    _codes.ECOCOVREncoder,
    _codes.ECOCRandomDenseEncoder,
    _codes.ECOCRandomSparseEncoder,
)
_DECODERS = (
    _codes.ECOCAEDDecoder,
    _codes.ECOCEDDecoder,
    _codes.ECOCHDDecoder,
    _codes.ECOCIHDDecoder,
    _codes.ECOCLLBDecoder,
)
_STRATEGIES = (
    _strategies.ECOCStrategy,
    _strategies.MulticlassOneVsOneStrategy,
    _strategies.MulticlassOneVsRestStrategy,
)
_MACHINES = (
    LibLinear,
    JointLinear,
    LibSVM,
    LinearMulticlassMachine,
    KernelMulticlassMachine,
    MulticlassLibLinear,
    MulticlassLibSVM,
)


def _create(kinds: Sequence[type[ShogunObject]], name: str, parameters: dict[str, Any]) -> Any:
    by_name = {kind.__name__: kind for kind in kinds}
    if name not in by_name:
        scope = out_of_scope(name) if advice_for(name) else "Shogun's others are out of scope."
        raise ValueError(f"unknown name {name!r}; the known ones are {', '.join(by_name)}. {scope}")
    made = by_name[name]()
    # Two defaults differ from the constructors'.
    if isinstance(made, LibLinear | JointLinear):
        made.set_bias_enabled(True)
    if isinstance(made, GaussianKernel):
        made._leave_width_to_data()
    for parameter, value in parameters.items():
        made.put(parameter, value)
    return made


def read_csv(path: str | os.PathLike[str]) -> CSVFile:
    """A `CSVFile`, to give to `create_features` or `create_labels`."""
    return CSVFile(path)


def create_features(matrix: ArrayLike | File) -> Features:
    """Features from a features x samples matrix or a file. Sparse ones stay sparse."""
    stays_sparse = is_sparse(matrix) or isinstance(matrix, LibSVMFile)
    return SparseRealFeatures(matrix) if stays_sparse else RealFeatures(matrix)


def create_labels(labels: ArrayLike | CSVFile) -> MulticlassLabels:
    """`MulticlassLabels` from a vector or a `CSVFile`."""
    return MulticlassLabels(labels)


def create_kernel(name: str, **parameters: Any) -> Any:
    """The kernel of that name. A Gaussian one that is given no width takes it from the data."""
    return _create(_KERNELS, name, parameters)


def create_evaluation(name: str, **parameters: Any) -> Any:
    """The evaluation of that name, such as "MulticlassAccuracy"."""
    return _create(_EVALUATIONS, name, parameters)


def create_splitting_strategy(name: str, **parameters: Any) -> Any:
    """The splitting of that name, such as "StratifiedCrossValidationSplitting"."""
    return _create(_SPLITTINGS, name, parameters)


def create_machine_evaluation(name: str, **parameters: Any) -> Any:
    """A `CrossValidation`, which is the only name that this factory knows."""
    return _create([CrossValidation], name, parameters)


def create_ecoc_encoder(name: str, **parameters: Any) -> Any:
    """The encoder of that name, such as "ECOCOVREncoder"."""
    return _create(_ENCODERS, name, parameters)


def create_ecoc_decoder(name: str) -> Any:
    """The decoder of that name, such as "ECOCHDDecoder"."""
    return _create(_DECODERS, name, {})


def create_multiclass_strategy(name: str, **parameters: Any) -> Any:
    """The strategy of that name, such as "ECOCStrategy"."""
    return _create(_STRATEGIES, name, parameters)


def create_machine(name: str, **parameters: Any) -> Any:
    """The machine of that name. Here `LibLinear` and `JointLinear` begin with their bias on."""
    return _create(_MACHINES, name, parameters)


def create(name: str, **parameters: Any) -> Any:
    """Whatever another factory makes from a name."""
    kinds = _MACHINES + _KERNELS + _STRATEGIES + _ENCODERS + _DECODERS + _EVALUATIONS + _SPLITTINGS
    return _create([*kinds, CrossValidation], name, parameters)
