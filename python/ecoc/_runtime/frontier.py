from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray


def unbeaten(accuracy: ArrayLike, cost: ArrayLike) -> NDArray[np.bool_]:
    """Which models have none that is as good on both counts and better on one. NaN is beaten."""
    right, paid = np.asarray(accuracy, np.float64), np.asarray(cost, np.float64)
    as_good = (right[:, None] >= right) & (paid[:, None] <= paid)
    is_unbeaten: NDArray[np.bool_] = as_good.diagonal() & ~(as_good & ~as_good.T).any(axis=0)
    return is_unbeaten
