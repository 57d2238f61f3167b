"""The kernel's landmarks: k-means centres."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from ecoc import _core
from ecoc._runtime.rows import from_core

N_ROUNDS = 10


def _groups(sample: _core.TrainingSet, n_landmarks: int) -> NDArray[Any]:
    """Centres that mix no classes separate them better, if there are enough to go round."""
    return sample.classes if n_landmarks >= 2 * sample.n_classes else np.zeros_like(sample.classes)


def _shares(sizes: NDArray[Any], n_landmarks: int) -> NDArray[Any]:
    """In proportion to the groups' sizes, but far from every landmark a class can't be learnt."""
    shares: NDArray[Any] = np.diff(np.cumsum(sizes) * n_landmarks // sizes.sum(), prepend=0)
    for group in np.flatnonzero((shares == 0) & (sizes > 0)):
        shares[np.argmax(shares)] -= 1
        shares[group] = 1
    return shares


def cluster_centres(sample: _core.TrainingSet, n_landmarks: int, seed: int) -> NDArray[Any]:
    features = from_core(sample.copy_features()).astype(np.float32)
    weights = np.ones(sample.n_rows) if sample.weights is None else sample.weights
    groups = _groups(sample, n_landmarks)
    shares = _shares(np.bincount(groups), n_landmarks)

    centres = []
    # On several threads the order of k-means' sums varies, and with it the model's bits.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # equal centres do no harm
        for group in np.flatnonzero(shares):
            rows = np.flatnonzero(groups == group)
            k_means = KMeans(shares[group], n_init=1, max_iter=N_ROUNDS, random_state=seed)
            centres.append(
                k_means.fit(features[rows], sample_weight=weights[rows]).cluster_centers_
            )
    return np.concatenate(centres)
