"""What `partial_fit` and `ecoc update` share in their use of the core's `OnlineTrainer`."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

from ecoc import _core
from ecoc._training.machine import Trained

GROWING_CODES = ("ovo", "ovr")  # which can take new classes
MOST_WEIGHTS = 1_000_000_000  # each takes 8 bytes while a model learns
ALWAYS_KEPT_BYTES = 4_000_000
MOST_BYTES_A_MODEL_BYTE = 3


def moments_for(
    trained: Trained, measure: Callable[[], _core.ClassMoments | None]
) -> _core.ClassMoments | None:
    """What a model needs to go on learning, unless that is out of reach or would dwarf it."""
    model = trained.model
    is_huge = model.kernel is None and len(model.bias) * model.n_kept_features > MOST_WEIGHTS
    if trained.estimators or is_huge:
        return None
    moments = measure()
    most_bytes = max(ALWAYS_KEPT_BYTES, MOST_BYTES_A_MODEL_BYTE * model.n_bytes)
    return moments if moments and len(moments.to_bytes()) <= most_bytes else None


def class_sources(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[int]:
    """Where each of the `new` labels was among the `old`, or -1."""
    places = {label: place for place, label in enumerate(old)}
    return [places.get(label, -1) for label in new]


def pruning_of(prune: float | str) -> _core.Pruning:
    return _core.Pruning(0, True) if prune == "auto" else _core.Pruning(float(prune), False)
