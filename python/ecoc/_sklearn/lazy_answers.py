"""Lets an estimator answer for Dask's rows block by block, where they lie."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from ecoc._runtime.rows import Features, is_dask, is_frame

Method = TypeVar("Method", bound=Callable[[Any, Any], Any])


def fetched(*values: Any) -> tuple[Any, ...]:
    """With Dask's collections brought into this process."""
    return tuple(value.compute() if is_dask(value) else value for value in values)


def outline_of(X: Features) -> Features:
    """A Dask frame as one without rows, whose names scikit-learn can read. Others as they are."""
    return X._meta if is_dask(X) and is_frame(X) else X


def with_whole_rows(X: Any) -> Any:
    """A Dask array or frame, with each row in one block."""
    if X.ndim != 2:
        raise ValueError(f"expected a 2D array of rows x features, got shape {X.shape}")
    return X if is_frame(X) or X.numblocks[1] == 1 else X.rechunk({1: -1})


def row_blocks_of(collection: Any) -> list[Any]:
    blocks = collection.to_delayed()
    return blocks if isinstance(blocks, list) else list(blocks.ravel())


def _answer(estimator: Any, method: str, block: Features) -> Any:
    return getattr(estimator, method)(block)


def lazy_on_dask(method: Method) -> Method:
    """Given a Dask array or frame, the method returns a Dask array."""

    @functools.wraps(method)
    def answer(estimator: Any, X: Features) -> Any:
        if not is_dask(X):
            return method(estimator, X)
        X = with_whole_rows(X)
        # No rows show the answer's type and width, and whether the features are the right ones.
        empty = method(estimator, outline_of(X) if is_frame(X) else np.empty((0, X.shape[1])))
        delayed, arrays = sys.modules["dask"].delayed, importlib.import_module("dask.array")
        # A copy, so that a later fit changes no answer. It is sent once, not with every block.
        shared = delayed(estimator._sharing_copy(), traverse=False)
        lengths = [np.nan] * X.npartitions if is_frame(X) else X.chunks[0]
        parts = [
            arrays.from_delayed(
                delayed(_answer)(shared, method.__name__, block), (n, *empty.shape[1:]), meta=empty
            )
            for block, n in zip(row_blocks_of(X), lengths, strict=True)
        ]
        return arrays.concatenate(parts, allow_unknown_chunksizes=True)

    return cast("Method", answer)
