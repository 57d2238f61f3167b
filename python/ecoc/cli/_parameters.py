"""Turns the options of a command that trains into the estimator's parameters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecoc.cli._files import Schema
from ecoc.cli._files.types import listed
from ecoc.cli._labels import NUMBER
from ecoc.cli._training_data import TrainingData


def parameters_for(data: TrainingData, options: dict[str, Any]) -> dict[str, Any]:
    """ECOCClassifier's parameters, from the learner options that were given."""
    given = {name: value for name, value in options.items() if value is not None}
    kernel = given.get("kernel", "linear")
    if kernel == "linear" and given.keys() & {"gamma", "n_components"}:
        raise ValueError("--gamma and --n-components need --kernel rbf or learned")
    if kernel != "learned" and "n_projections" in given:
        raise ValueError("--n-projections needs --kernel learned")
    given["class_weight"] = _class_weight(data.schema, options["class_weight"])
    if data.schema.texts:
        if kernel != "linear" or "max_bytes" in given:
            raise ValueError("--kernel and --max-bytes don't apply to text; see --prune")
        return given | {"standardize": False}  # the text stage scales the numbers alone
    if data.categories:
        given["categorical_features"] = list(data.categories)
    if data.schema.takes_missing:
        given["missing"] = "impute"
    return given


def cost_matrix(schema: Schema, costs: Sequence[tuple[str, str, float]]) -> NDArray[np.float64]:
    matrix = 1 - np.eye(len(schema.classes))
    for true, predicted, cost in costs:
        row, column = (_class_named(schema, label, "--cost") for label in (true, predicted))
        matrix[row, column] = cost
    return matrix


def _class_weight(schema: Schema, settings: Sequence[str]) -> dict[int, float] | str | None:
    if list(settings) == ["balanced"]:
        return "balanced"
    weights = {}
    for setting in settings:
        label, _, weight = setting.rpartition("=")
        if not label or not NUMBER.fullmatch(weight) or float(weight) <= 0:
            raise ValueError(
                f"--class-weight takes 'balanced' alone, or LABEL=WEIGHT with a positive "
                f"weight, not {setting!r}"
            )
        weights[_class_named(schema, label, "--class-weight")] = float(weight)
    return weights or None


def _class_named(schema: Schema, label: str, option: str) -> int:
    if (k := schema.class_of(label)) < 0:
        raise ValueError(f"{option} names {label!r}, not one of {listed(schema.classes)}")
    return k
