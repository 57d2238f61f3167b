from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecoc._core_types.data import TrainingSet
from ecoc._core_types.decoders import Decoder
from ecoc._core_types.encoders import Codebook, Encoder
from ecoc._core_types.learners import Learner
from ecoc._core_types.model import Model

_Progress: TypeAlias = Callable[[int, int], object] | None
_RowMargins: TypeAlias = Callable[[list[int]], ArrayLike]

class DecodingSettings:
    def __init__(
        self, probability: bool, costs: ArrayLike, seed: int, challenger: Decoder | None, /
    ) -> None: ...
    def validate(self, n_classes: int, /) -> None: ...

class EvidenceSource:
    def __init__(
        self,
        data: TrainingSet,
        n_columns: int,
        margins: _RowMargins,
        retrain: Callable[[list[int]], _RowMargins] | None,
        /,
    ) -> None: ...

class FeatureSettings:
    def __init__(
        self,
        standardize: bool,
        n_landmarks: int,  # 0 for no kernel
        gamma: float | None,
        choose_landmarks: Callable[[TrainingSet, int], ArrayLike],
        seed: int,
        /,
    ) -> None: ...

class FeatureSpace:
    def __init__(self, data: TrainingSet, settings: FeatureSettings, n_threads: int, /) -> None: ...
    dominant_feature: int | None

class TrainedColumns:
    @property
    def unconverged(self) -> list[int]: ...
    @property
    def iterations(self) -> list[int]: ...
    def decode(
        self, decoder: Decoder, settings: DecodingSettings, n_threads: int, progress: _Progress, /
    ) -> Model: ...

class LinearMulticlassMachine:
    def __init__(
        self,
        encoder: Encoder,
        decoder: Decoder,
        learner: Learner,
        features: FeatureSettings,
        decoding: DecodingSettings,
        seed: int,
        symmetric: bool,
        /,
    ) -> None: ...
    def create_codebook(self, data: TrainingSet, n_threads: int, /) -> Codebook: ...
    def early_codebook(
        self, data: TrainingSet, n_landmarks: int, n_threads: int, /
    ) -> Codebook | None: ...
    def train_columns(
        self,
        space: FeatureSpace,
        start: Model | None,
        early: Codebook | None,
        n_threads: int,
        progress: _Progress,
        /,
    ) -> TrainedColumns: ...
    def training_evidence(self, trained: Model, data: TrainingSet, /) -> EvidenceSource: ...

def unseen_evidence(trained: Model, data: TrainingSet, /) -> EvidenceSource: ...
def with_decoder(
    model: Model,
    decoder: Decoder,
    settings: DecodingSettings,
    evidence: EvidenceSource | None,
    n_threads: int,
    progress: _Progress,
    /,
) -> Model: ...
def decode_margins(
    codebook: Codebook,
    decoder: Decoder,
    settings: DecodingSettings,
    evidence: EvidenceSource | None,
    n_threads: int,
    /,
) -> Model: ...
def without_weightless_rows(data: TrainingSet, /) -> TrainingSet: ...
def feature_means(data: TrainingSet, most: int, /) -> NDArray[np.float64]: ...
def count_kept_features(data: TrainingSet, /) -> int: ...
def measure_narrowing(trained: Model, data: TrainingSet, n_threads: int, /) -> Model: ...
def distinct_columns(codebook: Codebook, /) -> tuple[list[int], list[int]]: ...
