from collections.abc import Callable, Sequence
from typing import overload

import numpy as np
from numpy.typing import NDArray

from ecoc._core_types.data import TrainingSet
from ecoc._core_types.learners import LearnerSettings, Loss, Pruning
from ecoc._core_types.machine import FeatureSettings, LinearMulticlassMachine
from ecoc._core_types.model import Model

class Census:
    @overload
    def __init__(self) -> None: ...
    @overload
    def __init__(self, chunk: TrainingSet, n_threads: int, /) -> None: ...
    def add(self, other: Census, /) -> None: ...
    n_rows: int
    n_features: int
    n_nonzeros: int
    fingerprint: int
    is_sparse: bool

class RowMap:
    def apply(self, raw: TrainingSet, n_threads: int, /) -> TrainingSet: ...

class Pass:
    n_columns: int
    n_sums: int
    def part(self, first: int, last: int, /) -> Pass: ...
    def add_sums(self, chunk: TrainingSet, sums: NDArray[np.float64], n_threads: int) -> None: ...
    def condense(
        self, terms: Sequence[NDArray[np.float64]], n_threads: int, /
    ) -> NDArray[np.float64]: ...

def census_prunes(census: Census, features: FeatureSettings, /) -> bool: ...
def train_in_chunks(
    machine: LinearMulticlassMachine,
    census: Census,
    sample: TrainingSet | None,
    run: Callable[[RowMap, Pass], NDArray[np.float64]],
    loss: Loss,
    settings: LearnerSettings,
    pruning: Pruning | None,
    start: Model | None,
    n_threads: int,
    progress: Callable[[int, int], object] | None,
    /,
) -> tuple[Model, list[int], list[int]]: ...  # with the unconverged columns, and the iterations
