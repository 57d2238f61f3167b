"""Shogun's multiclass classes and factories, on ecoc's core. docs/porting.md lists differences."""

from typing import TYPE_CHECKING

from ecoc.shogun._binary_machines import JointLinear, LibLinear, LibSVM
from ecoc.shogun._codes import (
    ECOCAEDDecoder,
    ECOCDiscriminantEncoder,
    ECOCEDDecoder,
    ECOCEncoder,
    ECOCForestEncoder,
    ECOCHDDecoder,
    ECOCIHDDecoder,
    ECOCLLBDecoder,
    ECOCOVOEncoder,
    ECOCOVREncoder,
    ECOCRandomDenseEncoder,
    ECOCRandomSparseEncoder,
)
from ecoc.shogun._cross_validation import (
    CrossValidation,
    CrossValidationResult,
    CrossValidationSplitting,
    StratifiedCrossValidationSplitting,
)
from ecoc.shogun._evaluation import (
    ACCURACY,
    BAL,
    CROSS_CORRELATION,
    ERROR_RATE,
    F1,
    PRECISION,
    RECALL,
    SPECIFICITY,
    WRACC,
    AccuracyMeasure,
    BALMeasure,
    ContingencyTableEvaluation,
    CrossCorrelationMeasure,
    ErrorRateMeasure,
    F1Measure,
    MulticlassAccuracy,
    MulticlassOVREvaluation,
    PRCEvaluation,
    PrecisionMeasure,
    RecallMeasure,
    ROCEvaluation,
    SpecificityMeasure,
    WRACCMeasure,
)
from ecoc.shogun._factories import (
    create,
    create_ecoc_decoder,
    create_ecoc_encoder,
    create_evaluation,
    create_features,
    create_kernel,
    create_labels,
    create_machine,
    create_machine_evaluation,
    create_multiclass_strategy,
    create_splitting_strategy,
    read_csv,
)
from ecoc.shogun._features import RealFeatures, SparseRealFeatures
from ecoc.shogun._files import (
    CSVFile,
    LibSVMFile,
    SerializableAsciiFile,
    SerializableHdf5File,
    SerializableJsonFile,
    SerializableXmlFile,
)
from ecoc.shogun._install import install as install
from ecoc.shogun._kernel_machines import KernelMulticlassMachine, MulticlassLibSVM
from ecoc.shogun._kernels import GaussianKernel, LinearKernel, PolyKernel
from ecoc.shogun._labels import BinaryLabels, Labels, MulticlassLabels, MultilabelLabels
from ecoc.shogun._learners import (
    L1R_L2LOSS_SVC,
    L1R_LR,
    L2R_L1LOSS_SVC_DUAL,
    L2R_L2LOSS_SVC,
    L2R_L2LOSS_SVC_DUAL,
    L2R_LR,
    L2R_LR_DUAL,
)
from ecoc.shogun._linear_machines import LinearMulticlassMachine, MulticlassLibLinear
from ecoc.shogun._probabilities import (
    OVA_NORM,
    OVA_SOFTMAX,
    OVO_HAMAMURA,
    OVO_HASTIE,
    OVO_PRICE,
    PROB_HEURIS_NONE,
)
from ecoc.shogun._seeds import Math, Math_init_random
from ecoc.shogun._strategies import (
    ECOCStrategy,
    MulticlassOneVsOneStrategy,
    MulticlassOneVsRestStrategy,
    ThresholdRejectionStrategy,
)

# The factories' names before they gained `create_`.
csv_file = read_csv
ecoc_decoder = create_ecoc_decoder
ecoc_encoder = create_ecoc_encoder
evaluation = create_evaluation
features = create_features
kernel = create_kernel
labels = create_labels
machine = create_machine
machine_evaluation = create_machine_evaluation
multiclass_strategy = create_multiclass_strategy
splitting_strategy = create_splitting_strategy

__all__ = [
    "ACCURACY",
    "BAL",
    "CROSS_CORRELATION",
    "ERROR_RATE",
    "F1",
    "L1R_L2LOSS_SVC",
    "L1R_LR",
    "L2R_L1LOSS_SVC_DUAL",
    "L2R_L2LOSS_SVC",
    "L2R_L2LOSS_SVC_DUAL",
    "L2R_LR",
    "L2R_LR_DUAL",
    "OVA_NORM",
    "OVA_SOFTMAX",
    "OVO_HAMAMURA",
    "OVO_HASTIE",
    "OVO_PRICE",
    "PRECISION",
    "PROB_HEURIS_NONE",
    "RECALL",
    "SPECIFICITY",
    "WRACC",
    "AccuracyMeasure",
    "BALMeasure",
    "BinaryLabels",
    "CSVFile",
    "ContingencyTableEvaluation",
    "CrossCorrelationMeasure",
    "CrossValidation",
    "CrossValidationResult",
    "CrossValidationSplitting",
    "ECOCAEDDecoder",
    "ECOCDiscriminantEncoder",
    "ECOCEDDecoder",
    "ECOCEncoder",
    "ECOCForestEncoder",
    "ECOCHDDecoder",
    "ECOCIHDDecoder",
    "ECOCLLBDecoder",
    "ECOCOVOEncoder",
    "ECOCOVREncoder",
    "ECOCRandomDenseEncoder",
    "ECOCRandomSparseEncoder",
    "ECOCStrategy",
    "ErrorRateMeasure",
    "F1Measure",
    "GaussianKernel",
    "JointLinear",
    "KernelMulticlassMachine",
    "Labels",
    "LibLinear",
    "LibSVM",
    "LibSVMFile",
    "LinearKernel",
    "LinearMulticlassMachine",
    "Math",
    "Math_init_random",
    "MulticlassAccuracy",
    "MulticlassLabels",
    "MulticlassLibLinear",
    "MulticlassLibSVM",
    "MulticlassOVREvaluation",
    "MulticlassOneVsOneStrategy",
    "MulticlassOneVsRestStrategy",
    "MultilabelLabels",
    "PRCEvaluation",
    "PolyKernel",
    "PrecisionMeasure",
    "ROCEvaluation",
    "RealFeatures",
    "RecallMeasure",
    "SerializableAsciiFile",
    "SerializableHdf5File",
    "SerializableJsonFile",
    "SerializableXmlFile",
    "SparseRealFeatures",
    "SpecificityMeasure",
    "StratifiedCrossValidationSplitting",
    "ThresholdRejectionStrategy",
    "WRACCMeasure",
    "create",
    "create_ecoc_decoder",
    "create_ecoc_encoder",
    "create_evaluation",
    "create_features",
    "create_kernel",
    "create_labels",
    "create_machine",
    "create_machine_evaluation",
    "create_multiclass_strategy",
    "create_splitting_strategy",
    "csv_file",
    "ecoc_decoder",
    "ecoc_encoder",
    "evaluation",
    "features",
    "kernel",
    "labels",
    "machine",
    "machine_evaluation",
    "multiclass_strategy",
    "read_csv",
    "splitting_strategy",
]

if not TYPE_CHECKING:  # which would then take any name for a right one
    from ecoc.shogun._scope import missing_name as __getattr__  # noqa: F401

# Pickles then use the public names, which outlive the private modules.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
