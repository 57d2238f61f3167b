"""What `partial_fit` has learned so far, and how a chunk adds to that."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecoc import _core
from ecoc._codes.decoders import Decoder
from ecoc._codes.encoders import Encoder, create_encoder
from ecoc._runtime.rows import Features
from ecoc._runtime.threads import thread_count
from ecoc._runtime.warnings import warn
from ecoc._sklearn.fitted import Fitted, plain_table, table_from_plain
from ecoc._sklearn.labelled_rows import LabelledRows, checked_labels, labelled_rows
from ecoc._sklearn.parameters import Parameters, draw_seed, machine_for
from ecoc._sklearn.table_stage import TrainingTable, inputs_of
from ecoc._training.machine import Machine
from ecoc._training.online import GROWING_CODES, class_sources, pruning_of

# What has been learned so far depends on these.
FIXED_PARAMETERS = ("loss", "C", "fit_intercept", "standardize", "kernel")
FEWEST_KERNEL_ROWS = 100  # unless fewer landmarks were asked for


@dataclass(frozen=True, eq=False)
class PartlyFitted:
    trainer: _core.OnlineTrainer
    labels: NDArray[Any]
    seed: int
    table: _core.Table | None
    fixed: dict[str, Any]
    encoder: Encoder
    decoder: Decoder | None = None  # None is "auto"
    prune: float | str = "auto"
    n_jobs: int | None = None

    @cached_property
    def fitted(self) -> Fitted:
        """Made only when it is asked for, as that takes a pass over all the weights."""
        decoder = None if self.decoder is None else self.decoder._native()
        model = self.trainer.model(decoder, pruning_of(self.prune), thread_count(self.n_jobs))
        labels = _at_least_two(self.labels)
        return Fitted(model, None, 1, labels, self.seed, 0, self.table, self.trainer.moments)

    def to_plain(self) -> dict[str, Any]:
        kept = ("labels", "seed", "fixed", "encoder", "decoder", "prune", "n_jobs")
        plain = {"trainer": self.trainer.to_bytes(), "table": plain_table(self.table)}
        return plain | {name: getattr(self, name) for name in kept}

    @classmethod
    def from_plain(cls, state: dict[str, Any]) -> PartlyFitted:
        trainer = _core.OnlineTrainer.from_bytes(state["trainer"])
        state = state | {"trainer": trainer, "table": table_from_plain(state["table"])}
        return cls(**state)


def can_partial_fit(clf: Parameters) -> bool:
    if clf.estimator is not None:
        raise AttributeError("partial_fit needs the built-in learner, so estimator must be None")
    if clf.probability:
        raise AttributeError(
            "partial_fit can't serve probability=True, which is calibrated on held-out rows"
        )
    return True


def partly_fitted(
    clf: Parameters,
    known: Fitted | PartlyFitted | None,
    X: Features,
    y: ArrayLike,
    classes: ArrayLike | None,
    sample_weight: ArrayLike | None,
) -> PartlyFitted:
    """What is `known`, with these rows too."""
    if clf.max_bytes is not None:
        raise ValueError("partial_fit can't serve max_bytes, which is met by choosing on all rows")
    if isinstance(clf.class_weight, str):
        raise ValueError(
            'partial_fit can\'t serve class_weight="balanced", which needs the final count of '
            "each class; pass a dict, as from sklearn.utils.class_weight.compute_class_weight"
        )
    rows, labels = _labelled_chunk(clf, known, X, y, classes, sample_weight)
    seed = known.seed if known else draw_seed(clf.random_state)
    table = known.table if known else rows.table
    machine = machine_for(clf, None, table, len(labels), seed)
    if machine.decoder is not None and machine.decoder.evidence != "none":
        raise ValueError(
            f"partial_fit can't serve decoder={machine.decoder.name!r}, which learns from rows; "
            "choose it afterwards, by with_decoder"
        )

    if machine.kernel and machine.learner.prune:
        raise ValueError("a kernel's weights can't be pruned; leave prune at \"auto\"")

    if isinstance(known, PartlyFitted):
        so_far = known
    else:
        so_far = _resumed(clf, machine, known) if known else _begun(clf, machine, rows, labels)
    _require_same_settings(clf, machine, so_far)
    trainer = _with_classes(so_far, labels).learned(rows.data, machine.n_threads, None)
    return replace(
        so_far,
        trainer=trainer,
        labels=labels,
        decoder=machine.decoder,
        prune=clf.prune,
        n_jobs=clf.n_jobs,
    )


def _at_least_two(labels: NDArray[Any]) -> NDArray[Any]:
    """A code needs two classes, so a lone one is the second of two that have its label."""
    return labels.repeat(2) if len(labels) == 1 else labels


def _labelled_chunk(
    clf: Parameters,
    known: Fitted | PartlyFitted | None,
    X: Features,
    y: ArrayLike,
    classes: ArrayLike | None,
    sample_weight: ArrayLike | None,
) -> tuple[LabelledRows, NDArray[Any]]:
    """The rows, and the labels of all the classes so far."""
    names = list(getattr(clf, "feature_names_in_", ()))
    if known and known.table:
        source = TrainingTable.of(inputs_of(known.table, X), None, "error")
    else:
        source = TrainingTable.of(X, clf.categorical_features, clf.missing, names)
        if known and (source.categorical or source.imputes):
            raise ValueError(
                'the first rows had no categories, and missing was "error", so partial_fit can\'t '
                "begin to read categories or fill gaps now; call fit, or begin again with a clone"
            )
    y = checked_labels(y)
    listed = [known.labels] if known else []
    if classes is not None:
        listed.append(checked_labels(classes))
    present = np.unique(y)
    given: Any = clf.class_weight  # which may well name classes that this chunk lacks
    weight_of = {label: given.get(label, 1) for label in present.tolist()} if given else None
    labels = _united([*listed, present])
    rows = labelled_rows(source, y, sample_weight, weight_of, _at_least_two(labels))
    if rows.data.n_rows < len(y):  # a label that only rows of weight zero have is no class
        labels = _united([*listed, rows.labels[rows.data.classes]])
        rows = labelled_rows(source, y, sample_weight, weight_of, _at_least_two(labels))
    return rows, labels


def _united(groups: list[NDArray[Any]]) -> NDArray[Any]:
    groups = [group for group in groups if len(group)] or groups
    kinds = {group.dtype.kind in "OUST": group[:1].tolist() for group in groups}
    if len(kinds) > 1:
        raise ValueError(
            f"the labels must all be text or all be numbers, but there are {kinds[True][0]!r} "
            f"and {kinds[False][0]!r}"
        )
    first, united = np.unique(groups[0]), np.unique(np.concatenate(groups))
    return first if len(united) == len(first) else united


def _settings(clf: Parameters, machine: Machine) -> _core.OnlineSettings:
    learner = machine.learner
    return _core.OnlineSettings(
        learner._loss, float(clf.C), bool(clf.fit_intercept), machine._features, machine.seed
    )


def _fixed(clf: Parameters) -> dict[str, Any]:
    return {name: getattr(clf, name) for name in FIXED_PARAMETERS}


def _begun(
    clf: Parameters, machine: Machine, rows: LabelledRows, labels: NDArray[Any]
) -> PartlyFitted:
    machine = machine_for(clf, rows, rows.table, len(labels), machine.seed)
    encoder = machine.encoder
    if encoder is not None and encoder.name == "fixed" and len(labels) == 1:
        raise ValueError("the rows have one class; with a fixed code, list them all as classes=")
    if clf.kernel == "learned" and len(np.unique(rows.data.classes)) < 2:
        raise ValueError('kernel="learned" is fitted to the first chunk, which needs two classes')
    n_rows, kernel = rows.data.n_rows, machine.kernel
    if kernel and n_rows < min(kernel.n_landmarks or FEWEST_KERNEL_ROWS, FEWEST_KERNEL_ROWS):
        warn(
            f"the kernel is fitted for good to the first chunk, which has only {n_rows} "
            f"row{'s' * (n_rows > 1)}, so it may stay inaccurate; begin with more rows"
        )
    native = None if encoder is None else encoder._native()
    trainer = _core.OnlineTrainer.fresh(
        rows.data, _settings(clf, machine), native, machine.n_threads
    )
    encoder = encoder or create_encoder(trainer.encoder_name)
    return PartlyFitted(trainer, labels, machine.seed, rows.table, _fixed(clf), encoder)


def _resumed(clf: Any, machine: Machine, fitted: Fitted) -> PartlyFitted:
    model = fitted.model
    if fitted.moments is None:
        raise ValueError(
            "this classifier has no record of its classes' moments, without which new rows would "
            "overwrite what it knows. That is so if it came from an older release, had an "
            "estimator or is too large; fit it again, or call partial_fit on a clone"
        )
    trainer = _core.OnlineTrainer.resumed(
        model, fitted.moments, _settings(clf, machine), machine.n_threads
    )
    fixed = _fixed(clf)
    if model.kernel is None:
        fixed["standardize"] = model.scaling is not None
        fixed["kernel"] = "linear" if clf.kernel == "linear" else None
    else:
        fixed["kernel"] = "rbf" if model.projection is None else "learned"
    return PartlyFitted(trainer, fitted.labels, fitted.seed, fitted.table, fixed, clf.encoder_)


def _require_same_settings(clf: Parameters, machine: Machine, so_far: PartlyFitted) -> None:
    pairs = [(name, then, getattr(clf, name)) for name, then in so_far.fixed.items()]
    if machine.encoder is not None:
        pairs.append(("encoder", so_far.encoder.name, machine.encoder.name))
    for name, then, now in pairs:
        if then != now:
            raise ValueError(
                f"the classifier has learned with {name}={then!r}, so partial_fit can't go on "
                f"with {now!r}; set it back, call fit, or begin again with a clone"
            )


def _with_classes(so_far: PartlyFitted, labels: NDArray[Any]) -> _core.OnlineTrainer:
    if len(labels) == len(so_far.labels):
        return so_far.trainer
    sources = class_sources(_at_least_two(so_far.labels).tolist(), labels.tolist())
    has_learned = np.count_nonzero(so_far.trainer.moments.weights) > 1
    if has_learned and so_far.encoder.name not in GROWING_CODES:
        raise ValueError(
            f"{labels.tolist()[sources.index(-1)]!r} is a new class, and the code "
            f'{so_far.encoder.name!r} can\'t grow; use "ovo" or "ovr", or list every class as '
            "classes= in the first call of partial_fit"
        )
    return so_far.trainer.with_classes(sources, so_far.encoder._native())
