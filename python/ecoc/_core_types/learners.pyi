from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecoc._core_types.data import TrainingSet

_Progress: TypeAlias = Callable[[int, int], object]

class Loss:
    __members__: ClassVar[dict[str, Loss]]
    squared_hinge: ClassVar[Loss]
    hinge: ClassVar[Loss]
    logistic: ClassVar[Loss]

class LearnerSettings:
    def __init__(
        self,
        c_positive: float,
        c_negative: float,
        fit_intercept: bool,
        tolerance: float,
        max_iterations: int,
        seed: int,
        max_hinge_passes: int = 0,
    ) -> None: ...
    def validate(self) -> None: ...

class ColumnWeights:
    def __init__(
        self,
        coef: ArrayLike,
        intercept: ArrayLike,
        converged: ArrayLike,
        iterations: ArrayLike,
        *,
        classifiers: Sequence[Callable[[Any], ArrayLike]] = (),
    ) -> None: ...
    @property
    def coef(self) -> NDArray[np.float64]: ...
    @property
    def intercept(self) -> NDArray[np.float64]: ...
    @property
    def converged(self) -> NDArray[np.bool_]: ...
    @property
    def iterations(self) -> NDArray[np.uint32]: ...

class Learner:
    @staticmethod
    def liblinear(library_path: str, solver: int, settings: LearnerSettings, /) -> Learner: ...
    @staticmethod
    def joint(loss: Loss, settings: LearnerSettings, /) -> Learner: ...
    @staticmethod
    def from_callable(
        train: Callable[
            [TrainingSet, NDArray[np.int8], ColumnWeights | None, _Progress | None], ColumnWeights
        ],
        is_linear: bool = True,
    ) -> Learner: ...
    def finished_by(self, finisher: Learner, /) -> Learner: ...
    def train(
        self,
        data: TrainingSet,
        columns: ArrayLike,
        start: ColumnWeights | None = None,
        n_threads: int = 1,
        progress: _Progress | None = None,
    ) -> ColumnWeights: ...

def auto_hinge_passes(loss: Loss, settings: LearnerSettings, /) -> int: ...
def seconds_inside_liblinear() -> float: ...
