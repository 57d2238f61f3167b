"""Flash and RAM that exported models take on a Cortex-M and an Arduino Uno.

The processors are emulated. Only the Uno's simulator counts cycles, so only it gives a time.
"""

from __future__ import annotations

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import ecoc
from harness import Figure

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import avr
import cortex_m

KERNEL = {"kernel": "learned", "standardize": True}
MODELS = [
    ("optdigits", {}, ("float32", "int8")),
    ("optdigits", {"encoder": "ovr"}, ("float32", "int8")),
    ("letter", {**KERNEL, "max_bytes": 4096}, ("int8",)),
    ("letter", {**KERNEL, "max_bytes": 16384}, ("int8",)),
]
FUNCTIONS = {"float32": "model_predict", "int8": "model_predict_int"}


def measure(folder, cpu, predictor, X, y):
    note, function = "", FUNCTIONS[predictor.dtype]
    if cpu == "Uno":
        firmware = avr.Uno(folder, function)
        flash = firmware.flash_bytes(X)
        classes, stack_bytes, cycles = firmware.run(X)
        note = f"; {cycles / 16e3:.2g} ms a row at 16 MHz"
    else:
        firmware = cortex_m.Firmware(folder, cpu, function).build()
        flash, (classes, stack_bytes) = firmware.flash_bytes(), firmware.run(X)
    detail = f"accuracy {np.mean(predictor.classes_[classes] == y):.2%}; {flash:,} B of flash; "
    detail += f"{stack_bytes} B of RAM; {len(firmware.floating_point_symbols())} float routines"
    return 100 * np.mean(classes == predictor.predict_indices(X)), detail + note


def run(data):
    if missing := [tool for tool in cortex_m.TOOLS + avr.TOOLS if not shutil.which(tool)]:
        raise SystemExit(f"this benchmark needs {', '.join(missing)}; .ci/setup installs them")
    with tempfile.TemporaryDirectory() as folder:
        for name, settings, dtypes in MODELS:
            X, y, X_test, y_test = getattr(data, name)
            classifier = ecoc.ECOCClassifier(**settings, random_state=0).fit(X, y)
            for dtype in dtypes:
                predictor = classifier.to_predictor(dtype)
                ecoc.export.to_c(predictor, Path(folder, "model.h"))
                for cpu in [*cortex_m.BOARDS, *["Uno"] * (dtype == "int8")]:
                    same, detail = measure(Path(folder), cpu, predictor, X_test, y_test)
                    title = f"{name}, {settings or 'default'}, {dtype}, {cpu}: labels as in Python"
                    yield Figure(title, same, "%", at_least=99.9, detail=detail)
