from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecoc._core_types.data import TrainingSet
from ecoc._core_types.decoders import Decoder
from ecoc._core_types.encoders import Encoder
from ecoc._core_types.learners import Loss, Pruning
from ecoc._core_types.machine import FeatureSettings
from ecoc._core_types.model import Model

class ClassMoments:
    @staticmethod
    def of(
        sample: TrainingSet, class_weights: ArrayLike = (), n_threads: int = 1
    ) -> ClassMoments | None: ...
    @property
    def weights(self) -> NDArray[np.float64]: ...
    def ghosts(self, shares: Sequence[float], seed: int, /) -> TrainingSet | None: ...
    def to_bytes(self) -> bytes: ...
    @staticmethod
    def from_bytes(stored: bytes, /) -> ClassMoments: ...

class OnlineSettings:
    def __init__(
        self, loss: Loss, c: float, fit_intercept: bool, features: FeatureSettings, seed: int, /
    ) -> None: ...

class OnlineTrainer:
    @staticmethod
    def fresh(
        rows: TrainingSet, settings: OnlineSettings, encoder: Encoder | None, n_threads: int, /
    ) -> OnlineTrainer: ...
    @staticmethod
    def resumed(
        model: Model, moments: ClassMoments, settings: OnlineSettings, n_threads: int, /
    ) -> OnlineTrainer: ...
    def learned(
        self,
        chunk: TrainingSet,
        n_threads: int,
        progress: Callable[[int, int], object] | None,
        /,
    ) -> OnlineTrainer: ...
    def with_classes(self, sources: Sequence[int], encoder: Encoder | None, /) -> OnlineTrainer: ...
    def model(self, decoder: Decoder | None, pruning: Pruning, n_threads: int, /) -> Model: ...
    @property
    def moments(self) -> ClassMoments: ...
    @property
    def encoder_name(self) -> str: ...
    def to_bytes(self) -> bytes: ...
    @staticmethod
    def from_bytes(stored: bytes, /) -> OnlineTrainer: ...

def with_update_section(model: Model, payload: bytes, /) -> bytes: ...
def update_section(file: bytes, /) -> bytes | None: ...
