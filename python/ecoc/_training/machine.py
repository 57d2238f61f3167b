"""The core's machine and trainer, with Python's progress bars and warnings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from ecoc import _core
from ecoc._codes.decoders import Decoder, create_decoder
from ecoc._codes.encoders import Encoder, create_encoder
from ecoc._runtime.progress import progress_bar
from ecoc._runtime.tables import features_of_inputs
from ecoc._runtime.threads import thread_count
from ecoc._runtime.warnings import feature_called, warn
from ecoc._training.chunks import ChunkedRows, LocalChunks
from ecoc._training.estimators import Column, EstimatorLearner
from ecoc._training.learners import LearnerSpec

MOST_COLUMNS_NAMED = 20


class Trained(NamedTuple):
    model: _core.Model  # float64, not compiled, and labelled 0 .. K-1
    estimators: list[Any] | None  # one a column; the model's input rows are then their margins
    n_iter: int


class Kernel(NamedTuple):
    is_learned: bool
    n_landmarks: int  # 0 is "auto"
    n_projections: int  # likewise
    gamma: float | None  # None to suit the features' variance


@dataclass(frozen=True)
class Machine:
    encoder: Encoder | None  # None is "auto"
    decoder: Decoder | None
    learner: LearnerSpec = field(default_factory=LearnerSpec)
    estimator: EstimatorLearner | None = None  # then `learner` only tries columns out for encoders
    standardize: bool = False
    kernel: Kernel | None = None
    max_bytes: int = 0  # 0 for no limit
    probability: bool = False
    costs: ArrayLike = ()
    seed: int = 0
    n_jobs: int | None = None
    verbose: bool = False
    try_narrowing: bool = True
    table: _core.Table | None = None  # that the rows came through
    feature_names: Sequence[str] = ()  # for warnings

    def suited_to(self, data: _core.TrainingSet | None) -> Machine:
        """With the learner's "auto" settled by these rows, so that their folds train alike."""
        if self.estimator:
            return replace(self, learner=replace(self.learner, prune=0))
        # A budget is met by choosing a dense model's shape.
        rows = None if self.max_bytes else data
        return replace(self, learner=self.learner.suited_to(rows, self._features))

    def suited_to_chunks(self, census: _core.Census) -> Machine:
        if self.learner.prune != "auto" or _core.census_prunes(census, self._features):
            return self
        return replace(self, learner=replace(self.learner, prune=0))

    def train_in_chunks(self, rows: ChunkedRows, start: _core.Model | None = None) -> Trained:
        # A pass of local chunks shows a bar of its own.
        shown = self.verbose and not isinstance(rows.chunks, LocalChunks)
        with progress_bar("Training columns", shown) as report:
            model, unconverged, iterations = _core.train_in_chunks(
                self._native(self.learner.local()),
                rows.census,
                rows.sample,
                partial(rows.chunks.run, rows.reading),
                *self.learner.for_chunks(),
                start,
                self.n_threads,
                report,
            )
        if unconverged:
            _warn_of(unconverged, len(iterations), replace(self.learner, solver="joint"))
        _warn_if_all_pruned(model, self.learner)
        return Trained(model, None, max(iterations))

    def train(self, data: _core.TrainingSet, start: _core.Model | None = None) -> Trained:
        trainer = Trainer(data)
        trainer.train_columns(self, start)
        return trainer.decode(self)

    def change_decoder(
        self, trained: Trained, data: _core.TrainingSet | None, trained_on: bool
    ) -> Trained:
        """With this machine's decoder. Rows that it wasn't `trained_on` are held out."""
        columns = []
        if self.estimator:
            columns = [Column(one, self.estimator.present) for one in trained.estimators or ()]
        with progress_bar("Training held-out folds", self.verbose) as report:
            model = self._native().change_decoder(
                trained.model, columns, data, trained_on, self.n_threads, report
            )
        return trained._replace(model=model)

    def encoder_for(self, data: _core.TrainingSet) -> Encoder:
        if self.encoder is not None:
            return self.encoder
        decoder = None if self.decoder is None else self.decoder._native()
        choice = _core.auto_encoder(data, self._features, self.learner.is_sparse, decoder)
        return create_encoder(choice.name, **choice.options)

    def encoder_of(self, model: _core.Model) -> Encoder:
        if self.encoder is not None:
            return self.encoder
        has_length = model.encoder == "similarity"
        return create_encoder(
            model.encoder, **({"n_columns": len(model.bias)} if has_length else {})
        )

    def decoder_of(self, model: _core.Model, encoder: Encoder) -> Decoder:
        if self.decoder is not None:
            return self.decoder
        choice = _core.auto_decoder(encoder.name, self.estimator is None)
        was_beaten = model.decoder != choice.name
        return create_decoder(model.decoder, **({} if was_beaten else choice.options))

    @property
    def n_threads(self) -> int:
        return thread_count(self.n_jobs)

    @property
    def _features(self) -> _core.FeatureSettings:
        kernel = None if self.kernel is None else _core.RbfKernel(*self.kernel, self.seed)
        n_indicators = self.table.n_inputs - len(self.table.fills) if self.table else 0
        return _core.FeatureSettings(self.standardize, kernel, n_indicators)

    def _native(self, linear: _core.Learner | None = None) -> _core.LinearMulticlassMachine:
        linear = linear or self.learner.native(self.n_jobs)
        return _core.LinearMulticlassMachine(
            None if self.encoder is None else self.encoder._native(),
            None if self.decoder is None else self.decoder._native(),
            _core.Learner.from_callable(self.estimator, False) if self.estimator else linear,
            linear,
            bool(self.learner.c_positive == self.learner.c_negative),
            self._features,
            self.probability,
            self.costs,
            self.seed,
            self.try_narrowing,
            self._warn_of_scale,
            self.max_bytes,
            self.table.n_bytes if self.table else 0,
            self.learner.is_sparse,
        )

    def _warn_of_scale(self, feature: int) -> None:
        if self.table:
            feature = int(features_of_inputs(self.table)[feature])
        warn(
            f"{feature_called(feature, self.feature_names)} is on a far larger scale "
            "than many others, which the kernel will hardly see; pass standardize=True"
        )


