"""Builds an exported header into bare-metal firmware, and runs it on an emulated Cortex-M."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

TOOLS = ("arm-none-eabi-gcc", "qemu-system-arm")
BOARDS = {"cortex-m0": "microbit", "cortex-m3": "lm3s6965evb", "cortex-m4": "mps2-an386"}
INPUT_TYPES = {
    "model_predict": ("float", "<f4"),
    "model_predict_int": ("int32_t", "<i4"),
    "model_predict_quantized": ("int16_t", "<i2"),
}
HERE = Path(__file__).parent


def run_tool(*command, cwd):
    done = subprocess.run(
        command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120
    )
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {done.stderr}")
    return done.stdout


@dataclass(frozen=True)
class Firmware:
    """Calls `function` of the model.h in `folder`."""

    folder: Path
    cpu: str
    function: str

    def _build(self, image, *options):
        run_tool(
            *("arm-none-eabi-gcc", f"-mcpu={self.cpu}", "-mthumb", "-Os", "-std=c99", "-pedantic"),
            *("-Wall", "-Wextra", "-Werror", "-ffreestanding", "-nostdlib", "-Wl,--gc-sections"),
            *(f"-DINPUT={INPUT_TYPES[self.function][0]}", *options, "-I."),
            *("-T", HERE / "firmware.ld", HERE / "firmware.c", "-lgcc", "-o", image),
            cwd=self.folder,
        )
        return self

    def build(self):
        return self._build("firmware", f"-DPREDICT={self.function}")

    def floating_point_symbols(self):
        """These processors have no floating point, so any use of it links one of GCC's routines."""
        symbols = run_tool("arm-none-eabi-nm", "firmware", cwd=self.folder)
        return re.findall(r"__aeabi_(?:c?[fd]|u?[il]2[fd])\w*|__\w+[sd]f\w*", symbols)

    def flash_bytes(self):
        """What the model adds: its tables, its code and the compiler's routines that it calls."""
        self._build("empty")
        sizes = run_tool("arm-none-eabi-size", "firmware", "empty", cwd=self.folder)
        with_model, without = (int(line.split()[0]) for line in sizes.splitlines()[1:])
        return with_model - without

    def run(self, X):
        """Each row's class, and the most bytes of stack that predicting took."""
        np.asarray(X, INPUT_TYPES[self.function][1]).tofile(self.folder / "rows")
        run_tool(
            *("qemu-system-arm", "-machine", BOARDS[self.cpu], "-kernel", "firmware"),
            *("-display", "none", "-monitor", "none", "-serial", "none", "-nic", "none"),
            *("-semihosting-config", "enable=on,target=native"),
            cwd=self.folder,
        )
        results = np.fromfile(self.folder / "results", "<i4")
        return results[:-1], int(results[-1])
