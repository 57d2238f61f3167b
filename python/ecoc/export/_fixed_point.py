"""Chooses the fixed-point formats of an int8 model's plan.

A real number r with b fraction bits is the integer r * 2^b. Each format is chosen from the largest
value that any int16 input can produce, so nothing overflows, and only the exp map saturates.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecoc import _core
from ecoc.export._parts import Integers, Reals, Term

NARROW_WIDTH = 30  # magnitude bits of an int32, with room for rounding
WIDE_WIDTH = 60  # and of an int64, with room for a difference too

# The formats of templates/integer.h.in.
ARGUMENT_BITS = 24  # of what model_exp and model_softplus_rest take
UNIT_BITS = 30  # of numbers near [0, 1]
EXP_LIMIT = 24
EXP_BITS = 25  # exp(EXP_LIMIT) < 2^(WIDE_WIDTH - EXP_BITS)
EXP_FLOOR = 32  # exp(-EXP_FLOOR) is 0 in every format


def fraction_bits(values: ArrayLike, width: int) -> int:
    """The most that keep all `values` below 2^width."""
    largest = float(np.max(np.abs(values)))
    if not math.isfinite(largest):
        raise ValueError("the model's scores are too large for integer code; export it in float32")
    return width - math.frexp(largest)[1]


def to_fixed(values: ArrayLike, bits: int) -> Integers:
    return np.rint(np.ldexp(np.asarray(values, np.float64), bits)).astype(np.int64)


def largest_dots(weights: NDArray[Any]) -> Reals:
    """For each output, a bound on every partial sum of weights times int16 inputs."""
    sums: Reals = np.abs(weights.astype(np.int16)).sum(axis=1, dtype=np.float64)
    return sums * 2**15


@dataclass(frozen=True)
class FixedTerm:
    """z = multiplier[j] * dot + offset[j], where dot is the integer product for column j."""

    term: Term  # with integer coefficients
    multiplier: Integers
    offset: Integers
    z_bits: int
    z_width: int  # |z| < 2^z_width
    value_bits: int  # of the map's result
    coefficient_bits: int
    coefficient_width: int
    reach: float  # bounds what the term adds to any score, and its intermediate results

    @property
    def square_shift(self) -> int:
        """z^2 is computed without its last 2 * square_shift bits."""
        return _square_shift(self.z_width)


def _square_shift(z_width: int) -> int:
    return max(z_width - NARROW_WIDTH, 0)


def _threshold_form(slope: Reals, intercept: Reals, dots: Reals) -> tuple[Integers, Integers]:
    """Integers that give z the exact sign of slope * dot + intercept."""
    with np.errstate(over="ignore"):
        steps = np.floor(intercept / np.where(slope == 0, 1, np.abs(slope)))
    return np.sign(slope).astype(np.int64), np.clip(steps, -dots - 1, dots).astype(np.int64)


def _z_bits(map_name: str, slope: Reals, largest_z: Reals) -> int:
    bits = min(fraction_bits(slope, NARROW_WIDTH), fraction_bits(largest_z, WIDE_WIDTH))
    if map_name not in ("clip", "exp", "softplus"):
        return bits
    # These maps compare z with constants, which must be whole and fit too.
    if bits < 0:
        raise ValueError("the model's margins are too large for integer code; export it in float32")
    return min(bits, fraction_bits(EXP_FLOOR, WIDE_WIDTH))


def _fixed_coefficients(term: Term) -> tuple[Term, int, int]:
    """The term in the smallest integers that hold it, their fraction bits and their width."""
    reals = np.concatenate([term.shared, term.coefficients])
    bits = fraction_bits(reals, NARROW_WIDTH)
    whole = to_fixed(reals, bits)
    used = int(np.bitwise_or.reduce(np.abs(whole))) or 1
    spare = (used & -used).bit_length() - 1
    shared, coefficients = np.split(whole >> spare, [len(term.shared)])
    fixed = replace(term, shared=shared, coefficients=coefficients)
    return fixed, bits - spare, used.bit_length() - spare


def fixed_term(model: _core.Model, term: Term, dots: Reals) -> FixedTerm:
    slope = np.where(dots > 0, term.scale * model.output_scale, 0)
    intercept = term.scale * model.bias + term.shift
    if term.map == "sign":
        z_bits = 0
        multiplier, offset = _threshold_form(slope, intercept, dots)
    else:
        z_bits = _z_bits(term.map, slope, np.abs(slope) * dots + np.abs(intercept))
        multiplier, offset = to_fixed(slope, z_bits), to_fixed(intercept, z_bits)
    largest_fixed_z = np.abs(multiplier) * dots + np.abs(offset) + 1
    z_width = math.frexp(largest_fixed_z.max())[1]
    largest_z = np.ldexp(largest_fixed_z, -z_bits)

    with np.errstate(over="ignore"):
        square = (2 * (z_bits - _square_shift(z_width)), largest_z**2)
    value_bits, largest_value = {
        "identity": (z_bits, largest_z),
        "sign": (0, np.ones_like(largest_z)),
        "square": square,
        "relu": (z_bits, largest_z),
        "squared_relu": square,
        "exp": (EXP_BITS, np.exp(np.minimum(largest_z, EXP_LIMIT))),
        "softplus": (z_bits, largest_z + 1),
        "clip": (z_bits, np.minimum(largest_z, 1)),
    }[term.map]

    fixed, bits, width = _fixed_coefficients(term)
    entries = np.abs(term.coefficients) * largest_value[term.columns]
    class_sums = np.bincount(term.classes, entries, model.n_classes)
    reach = max(
        class_sums.max() + np.abs(term.shared) @ largest_value,
        np.ldexp(largest_value.max(), width - bits),
    )
    return FixedTerm(fixed, multiplier, offset, z_bits, z_width, value_bits, bits, width, reach)
