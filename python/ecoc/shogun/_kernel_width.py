"""The width that Shogun's factory gives a Gaussian kernel that was given none."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecoc._runtime.rows import Features, is_sparse

# Their two million pairs give the median to about a percent.
MOST_ROWS = 2000


def _squared_distances(rows: Features) -> NDArray[Any]:
    """One for each pair of rows; exactly 0 for equal rows."""
    from scipy.spatial.distance import pdist

    if not is_sparse(rows):
        return np.asarray(pdist(rows, "sqeuclidean"))
    # Without the unused features, whose number a sparse product would pay for.
    used, indices = np.unique(rows.indices, return_inverse=True)
    rows = type(rows)((rows.data, indices, rows.indptr), shape=(rows.shape[0], len(used) + 1))
    products = (rows @ rows.T).toarray()
    first, second = np.triu_indices(len(products), 1)
    squares = products.diagonal()
    return np.asarray(squares[first] + squares[second] - 2 * products[first, second])


def median_width(rows: Features) -> float:
    """Twice the median squared distance; if that is 0, of the rows that differ; else 1."""
    if rows.shape[0] > MOST_ROWS:
        rows = rows[np.random.default_rng(0).choice(rows.shape[0], MOST_ROWS, replace=False)]
    distances = _squared_distances(rows)
    apart = distances[distances > 0]
    if not apart.size:
        return 1.0
    return 2 * float(np.median(distances if 2 * apart.size > distances.size else apart))
