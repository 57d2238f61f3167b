from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecoc._codes.codebook import code_word
from ecoc._runtime.rows import Features
from ecoc._sklearn.feature_effects import feature_effects
from ecoc._sklearn.fitted import Fitted

MOST_FEATURES_SHOWN = 5
MOST_LEARNERS_SHOWN = 20
MOST_LABELS_SHOWN = 4


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why a row got its label. `ECOCClassifier.explain` returns one.

    Attributes
    ----------
    label, runner_up : label
        The best class and the second best.
    margin : float
        The score of `label` less that of `runner_up`.
    dissenters : list of int
        The columns whose learner put the row on the side opposite to `label`.
    n_voters : int
        How many columns have `label` on either side.
    outputs : array of shape (n_columns,)
        Every learner's margin.
    features : sequence of (name or position, effect)
        The features that matter, with the strongest first. A feature's effect is how much of
        `margin` is lost if that feature alone is given an ordinary value. That value is its
        training mean, or no category at all, or 0 in a sparse row. A negative effect favours
        `runner_up`.
    """

    label: Any
    runner_up: Any
    margin: float
    dissenters: list[int]
    n_voters: int
    outputs: NDArray[np.float64]
    _favoured: list[list[Any]]  # by each dissenter
    features: Sequence[tuple[str | int, float]] = ()

    @property
    def n_corrected(self) -> int:
        """How many learners' errors the code corrected, if `label` is right."""
        return len(self.dissenters)

    def __repr__(self) -> str:
        lines = [
            f"{self.label!r} leads {self.runner_up!r} by {self.margin:.4g}; "
            f"{self.n_corrected} of its {self.n_voters} learners voted against it"
        ]
        for column, favoured in zip(self.dissenters, self._favoured, strict=True):
            names = ", ".join(map(repr, favoured[:MOST_LABELS_SHOWN]))
            if len(favoured) > MOST_LABELS_SHOWN:
                names += f" and {len(favoured) - MOST_LABELS_SHOWN} more"
            lines.append(f"  column {column}: margin {self.outputs[column]:+.4g}, for {names}")
        if self.n_corrected > MOST_LEARNERS_SHOWN:
            lines[1 + MOST_LEARNERS_SHOWN :] = ["  ..."]
        if self.features:
            effects = (
                f"{name if isinstance(name, str) else f'feature {name}'} {effect:+.3g}"
                for name, effect in self.features[:MOST_FEATURES_SHOWN]
            )
            lines.append(f"  decided by: {', '.join(effects)}")
        return "\n".join(lines)


Explanation.__module__ = "ecoc._explanation"  # as in stored pickles


def explain(fitted: Fitted, row: Features, names: Sequence[str]) -> Explanation:
    labels, code = fitted.labels, fitted.codebook._native.code
    (scores,) = fitted.predictor(1).decision_function(fitted.inputs(row))
    (outputs,) = fitted.margins(row, 1)
    best, second = np.argsort(-scores, kind="stable")[:2]
    effects = feature_effects(fitted, row, best, second)
    votes = np.where(outputs >= 0, 1, -1)
    word = code_word(code, best)
    dissenters = np.flatnonzero(word == -votes).tolist()
    favoured = [labels[code.select_columns([j]).to_array()[:, 0] == votes[j]] for j in dissenters]
    label, runner_up = labels[[best, second]].tolist()
    return Explanation(
        label,
        runner_up,
        float(scores[best] - scores[second]),
        dissenters,
        int(np.count_nonzero(word)),
        outputs,
        [classes.tolist() for classes in favoured],
        [(names[feature] if names else feature, effect) for feature, effect in effects],
    )
