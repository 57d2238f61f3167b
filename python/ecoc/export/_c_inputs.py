"""A model's input stage, as C expressions of the row `x` and the input `i`."""

from __future__ import annotations

from ecoc import _core
from ecoc.export._c_source import Source
from ecoc.export._parts import offset_parts


def feature_expression(source: Source, model: _core.Model) -> str:
    if not model.kept_features.size:
        return "x[i]"
    return f"x[{source.element('model_features', model.kept_features, 'i')}]"


def input_expression(source: Source, model: _core.Model, feature: str) -> str:
    for part, offsets in enumerate(offset_parts(model, source.real)):
        feature = f"({feature} - {source.element(f'model_feature_offset{part}', offsets, 'i')})"
    return feature
