"""A file of labelled rows, made ready for the estimator."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ecoc._runtime.file_words import WORDS_FROM_FILE
from ecoc._runtime.rows import Features, is_sparse
from ecoc._runtime.tables import CodedTable
from ecoc.cli._files import Block, Schema, display_name
from ecoc.cli._files.cache import Cache
from ecoc.cli._files.columns import Columns
from ecoc.cli._files.missing import MOST_TYPICAL_VALUES, TYPICAL_VALUES, typical_values
from ecoc.cli._files.types import values_of
from ecoc.cli._gathering import gathered
from ecoc.cli._options import ReadOptions
from ecoc.cli._output import counted
from ecoc.cli._suspect_columns import warn_of_identifiers, warn_of_words

if TYPE_CHECKING:
    import ecoc
    from ecoc.cli._stored_rows import StoredRows
    from ecoc.cli._text_stage import TextStage

_MOST_NAMES = 40


@dataclass(frozen=True)
class TrainingData:
    X: Features  # every row or, if they are `stored`, a sample
    y: NDArray[np.intp]  # indices into schema.classes
    schema: Schema
    label_source: str
    categories: Sequence[int] = ()  # the features that hold them
    category_names: Sequence[str] = ()  # for people
    n_missing: int = 0  # cells
    text_names: Sequence[str] = ()  # for people
    stored: StoredRows | None = None  # only if `read` is given a cache

    @staticmethod
    def read(path: str, reading: ReadOptions, cache: Cache | None = None) -> TrainingData:
        rows, y, classes, stored = gathered(path, reading, cache or Cache())
        X, n_rows = rows.X, stored.n_rows if stored else len(y)
        schema = Schema(X.shape[1], rows.feature_names, classes, rows.notes, texts=rows.texts)
        if is_sparse(X):
            if reading.categorical_features:
                raise ValueError("--categorical-features doesn't apply to sparse data")
            imputed = range(X.shape[1] if reading.missing == "impute" else 0)
            schema = replace(schema, takes_missing=imputed)
            return TrainingData(X, y, schema, rows.label_source, stored=stored)

        if not rows.feature_columns:
            chosen = Columns.categories_among(X.shape[1], reading.categorical_features)
            rows = replace(rows, categories=sorted(set(chosen)))
        values, words = values_of(X), X.words if isinstance(X, CodedTable) else {}
        for feature in rows.texts:
            if not any(words[feature]):
                raise ValueError(f"{display_name(path)}: {rows.describe(feature)} has no text")
        words = {feature: known for feature, known in words.items() if feature not in rows.texts}
        warn_of_identifiers(rows, values, y, n_rows)
        warn_of_words(rows, words)
        notes = dict([*rows.notes.items(), WORDS_FROM_FILE]) if words else rows.notes
        schema = replace(schema, words=words, notes=notes)
        gaps = stored.gaps if stored else np.count_nonzero(np.isnan(values), axis=0)
        for feature in np.flatnonzero(gaps == n_rows)[:1].tolist():
            warnings.warn(
                f"{rows.describe(feature)} has no values, so the model learns nothing from it",
                stacklevel=1,
            )
        n_missing = int(gaps.sum())
        if n_missing or reading.missing == "impute":
            schema = replace(schema, takes_missing=range(X.shape[1]))
        elif len(rows.texts) < X.shape[1] <= MOST_TYPICAL_VALUES and reading.missing is None:
            typical = typical_values(rows, values, words)
            schema = replace(schema, notes={**notes, TYPICAL_VALUES: typical})
        names = [_name_of(feature, rows) for feature in rows.categories]
        texts = [_name_of(feature, rows) for feature in rows.texts]
        source = rows.label_source
        return TrainingData(X, y, schema, source, rows.categories, names, n_missing, texts, stored)

    @property
    def n_rows(self) -> int:
        return self.stored.n_rows if self.stored else len(self.y)

    def fit(self, classifier: ecoc.ECOCClassifier) -> None:
        """Trains a classifier that has the `parameters_for` these rows."""
        if not self.stored:
            classifier._fit(self.features, self.y, names=self.feature_names)
            return
        from ecoc.cli._stored_chunks import StoredChunks, learned_table

        imputes = bool(self.schema.takes_missing)
        table = learned_table(self.stored, self.X, self.categories, imputes, self.feature_names)
        labels = np.arange(len(self.schema.classes))
        classifier._fit_chunks(StoredChunks(self.stored, table), labels, table, self.feature_names)

    def accuracy_of(self, predictor: ecoc.Predictor) -> float:
        parts = self.stored.parts("Scoring") if self.stored else [(self.X, self.y)]
        return sum(int(np.sum(predictor.predict_indices(X) == y)) for X, y in parts) / self.n_rows

    @cached_property
    def text_stage(self) -> TextStage | None:
        if not (texts := self.schema.texts):
            return None
        from ecoc.cli._text_stage import TextStage

        return TextStage.fitted(self.X, texts, self.categories, bool(self.schema.takes_missing))

    @property
    def features(self) -> Features:
        """What the estimator gets."""
        return self.text_stage.features if self.text_stage else self.X

    @property
    def feature_names(self) -> Sequence[str]:
        """Those of `features`, if they have any."""
        return () if self.schema.texts else self.schema.feature_names

    def remarks(self) -> list[str]:
        """Lines that say what was made of words and gaps."""
        lines = [f"Took as text: {', '.join(self.text_names)}"] if self.text_names else []
        if self.categories:
            which = ", ".join(self.category_names[:_MOST_NAMES])
            if (n_more := len(self.categories) - _MOST_NAMES) > 0:
                which += f" and {n_more:,} more"
            lines.append(f"Took as categories: {which}")
        if self.n_missing:
            lines.append(f"Imputed {counted(self.n_missing, 'missing cell')}")
        if self.stored:
            lines.append(f"Streamed the rows from a cache of {self.stored.describe()}")
        return lines


def _name_of(feature: int, rows: Block) -> str:
    return rows.feature_names[feature] if rows.feature_names else rows.describe(feature)
