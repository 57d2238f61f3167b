"""The section of a model file that `ecoc update` goes on from; see docs/model-format.md."""

from __future__ import annotations

import json
import math
import struct
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ecoc
from ecoc import _core
from ecoc._runtime.files import atomic_write
from ecoc._runtime.rows import Features, as_rows
from ecoc._runtime.tables import expanded
from ecoc._training.learners import LearnerSpec
from ecoc.cli._signals import ending_cleanly

if TYPE_CHECKING:
    from ecoc.cli._training_data import TrainingData

ALWAYS_KEPT_BYTES = 2_000_000  # a larger section is kept only beside a model that is larger still
_VERSION = 1
_LENGTH = struct.Struct("<Q")


@dataclass(frozen=True)
class Settings:
    loss: str
    c: float
    fit_intercept: bool
    standardize: bool
    n_indicators: int  # the last inputs, which aren't standardised
    prune: float | str
    seed: int
    decoder_options: dict[str, Any]
    class_weight: dict[str, float]  # by label

    def learner(self) -> LearnerSpec:
        return LearnerSpec(
            "auto", self.loss, self.c, self.c, self.fit_intercept, seed=self.seed, prune=self.prune
        )

    def native(self) -> _core.OnlineSettings:
        features = _core.FeatureSettings(self.standardize, None, self.n_indicators)
        loss = self.learner()._loss
        return _core.OnlineSettings(loss, self.c, self.fit_intercept, features, self.seed)


@dataclass(frozen=True)
class Updatable:
    settings: Settings
    moments: _core.ClassMoments
    # Only where the file's own weights have had the decoder folded into them.
    margins: _core.Model | None = None

    def beside(self, model: _core.Model, trained: _core.Model) -> Updatable:
        """For the file of `model`, which was compiled from `trained`."""
        margins = trained.compile(model.precision, True) if model.is_folded else None
        return replace(self, margins=margins)

    def to_bytes(self) -> bytes:
        settings = json.dumps({"version": _VERSION} | asdict(self.settings)).encode()
        parts = settings, self.moments.to_bytes(), self.margins.to_bytes() if self.margins else b""
        return b"".join(_LENGTH.pack(len(part)) + part for part in parts)

    @staticmethod
    def of_file(path: str) -> Updatable:
        """For a model file that has already been loaded, and so is whole."""
        if (payload := _core.update_section(Path(path).read_bytes())) is None:
            raise ValueError(
                f"{path} holds only what prediction needs, so it can't be updated; make it again "
                "with 'ecoc train --updatable'"
            )
        try:
            parts, at = [], 0
            for _ in range(3):
                start = at + _LENGTH.size
                at = start + _LENGTH.unpack_from(payload, at)[0]
                parts.append(payload[start:at])
            fields = json.loads(parts[0])
            if not (is_newer := fields.pop("version") > _VERSION):
                settings = Settings(**fields)
                _check(settings)
                margins = _core.Model.from_buffer(parts[2]) if parts[2] else None
                updatable = Updatable(settings, _core.ClassMoments.from_bytes(parts[1]), margins)
        except (struct.error, ValueError, TypeError, LookupError, AttributeError, OverflowError):
            raise ValueError(f"{path}: its section for updates is damaged") from None
        if is_newer:
            raise ValueError(f"{path}: updating this model needs a newer ecoc")
        return updatable


def _check(settings: Settings) -> None:
    settings.native()
    dict(settings.decoder_options)
    if not all(0 < weight < math.inf for weight in settings.class_weight.values()):
        raise ValueError("a class's weight must be positive")


def save_model(model: _core.Model, output: str, payload: bytes | None) -> None:
    content = model.to_bytes() if payload is None else _core.with_update_section(model, payload)
    with ending_cleanly(), atomic_write(output) as file:
        file.write(content)


def training_rows(
    model: _core.Model, X: Features, y: Any, n_classes: int, weights: Any = None
) -> _core.TrainingSet:
    """A file's rows, as the inputs that `model` makes of them."""
    table, is_dense = model.table, False
    if table is not None and table.vectorizers:
        X = expanded(X, table, True)
    elif table is not None:
        from ecoc._sklearn.table_stage import inputs_of, stays_dense

        X = inputs_of(table, X)
        is_dense = stays_dense(table, X)
    return _core.TrainingSet(as_rows(X), y, n_classes, weights, is_dense)


def may_be_updatable(
    classifier: ecoc.ECOCClassifier, dtype: str | None, wanted: bool | None
) -> bool:
    """By its options alone. `wanted` is --updatable, --no-updatable or None."""
    obstacles = {
        "--max-bytes": classifier.max_bytes is not None,
        "--dtype int8": dtype == "int8",
        "--probability or --cost": classifier.probability,
        "--class-weight balanced": classifier.class_weight == "balanced",
        "a --decoder that learns from rows": getattr(classifier.decoder, "evidence", "none")
        != "none",
    }
    obstacle = next((option for option, applies in obstacles.items() if applies), None)
    if wanted and obstacle:
        raise ValueError(f"a model with {obstacle} can't be updated; leave out that or --updatable")
    return wanted is not False and not obstacle


def section_for(
    classifier: ecoc.ECOCClassifier, data: TrainingData, model: _core.Model, wanted: bool | None
) -> bytes | None:
    """For `model`, which was made of the classifier."""
    fitted, table = classifier._fitted, model.table
    moments, standardize = fitted.moments, classifier.standardize
    if not may_be_updatable(classifier, model.precision, wanted):
        return None
    if moments and table and table.vectorizers:
        # The model reads its table's inputs, which aren't the features that the classifier got.
        rows = training_rows(model, data.X, data.y, model.n_classes)
        moments = None if model.is_folded else _core.ClassMoments.of(rows, moments.weights)
        standardize = len(table.fills) > 0
    if moments is None:
        if wanted:
            raise ValueError("this model is too large to be updated; leave out --updatable")
        return None

    decoder: Any = classifier.decoder_
    class_weight: Any = classifier.class_weight or {}
    settings = Settings(
        classifier.loss,
        float(classifier.C),
        bool(classifier.fit_intercept),
        bool(standardize),
        table.n_inputs - len(table.fills) if table else 0,
        classifier.prune,
        fitted.seed,
        decoder.get_params(),
        {data.schema.classes[k]: weight for k, weight in class_weight.items()},
    )
    payload = Updatable(settings, moments).beside(model, fitted.model).to_bytes()
    return payload if wanted or len(payload) <= max(ALWAYS_KEPT_BYTES, model.n_bytes) else None
