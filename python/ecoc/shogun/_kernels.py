"""Kernels. Machines train on a kernel's `lhs`, and `apply()` predicts its `rhs`."""

from __future__ import annotations

import math
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ecoc._runtime.rows import as_dense, is_sparse
from ecoc.shogun._features import FEATURES, Features
from ecoc.shogun._kernel_width import median_width
from ecoc.shogun._object import Parameter, ShogunObject, instance_of, positive, real, whole_number

_LARGEST_LOG_WIDTH = 300


class Kernel(ShogunObject):
    _parameters: ClassVar = {"lhs": FEATURES, "rhs": FEATURES}

    def init(self, lhs: Features, rhs: Features) -> bool:
        self._put_together(lhs=lhs, rhs=rhs)
        return True


KERNEL = Parameter(None, instance_of(Kernel, "a GaussianKernel, LinearKernel or PolyKernel"))


class GaussianKernel(Kernel):
    """`exp(-distance^2 / width)`."""

    _parameters: ClassVar = {**Kernel._parameters, "width": Parameter(1.0, positive)}

    def __init__(
        self,
        lhs: Features | float | None = None,
        rhs: Features | float | None = None,
        width: float = 1.0,
        cache_size: int = 10,
    ) -> None:
        """Also takes Shogun's `(width)` and `(cache_size, width)`. The cache size is ignored."""
        if isinstance(lhs, Real):
            super().__init__(width=lhs if rhs is None else rhs)
        else:
            super().__init__(lhs=lhs, rhs=rhs, width=width)

    def _leave_width_to_data(self) -> None:
        self._values["width"] = None

    def _width_for(self, features: Features | None) -> float:
        width: float | None = self._values["width"]
        return width or (1.0 if features is None else median_width(features._rows))

    # Shogun 6 keeps log_width, where width = 2 exp(2 log_width).
    def has(self, name: str) -> bool:
        return name == "log_width" or super().has(name)

    def get(self, name: str) -> Any:
        if name == "width":
            return self._width_for(self.get("lhs"))
        return math.log(self.get_width() / 2) / 2 if name == "log_width" else super().get(name)

    def put(self, name: str, value: Any) -> None:
        if name == "log_width":
            if not abs(real(name, value)) <= _LARGEST_LOG_WIDTH:
                raise ValueError(f"log_width must be within {_LARGEST_LOG_WIDTH} of 0, not {value}")
            name, value = "width", 2 * math.exp(2 * value)
        super().put(name, value)

    def set_width(self, width: float) -> None:
        self.put("width", width)

    def get_width(self) -> float:
        return float(self.get("width"))


class LinearKernel(Kernel):
    """`x . y`."""

    def __init__(self, lhs: Features | None = None, rhs: Features | None = None) -> None:
        super().__init__(lhs=lhs, rhs=rhs)


def largest_magnitudes(rows: Any) -> NDArray[np.float64]:
    largest = abs(rows).max(axis=1)
    return np.ravel(as_dense(largest))


def _constant(name: str, value: Any) -> float:
    constant = float(value) if isinstance(value, np.bool_) else real(name, value)
    if not 0 <= constant < math.inf:
        raise ValueError(f"{name} must be True, False or a number from 0 up, not {value}")
    return constant


class PolyKernel(Kernel):
    """`(x . y + c)^degree`, normalised to a diagonal of 1. `inhomogeneous` makes c 1, or else 0."""

    _parameters: ClassVar = {
        **Kernel._parameters,
        "degree": Parameter(None, whole_number(1)),
        "c": Parameter(0.0, _constant),
    }

    def __init__(
        self,
        lhs: Features | int | None = None,
        rhs: Features | int | None = None,
        degree: int | None = None,
        inhomogeneous: float | None = None,
        cache_size: int = 10,
    ) -> None:
        """Also takes Shogun's `(cache_size, degree, inhomogeneous=True)`."""
        if isinstance(lhs, Real):
            super().__init__(degree=rhs, c=True if degree is None else degree)
        else:
            super().__init__(lhs=lhs, rhs=rhs, degree=degree, c=inhomogeneous)

    def _directions(self, rows: Any) -> Any:
        """Unit vectors whose products, raised to the degree, are the kernel."""
        from scipy import sparse
        from sklearn.preprocessing import normalize

        constant = np.full((rows.shape[0], 1), math.sqrt(self.get("c")))
        rows = sparse.hstack([rows, constant], "csr") if is_sparse(rows) else np.c_[rows, constant]
        # Dividing by the largest value first keeps the squares in range.
        largest = largest_magnitudes(rows).clip(np.finfo(np.float64).tiny)
        return normalize(sparse.diags(1 / largest, format="csr") @ rows, copy=False)
