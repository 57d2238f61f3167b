"""Shogun's heuristics, which turn the margins of one-vs-rest or one-vs-one into probabilities."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ecoc._codes.codebook import Codebook
from ecoc._codes.decoders import create_decoder

Reals: TypeAlias = NDArray[np.float64]

PROB_HEURIS_NONE, OVA_NORM, OVA_SOFTMAX, OVO_PRICE, OVO_HASTIE, OVO_HAMAMURA = range(6)
NO_HEURISTIC = {"PROB_HEURIS_NONE": PROB_HEURIS_NONE}
OVA_HEURISTICS = {"OVA_NORM": OVA_NORM, "OVA_SOFTMAX": OVA_SOFTMAX}
OVO_HEURISTICS = {"OVO_PRICE": OVO_PRICE, "OVO_HASTIE": OVO_HASTIE, "OVO_HAMAMURA": OVO_HAMAMURA}

# Keeps a duel's chance above 1e-12, so that nothing divides by zero.
_LARGEST_LOG_ODDS = 27.0
_COUPLED_STEP = 1e-6
_MOST_COUPLING_STEPS = 10_000


@dataclass(frozen=True)
class Sigmoids:
    """Platt's sigmoid for each column, turned so that its positive side is its first class."""

    slopes: Reals
    offsets: Reals
    class_sizes: NDArray[Any]

    @classmethod
    def fitted(cls, code: Codebook, margins: Reals, classes: NDArray[Any]) -> Sigmoids:
        # The second term is softplus(log odds), charged to the classes on the negative side.
        term = create_decoder("probabilistic").plan(code, margins, classes).terms[1]
        turn = code.matrix[0, 0] if code.n_classes == 2 else 1
        return cls(turn * term.scale, turn * term.shift, np.bincount(classes))

    def probabilities(self, heuristic: str, margins: Reals) -> Reals:
        """Samples x classes."""
        from scipy.special import expit, log_expit, softmax

        log_odds = margins * self.slopes + self.offsets
        if len(self.class_sizes) == 2:  # the classes share one column
            log_odds = np.c_[log_odds, -log_odds]
            return np.asarray(
                softmax(log_odds, 1) if heuristic == "OVA_SOFTMAX" else expit(log_odds)
            )
        if heuristic in OVA_HEURISTICS:
            scores = log_odds if heuristic == "OVA_SOFTMAX" else log_expit(log_odds)
            return np.asarray(softmax(scores, axis=1))
        duels = _Duels(len(self.class_sizes))
        if heuristic == "OVO_HAMAMURA":
            return np.asarray(softmax(duels.sums(log_expit(log_odds), log_expit(-log_odds)), 1))
        log_odds = log_odds.clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS)
        if heuristic == "OVO_PRICE":  # 1 / r - 1 is the odds against
            return _normalised(1 / (1 + duels.sums(np.exp(-log_odds), np.exp(log_odds))))
        return _coupled(duels, expit(log_odds), self.class_sizes)


class _Duels:
    """The columns of one-vs-one."""

    def __init__(self, n_classes: int) -> None:
        from scipy.sparse import identity

        self.first, self.second = np.triu_indices(n_classes, 1)
        unit = identity(n_classes, format="csc")
        self._of_first, self._of_second = unit[:, self.first], unit[:, self.second]

    def sums(self, for_first: Reals, for_second: Reals) -> Reals:
        """Each class's sum over its duels, from two arrays of samples x duels."""
        return np.ascontiguousarray(
            (self._of_first @ for_first.T + self._of_second @ for_second.T).T
        )


def _normalised(rows: Reals) -> Reals:
    return np.asarray(rows / rows.sum(axis=1, keepdims=True))


def _coupled(duels: _Duels, chances: Reals, class_sizes: NDArray[Any]) -> Reals:
    """Hastie and Tibshirani's iteration. Each sample stops by itself, so its batch can't matter."""
    sizes = class_sizes[duels.first] + class_sizes[duels.second]
    wins = duels.sums(sizes * chances, sizes * (1 - chances))
    result, moving = _normalised(wins), np.arange(len(wins))
    for _ in range(_MOST_COUPLING_STEPS):
        before = result[moving]
        shares = sizes / (before[:, duels.first] + before[:, duels.second])
        result[moving] = after = _normalised(wins[moving] / duels.sums(shares, shares))
        moving = moving[np.linalg.norm(after - before, axis=1) > _COUPLED_STEP]
        if not moving.size:
            break
    return result
