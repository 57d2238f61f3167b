"""The scikit-learn estimator."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from ecoc import _core
from ecoc._codes.codebook import Codebook
from ecoc._codes.decoders import Decoder, create_decoder
from ecoc._codes.encoders import Encoder
from ecoc._runtime.narrowing import narrowed
from ecoc._runtime.predictor import Predictor
from ecoc._runtime.rows import Features, is_sparse
from ecoc._runtime.tables import as_table, input_names
from ecoc._runtime.threads import thread_count
from ecoc._runtime.warnings import warn
from ecoc._runtime.weights import coef_of_every_feature
from ecoc._sklearn.chunk_fitting import ChunkSource, chunk_source, fit_chunks
from ecoc._sklearn.explanation import Explanation, explain
from ecoc._sklearn.fitted import Fitted
from ecoc._sklearn.labelled_rows import LabelledRows, labelled_rows
from ecoc._sklearn.lazy_answers import fetched, lazy_on_dask, outline_of
from ecoc._sklearn.parameters import (
    Parameters,
    check_parameters,
    check_weights,
    draw_seed,
    machine_for,
)
from ecoc._sklearn.partial_fitting import PartlyFitted, can_partial_fit, partly_fitted
from ecoc._sklearn.table_stage import TrainingTable
from ecoc._training.chunks import Chunk, LocalChunks
from ecoc._training.machine import Machine
from ecoc._training.online import moments_for

PICKLE_VERSION = 4


@contextmanager
def unchanged_on_failure(estimator: object) -> Iterator[None]:
    before = dict(vars(estimator))
    try:
        yield
    except BaseException:
        estimator.__dict__ = before
        raise


def _has_probabilities(clf: ECOCClassifier) -> bool:
    if not clf.probability:
        raise AttributeError("predict_proba needs probability=True")
    return True


def _warn_of_absent_classes(rows: LabelledRows, decoder: Decoder) -> None:
    if absent := np.delete(rows.labels, rows.data.classes).tolist():
        warn(
            f"the rows lack {len(absent)} of the classes, such as {absent[0]!r}, "
            f"so the {decoder.name} decoder may never choose them",
        )


def _require_a_weight_a_feature(fitted: Fitted) -> None:
    if fitted.model.kernel is not None:
        raise ValueError(
            "with a kernel, coef_ weighs landmarks, so it can't rank features; select them "
            "with kernel=None, or with SequentialFeatureSelector or permutation_importance"
        )
    if fitted.table and fitted.table.categories:
        raise ValueError(
            "with categories, coef_ has several weights for one feature, so it can't rank "
            "them; use SequentialFeatureSelector or permutation_importance"
        )


class ECOCClassifier(ClassifierMixin, Parameters):  # type: ignore[misc]
    """Multiclass classification by one binary learner for each column of a code.

    The code splits the classes into binary problems, and a decoder combines the learners' answers
    into one class. The defaults choose both to suit the data.

    Parameters
    ----------
    encoder : "auto", a name from `ecoc.encoders()`, Encoder, Codebook or matrix
        The code, which says what the binary problems are. Its rows are in the order of `classes_`.
    decoder : "auto", a name from `ecoc.decoders()` or Decoder
        How the learners' margins become a score for each class. "auto" chooses one that suits
        the code.
    loss : "squared_hinge", "hinge" or "logistic"
        The loss that each learner minimises. The two hinges give a linear support vector machine,
        and "logistic" gives logistic regression.
    C : float
        The weight of the loss against the L2 penalty. A smaller value regularises more.
    tol : float
        How near its optimum a learner must come before its training stops.
    max_iter : int
        The most iterations for one learner. A `ConvergenceWarning` names those that needed more.
    fit_intercept : bool
        Whether each learner has an intercept. It is regularised like a weight, as in LIBLINEAR.
    solver : "auto", "joint", "liblinear" or "mined"
        "joint" trains the columns together, so that they share work. "liblinear" calls LIBLINEAR
        for each column. "mined" is for sparse rows with thousands of classes: it skips the easy
        rows, and so only comes near the optimum. "auto" is "joint", or "mined" where that would
        be slow.
    prune : "auto" or float
        Weights of a smaller magnitude are dropped, and the rest are stored sparsely. 0 keeps them
        all. "auto" prunes only large models of sparse rows.
    standardize : bool
        Whether to scale each feature to variance 1 for training. The model still takes raw
        features.
    kernel : None, "learned" or "rbf"
        None gives a linear model. "learned" trains a projection and a few landmarks, and is the
        faster and smaller kernel. "rbf" approximates `sklearn.svm.SVC`.
    gamma : float, "scale" or "auto"
        How narrow the kernel is, as in `sklearn.svm.SVC`. For "learned" it only sets where
        learning starts.
    n_components : int or "auto"
        The number of landmarks, which are the points that the kernel compares a row with.
    n_projections : int or "auto"
        The number of dimensions into which the learned kernel projects a row.
    max_bytes : int or None
        A limit on `to_predictor("int8").n_bytes`. Settings left at "auto" are chosen to meet it.
    categorical_features : "from_dtype", None, or a list of positions, names or Booleans
        The features to read as categories, besides columns of words. By default they are a data
        frame's categorical columns. With None there are no categories, and words are an error.
        A category that training never saw adds nothing to the margins.
    missing : "error" or "impute"
        What a missing value does. "impute" fills a missing number with the training median, and
        makes a missing category a category of its own.
    estimator : scikit-learn classifier or None
        A classifier to use in place of the built-in linear learner. The parameters from `loss` to
        `max_bytes` then don't apply, and the model can't become a predictor.
    probability : bool
        Whether to provide `predict_proba`. It is calibrated on held-out rows, which makes `fit`
        slower but costs no accuracy.
    cost_matrix : array of shape (n_classes, n_classes) or None
        Entry [k, j] is the cost of predicting j for a row of class k. `predict` then gives the
        class of least expected cost. It needs `probability=True`.
    class_weight : dict, "balanced" or None
        Each class's weight, which its rows have in every column. "balanced" gives all classes the
        same total weight.
    warm_start : bool
        Whether `fit` begins from the previous fit's weights.
    n_jobs : int or None
        The number of threads that train and predict, or -1 for every core. The results don't
        depend on it.
    random_state : int, NumPy generator or None
        The seed for random codes, landmarks, folds and solvers. Pass an integer to get the same
        model from every fit.
    verbose : bool
        Whether to show progress bars on standard error.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, sorted. Scores and probabilities come in this order.
    encoder_, decoder_ : Encoder, Decoder
        The encoder and the decoder in use, which show what "auto" chose.
    n_iter_ : int
        The most iterations that any column took.
    n_features_in_ : int
        The number of features in a row.
    feature_names_in_ : array of shape (n_features,)
        The features' names, if the training rows had any.
    """

    def fit(
        self, X: Features, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> ECOCClassifier:
        """Trains a new model on the rows `X` and their labels `y`.

        `X` may be an array, a sparse matrix or a data frame. For more rows than fit in memory, it
        may be a memory map, or a Dask array or frame, whose rows stay on their workers. Rows of
        weight zero are ignored. If `fit` fails or is interrupted, the previous model stays usable.
        """
        return self._fit(X, y, sample_weight)

    @available_if(can_partial_fit)  # type: ignore[untyped-decorator]
    def partial_fit(
        self,
        X: Features,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> ECOCClassifier:
        """Learns from one more chunk of rows, going on from `fit` or from the earlier chunks.

        A label that is new becomes a class, if the code is "ovo" or "ovr". Other codes can't grow,
        and need all the labels as `classes` in the first call. If a call fails or is interrupted,
        the classifier stays as it was.
        """
        with unchanged_on_failure(self):
            check_parameters(self)
            known = getattr(self, "_learned", None)
            X, y, sample_weight = fetched(X, y, sample_weight)
            validate_data(self, X, y, reset=known is None, skip_check_array=True)
            so_far = partly_fitted(self, known, X, y, classes, sample_weight)
            choice = _core.auto_decoder(so_far.encoder.name, True)
            self._learned: Fitted | PartlyFitted = so_far
            self.classes_, self.n_iter_, self.encoder_ = so_far.labels, 1, so_far.encoder
            self.decoder_ = so_far.decoder or create_decoder(choice.name, **choice.options)
        return self

    def _fit(
        self,
        X: Features,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        names: Sequence[str] = (),
    ) -> ECOCClassifier:
        """`names` are for warnings, where `X` has none of its own."""
        with unchanged_on_failure(self):
            check_parameters(self)
            validate_data(self, outline_of(X), y, skip_check_array=True)
            names = names or self._feature_names
            if chunks := chunk_source(self, X, y, sample_weight, names):
                return self._fit_source(chunks, names)
            X, y, sample_weight = fetched(X, y, sample_weight)
            source = TrainingTable.of(X, self.categorical_features, self.missing, names)
            n_threads = thread_count(self.n_jobs)
            rows = labelled_rows(source, y, sample_weight, self.class_weight, None, n_threads)
            seed, start = self._seed_and_start()
            check_weights(self, rows)
            machine = machine_for(self, rows, rows.table, rows.data.n_classes, seed)
            machine = replace(machine, feature_names=names)
            trained = machine.train(rows.data, start)
            fingerprint = rows.data.fingerprint(n_threads)
            moments = moments_for(trained, lambda: _core.ClassMoments.of(rows.data, (), n_threads))
            fitted = Fitted(*trained, rows.labels, seed, fingerprint, rows.table, moments)
            self._adopt(fitted, machine, machine.encoder_of(fitted.model))
        return self

    def _fit_chunks(
        self,
        chunks: Sequence[Chunk],
        labels: NDArray[Any],
        table: _core.Table | None = None,
        names: Sequence[str] = (),
    ) -> ECOCClassifier:
        """For chunks that have come through `table`, and are read in turn once a pass."""
        with unchanged_on_failure(self):
            check_parameters(self)
            self.n_features_in_ = table.n_features if table else chunks[0].X.shape[1]
            source = ChunkSource(LocalChunks(chunks, bool(self.verbose)), np.asarray(labels), table)
            return self._fit_source(source, names)

    def _fit_source(self, source: ChunkSource, names: Sequence[str]) -> ECOCClassifier:
        fitted, machine = fit_chunks(self, source, names, *self._seed_and_start())
        self._adopt(fitted, machine, machine.encoder_of(fitted.model))
        return self

    def _seed_and_start(self) -> tuple[int, _core.Model | None]:
        """The same seed gives the same random code and landmarks, which a warm start needs."""
        if not (self.warm_start and self.__sklearn_is_fitted__()):
            return draw_seed(self.random_state), None
        is_seeded = isinstance(self.random_state, int | np.integer)
        return draw_seed(self.random_state) if is_seeded else self._fitted.seed, self._fitted.model

    @property
    def _fitted(self) -> Fitted:
        return self._learned.fitted if isinstance(self._learned, PartlyFitted) else self._learned

    def _adopt(self, fitted: Fitted, machine: Machine, encoder: Encoder) -> None:
        self._learned = fitted
        self.classes_, self.n_iter_ = fitted.labels, fitted.n_iter
        self.encoder_, self.decoder_ = encoder, machine.decoder_of(fitted.model, encoder)

    @lazy_on_dask
    def predict(self, X: Features) -> NDArray[Any]:
        """Each row's label."""
        predictor, inputs = self._predictor_for(X)
        return predictor.predict(inputs)

    @lazy_on_dask
    def decision_function(self, X: Features) -> NDArray[np.float64]:
        """Each row's score for every class, of shape (n_rows, n_classes). The highest wins.

        With two classes, a row gets one number, which is the second's score less the first's.
        """
        predictor, inputs = self._predictor_for(X)
        scores = predictor.decision_function(inputs)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    @lazy_on_dask
    def predict_proba(self, X: Features) -> NDArray[np.float64]:
        """Each row's probability for every class. It needs `probability=True`.

        Unless there is a `cost_matrix`, the likeliest class is the one that `predict` gives.
        """
        predictor, inputs = self._predictor_for(X)
        return predictor.predict_proba(inputs)

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Features) -> Any:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    @lazy_on_dask
    def confidence(self, X: Features) -> NDArray[np.float64]:
        """How sure each row's label is, as `Predictor.confidence` gives it."""
        predictor, inputs = self._predictor_for(X)
        return predictor.confidence(inputs)

    @lazy_on_dask
    def binary_outputs(self, X: Features) -> NDArray[np.float64]:
        """The learners' margins, of shape (n_rows, n_columns)."""
        X = self._checked(X)
        return self._fitted.margins(X, thread_count(self.n_jobs))

    @lazy_on_dask
    def encode(self, X: Features) -> NDArray[np.uint8]:
        """The margins' signs as bits, of shape (n_rows, ceil(n_columns / 8)), as Faiss takes them.

        Column j is bit j % 8 of byte j // 8, counted from the lowest, and is set for a margin >= 0.
        """
        X = self._checked(X)
        return self._fitted.sign_bits(X, thread_count(self.n_jobs))

    def score(self, X: Features, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of rows that get the right label."""
        return float(
            accuracy_score(*fetched(y, self.predict(X)), sample_weight=fetched(sample_weight)[0])
        )

    def explain(self, x: Features) -> Explanation:
        """Tells why one row got its label, by the features and the learners that decided it."""
        if isinstance(x, Mapping) and not is_sparse(x):
            raise TypeError("explain takes a row as a list, an array or a series, not as a dict")
        if np.ndim(x) == 1 and hasattr(x, "iloc"):
            x = x.to_frame().T
        elif np.ndim(x) == 1:
            x = x.reshape(1, -1) if hasattr(x, "reshape") else [x]
        if (x := self._checked(x)).shape[0] != 1:
            raise ValueError(f"explain takes one row, not {x.shape[0]}")
        return explain(self._fitted, x, self._feature_names)

    def with_decoder(
        self,
        decoder: str | Decoder,
        X: Features | None = None,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> ECOCClassifier:
        """A fitted copy with the same columns and another decoder.

        Decoders that learn from rows need `X` and `y`, and so does `probability=True`. The training
        rows give the model that `fit` would have made. Any other rows count as held out.
        """
        check_is_fitted(self)
        if (X is None) != (y is None):
            raise ValueError("with_decoder needs both X and y, or neither")
        other = self._sharing_copy(decoder=decoder)
        check_parameters(other)
        fitted, rows = self._fitted, None
        if y is not None:
            validate_data(self, X, reset=False, skip_check_array=True)
            source = TrainingTable.of(fitted.table_inputs(X), None, "error")
            rows = labelled_rows(source, y, sample_weight, self.class_weight, self.classes_)
        # The folds are trained as these columns were, whatever has been set since.
        estimator = fitted.estimators[0] if fitted.estimators else None
        as_fitted = other._sharing_copy(encoder=self.encoder_, estimator=estimator)
        machine = machine_for(as_fitted, rows, fitted.table, len(self.classes_), fitted.seed)
        if rows and machine.decoder is not None and machine.decoder.evidence != "none":
            _warn_of_absent_classes(rows, machine.decoder)
        other._adopt(fitted.decoded_by(machine, rows), machine, self.encoder_)
        return other

    def to_predictor(
        self, dtype: DTypeLike = "float32", n_jobs: int | None = 1, keep_margins: bool = False
    ) -> Predictor:
        """The model as a `Predictor` in "float32", "float64" or "int8", to run, save or export.

        It warns if that precision changed many training rows' labels when `fit` tried it.
        Set `keep_margins` if you need `ecoc_margins` in the C API. A linear decoder then isn't
        multiplied into the weights, so prediction is slower.
        """
        check_is_fitted(self)
        if self._fitted.estimators is not None:
            raise ValueError(
                "a classifier fitted with estimator= can't become a predictor or be exported: "
                'its learners are Python objects; pickle it, or use the built-in kernel="learned"'
            )
        if len(self.classes_) < 2:
            raise ValueError("a predictor needs two classes, and partial_fit has seen only one")
        precision = dtype if isinstance(dtype, str) else np.dtype(dtype).name
        model = self._model_for_export(self.classes_, self._feature_names)
        return Predictor(narrowed(model, precision, keep_margins), n_jobs, self.classes_)

    def _model_for_export(self, labels: NDArray[Any], names: Sequence[str]) -> _core.Model:
        return self._fitted.whole_model.with_names(labels, names)

    @property
    def _feature_names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", ()))

    @property
    def input_names_(self) -> NDArray[Any]:
        """The names of the numeric features, and then "feature=category" for each category."""
        check_is_fitted(self)
        names = self._feature_names or [f"x{i}" for i in range(self.n_features_in_)]
        if table := self._fitted.table:
            names = input_names(table, names)
        return np.array(names, object)

    @property
    def codebook_(self) -> Codebook:
        """The code, with a row for each class and a column for each learner."""
        check_is_fitted(self)
        return self._fitted.codebook

    @property
    def coef_(self) -> Any:
        """The learners' weights for raw features, of shape (n_columns, n_features). Read-only.

        With categories, a learner has a weight for each of `input_names_`. With a kernel, it has
        one for each landmark. A pruned model that is too large for an array gives a CSR matrix.
        """
        model = self._linear_model("coef_")
        # Selectors take whatever coef_ holds for the features' weights, and have no hook to ask by.
        if sys._getframe(1).f_globals.get("__name__", "").startswith("sklearn.feature_selection"):
            _require_a_weight_a_feature(self._fitted)
        return self._fitted.pruned_coef if model.sparse_coef else coef_of_every_feature(model)

    @property
    def intercept_(self) -> NDArray[np.float64]:
        """The learners' intercepts, of shape (n_columns,). Read-only."""
        intercept = self._linear_model("intercept_").bias
        intercept.flags.writeable = False  # like coef_, since a change would alter no prediction
        return intercept

    @property
    def estimators_(self) -> list[Any]:
        """With `estimator`, each column's fitted classifier. There is then no `coef_`."""
        check_is_fitted(self)
        if self._fitted.estimators is None:
            raise AttributeError("estimators_ exists only with estimator=; see coef_")
        return self._fitted.estimators

    def _linear_model(self, attribute: str) -> _core.Model:
        check_is_fitted(self)
        if self._fitted.estimators is not None:
            raise AttributeError(f"with estimator= there is no {attribute}; see estimators_")
        return self._fitted.model

    def _checked(self, X: Features) -> Features:
        """The predictor reads and checks the values, so that they needn't be copied here."""
        if not hasattr(self, "_learned"):
            check_is_fitted(self)
        if not hasattr(X, "columns"):
            X = as_table(X)
        is_plain = isinstance(X, np.ndarray) or is_sparse(X)
        if not is_plain or hasattr(self, "feature_names_in_") or X.shape[1] != self.n_features_in_:
            validate_data(self, X, reset=False, skip_check_array=True)
        return X

    def _predictor_for(self, X: Features) -> tuple[Predictor, Features]:
        X = self._checked(X)
        return self._fitted.predictor(thread_count(self.n_jobs)), self._fitted.inputs(X)

    def _sharing_copy(self, **parameters: Any) -> ECOCClassifier:
        other = object.__new__(type(self))
        other.__dict__ = {**vars(self), **parameters}
        return other

    def __dir__(self) -> list[str]:
        # A notebook's display reads all that is listed, which would write out a pruned coef_.
        if self.__sklearn_is_fitted__() and self._fitted.model.sparse_coef:
            return [
                name for name in object.__dir__(self) if name != "coef_" and hasattr(self, name)
            ]
        return list(super().__dir__())

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_learned")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        is_tagged = hasattr(self.estimator, "__sklearn_tags__")
        tags.input_tags.sparse = not is_tagged or get_tags(self.estimator).input_tags.sparse
        tags.input_tags.allow_nan = self.missing == "impute"
        return tags

    def __getstate__(self) -> dict[str, Any]:
        attributes = dict(vars(self))
        state = {"version": PICKLE_VERSION, "attributes": attributes, "fitted": None}
        if learned := attributes.pop("_learned", None):
            state["stream" if isinstance(learned, PartlyFitted) else "fitted"] = learned.to_plain()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] > PICKLE_VERSION:
            raise ValueError("this ECOCClassifier was pickled by a newer release; upgrade ecoc")
        ECOCClassifier.__init__(self)  # defaults for parameters that are younger than the pickle
        self.__dict__ = {**vars(self), **state["attributes"]}
        if state["fitted"]:
            self._learned = Fitted.from_plain(state["fitted"])
        elif "stream" in state:
            self._learned = PartlyFitted.from_plain(state["stream"])


ECOCClassifier.__module__ = "ecoc"  # pickles use the public name