class Trainer:
    """One set of rows, on which columns are trained and then given any number of decoders."""

    def __init__(self, data: _core.TrainingSet) -> None:
        self._native = _core.Trainer(data)

    def train_columns(
        self, machine: Machine, start: _core.Model | None = None, again: bool = False
    ) -> None:
        """`again` is for the last machine's encoder, and begins from its weights."""
        with progress_bar("Training columns", machine.verbose) as report:
            unconverged, iterations, columns = self._native.train_columns(
                machine._native(), start, again, machine.n_threads, report
            )
        self._estimators = [column.estimator for column in columns] or None
        self._n_iter = max(1, *iterations)
        if unconverged:
            _warn_of(unconverged, len(iterations), machine.learner)

    def decode(self, machine: Machine) -> Trained:
        with progress_bar("Training held-out folds", machine.verbose) as report:
            model = self._native.decode(machine._native(), machine.n_threads, report)
        _warn_if_all_pruned(model, machine.learner)
        return Trained(model, self._estimators, self._n_iter)


def _warn_if_all_pruned(model: _core.Model, learner: LearnerSpec) -> None:
    if learner.prune and not (model.sparse_coef[0] if model.sparse_coef else model.coef).any():
        warn(f"prune={learner.prune!r} left no weight, so every row gets one label")


def _warn_of(unconverged: list[int], n_columns: int, learner: LearnerSpec) -> None:
    from sklearn.exceptions import ConvergenceWarning

    named = ", ".join(map(str, unconverged[:MOST_COLUMNS_NAMED]))
    if len(unconverged) > MOST_COLUMNS_NAMED:
        named += f" and {len(unconverged) - MOST_COLUMNS_NAMED} more"
    if not learner.heeds_max_iter:
        limit, remedy = "LIBLINEAR's own limit", "use the joint solver"
    elif learner.max_hinge_passes:
        limit, remedy = 'the limit of solver="auto"', 'allow more iterations, or use solver="joint"'
    else:
        limit, remedy = f"{learner.max_iter} iterations", "allow more iterations"
    warn(
        f"{len(unconverged)} of {n_columns} columns did not converge within {limit}: "
        f"column{'s' * (len(unconverged) > 1)} {named}. Standardize the features, lower C, "
        f"raise the tolerance or {remedy}.",
        ConvergenceWarning,
    )
