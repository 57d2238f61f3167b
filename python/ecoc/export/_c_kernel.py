"""What the floating and the integer kernel maps share in C."""

from __future__ import annotations

import numpy as np

from ecoc import _core
from ecoc.export._c_source import Source

GROUP = 32  # landmarks that are mapped together


def add_kernel_tables(source: Source, model: _core.Model) -> None:
    assert model.kernel is not None
    landmarks = model.kernel[2]
    source.blocks.append(
        source.rename(
            f"#define MODEL_N_DIMENSIONS {landmarks.shape[1]}\n#define MODEL_GROUP {GROUP}\n\n"
        )
    )
    if model.precision == "int8":
        landmarks = np.rint(landmarks / model.landmark_step).astype(np.int8)
    source.array("model_landmarks", landmarks)
    groups = np.split(model.coef, range(GROUP, len(landmarks), GROUP), axis=1)
    source.array("model_weights", np.concatenate([group.ravel() for group in groups]))


def add_kernel(source: Source, model: _core.Model, place: str, point: str) -> str:
    """`place` is C that fills the coordinates u, and `point` passes them on. Returns C that fills
    the array `outputs`.
    """
    n_left = model.coef.shape[1] % GROUP
    n_grouped = model.coef.shape[1] - n_left
    last = f"\n    model_add_landmarks({point}, {n_grouped}, {n_left}, outputs);" if n_left else ""
    source.add("common.landmarks", place=place, point=point, n_grouped=n_grouped, last_group=last)
    kind = source.defaults["output_type"]
    return f"\n    {kind} outputs[MODEL_N_OUTPUTS];\n    model_kernel(x, outputs);"
