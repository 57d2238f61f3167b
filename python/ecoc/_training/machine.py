"""The core's multiclass machine, as ECOCClassifier and ecoc.shogun use it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ecoc import _core
from ecoc._codes.codebook import Codebook
from ecoc._codes.decoders import Decoder
from ecoc._codes.encoders import Encoder
from ecoc._runtime.progress import progress_bar
from ecoc._runtime.threads import thread_count
from ecoc._runtime.warnings import warn
from ecoc._training.learners import LearnerSpec

MOST_COLUMNS_NAMED = 20


class Trained(NamedTuple):
    model: _core.Model  # float64, not compiled, and labelled 0 .. K-1
    iterations: list[int]  # one a column


@dataclass(frozen=True)
class Machine:
    encoder: Encoder
    decoder: Decoder
    learner: LearnerSpec = field(default_factory=LearnerSpec)
    standardize: bool = False
    n_landmarks: int = 0  # of the RBF kernel; 0 for none
    gamma: float | None = None  # None to suit the features' variance
    probability: bool = False
    costs: NDArray[Any] | None = None
    seed: int = 0
    n_jobs: int | None = None
    verbose: bool = False
    challenger: Decoder | None = None  # as in DecodingSettings

    def train(self, data: _core.TrainingSet, start: _core.Model | None = None) -> Trained:
        columns = self.train_columns(data, lambda: self.feature_space(data), start)
        return Trained(self.decode(columns), columns.iterations)

    def feature_space(self, data: _core.TrainingSet) -> _core.FeatureSpace:
        return _core.FeatureSpace(data, self._features, self.n_threads)

    def create_codebook(self, data: _core.TrainingSet) -> Codebook:
        return Codebook(self._native().create_codebook(data, self.n_threads))

    def train_columns(
        self,
        data: _core.TrainingSet,
        map_features: Callable[[], _core.FeatureSpace],
        start: _core.Model | None = None,
    ) -> _core.TrainedColumns:
        """Mapping can take minutes, so it comes after whatever can be refused without it."""
        native = self._native()
        code = native.early_codebook(data, self.n_landmarks, self.n_threads)
        space = map_features()
        with progress_bar("Training columns", self.verbose) as report:
            columns = native.train_columns(space, start, code, self.n_threads, report)
        if columns.unconverged:
            _warn_of(columns.unconverged, len(columns.iterations), self.learner)
        return columns

    def decode(self, columns: _core.TrainedColumns) -> _core.Model:
        with progress_bar("Training held-out folds", self.verbose) as report:
            return columns.decode(self.decoder._native(), self.decoding, self.n_threads, report)

    def change_decoder(
        self, model: _core.Model, data: _core.TrainingSet | None = None, trained_on: bool = True
    ) -> _core.Model:
        """`model` with this machine's decoder. Rows it wasn't `trained_on` are held out."""
        evidence = None
        if data is not None:
            source = self._native().training_evidence if trained_on else _core.unseen_evidence
            evidence = source(model, data)
        with progress_bar("Training held-out folds", self.verbose) as report:
            return _core.with_decoder(
                model, self.decoder._native(), self.decoding, evidence, self.n_threads, report
            )

    @property
    def n_threads(self) -> int:
        return thread_count(self.n_jobs)

    @property
    def decoding(self) -> _core.DecodingSettings:
        costs = () if self.costs is None else self.costs
        challenger = self.challenger._native() if self.challenger else None
        return _core.DecodingSettings(self.probability, costs, self.seed, challenger)

    def decoder_of(self, model: _core.Model) -> Decoder:
        if self.challenger and model.decoder == self.challenger.name:
            return self.challenger
        return self.decoder

    @property
    def _features(self) -> _core.FeatureSettings:
        def landmarks(sample: _core.TrainingSet, count: int) -> NDArray[Any]:
            from ecoc._training.landmarks import cluster_centres

            return cluster_centres(sample, count, self.seed)

        return _core.FeatureSettings(
            self.standardize, self.n_landmarks, self.gamma, landmarks, self.seed
        )

    def _native(self) -> _core.LinearMulticlassMachine:
        return _core.LinearMulticlassMachine(
            self.encoder._native(),
            self.decoder._native(),
            self.learner.native(self.n_jobs),
            self._features,
            self.decoding,
            self.seed,
            bool(self.learner.c_positive == self.learner.c_negative),
        )


def _warn_of(unconverged: list[int], n_columns: int, learner: LearnerSpec) -> None:
    from sklearn.exceptions import ConvergenceWarning

    named = ", ".join(map(str, unconverged[:MOST_COLUMNS_NAMED]))
    if len(unconverged) > MOST_COLUMNS_NAMED:
        named += f" and {len(unconverged) - MOST_COLUMNS_NAMED} more"
    if (
        learner.solver == "liblinear" or learner.liblinear_solver is not None
    ) and not learner.finish:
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
