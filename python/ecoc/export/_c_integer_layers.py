"""An int8 model's quantiser, products and kernel map in C, in integer arithmetic alone."""

from __future__ import annotations

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from ecoc import _core
from ecoc.export._c_inputs import cell_expression, input_expression
from ecoc.export._c_kernel import add_kernel, add_kernel_tables
from ecoc.export._c_source import Source
from ecoc.export._c_table import (
    TableFunctions,
    coordinates_code,
    has_integer_categories,
    product_expression,
)
from ecoc.export._fixed_point import NARROW_WIDTH, WIDE_WIDTH, fraction_bits, largest_dots, to_fixed
from ecoc.export._inputs import Inputs, quantized
from ecoc.export._parts import Reals

# A squared distance times this is a power of a half, with 16 fraction bits.
_TO_POWER = 2**16 / math.log(2)


def _coordinate_gain(model: _core.Model) -> float:
    """As in the runtime: a coordinate is clipped only where it lies 4 beyond every landmark."""
    return model.INPUT_LIMIT / (127 * model.landmark_step + 4)


def _quantizer(model: _core.Model) -> tuple[Reals, Reals]:
    """The offsets and gains that turn the input stage's values into int16."""
    first = model if model.kernel is None else model.projection
    if first is not None:
        return first.input_offset.astype(np.float64), first.input_gain.astype(np.float64)
    assert model.kernel is not None
    return model.kernel[0], model.kernel[1] * _coordinate_gain(model)


def _number_quantizer(model: _core.Model, inputs: Inputs) -> tuple[Reals, Reals]:
    offset, gain = _quantizer(model)
    return offset[: inputs.n_numbers], gain[: inputs.n_numbers]


def takes_raw_integers(model: _core.Model, inputs: Inputs) -> bool:
    """Whether the features lie within int32, and a step of 1 doesn't saturate any."""
    if model.sparse_coef:  # which doesn't quantise them
        return has_integer_categories(inputs)
    offset, gain = _number_quantizer(model, inputs)
    fits = (np.abs(offset + inputs.offsets) < 2**31) & (np.abs(gain) < model.INPUT_LIMIT)
    return bool(fits.all()) and has_integer_categories(inputs)


def _integer_scaling(source: Source, gain: Reals, fraction: Reals) -> str:
    if not fraction.any() and np.array_equal(gain, np.rint(gain)):
        whole = source.element("model_int_gain", to_fixed(gain, 0), "i")
        return source.fill("integer.whole_gain", gain=whole).rstrip()
    bits = np.minimum(NARROW_WIDTH - np.frexp(gain)[1], WIDE_WIDTH)
    fixed = np.ldexp(gain, bits)
    return source.fill(
        "integer.any_gain",
        gain=source.element("model_int_gain", to_fixed(fixed, 0), "i"),
        fraction=source.element("model_int_fraction", to_fixed(fixed * fraction, 0), "i"),
        shift=source.element("model_int_shift", bits - 1, "i"),
    ).rstrip()


def add_quantizers(source: Source, model: _core.Model, inputs: Inputs) -> None:
    feature = cell_expression(source, "model_features", inputs.features)
    offset, gain = _number_quantizer(model, inputs)
    raw, row = offset + inputs.offsets, "inputs" if inputs.has_table else "quantized"
    source.add("common.is_finite")
    source.add("integer.rounding")
    conversions = {
        "": source.fill(
            "integer.quantize_real",
            row=row,
            value=input_expression(source, inputs, feature),
            offset=source.element("model_input_offset", offset, "i"),
            gain=source.element("model_input_gain", gain, "i"),
        )
    }
    if takes_raw_integers(model, inputs):
        conversions["_int"] = source.fill(
            "integer.quantize_whole",
            row=row,
            feature=feature,
            offset=source.element("model_int_offset", to_fixed(raw, 0), "i"),
            scale=_integer_scaling(source, gain, raw - np.rint(raw)),
        )
    if not inputs.has_table:
        source.defaults["quantize"] = "model_quantize_int(x, row);"
        for route, convert in conversions.items():
            source.add(f"integer.quantize{route}", convert=convert.rstrip())
        return
    source.defaults["quantize"] = "if (model_quantize_int(x, row) < 0) return -1;"
    fill = source.element("model_fills", quantized(np.nan_to_num((inputs.fills - raw) * gain)), "i")
    reader = TableFunctions(source, model, inputs)
    for route, convert in conversions.items():
        reader.add_read(route, feature=feature, fill=fill, convert=convert.rstrip())


def _dot_function(source: Source, dots: Reals) -> str:
    if dots.max() < 2**31:
        return "model_dot"
    if source.lacks("integer.long_dot"):
        source.add("integer.long_dot")
    return "model_long_dot"


def _checked(bits: int) -> int:
    if bits < 1:
        raise ValueError("the kernel is too narrow for integer code; lower gamma, or use float32")
    return min(bits, WIDE_WIDTH)


def _times(value: str, largest: float, factor: float) -> str:
    """C for the int64 `value` times a real factor."""
    width = min(NARROW_WIDTH, WIDE_WIDTH - math.frexp(largest)[1])
    bits = _checked(fraction_bits(factor, width))
    return f"{value} * {to_fixed(factor, bits)} >> {bits}"


def _add_projection(source: Source, inputs: Inputs, projection: _core.Model, gain: float) -> None:
    dots = largest_dots(projection.coef)
    slope = np.where(dots > 0, projection.output_scale.astype(np.float64) * gain, 0)
    start = projection.bias * gain + 0.5  # so that the shift rounds to the nearest
    largest = np.abs(slope) * dots + np.abs(start)
    bits = _checked(min(fraction_bits(slope, NARROW_WIDTH), fraction_bits(largest, WIDE_WIDTH)))
    dot = _dot_function(source, dots)
    source.add(
        "integer.project",
        product=product_expression(source, inputs, projection, "model_projection", dot),
        multiplier=source.element("model_projection_scale", to_fixed(slope, bits), "j"),
        offset=source.element("model_projection_bias", to_fixed(start, bits), "j"),
        n_bits=bits,
    )


def _add_landmarks(source: Source, model: _core.Model, landmarks: Reals) -> None:
    step, gain = model.landmark_step, _coordinate_gain(model)
    dots = largest_dots(np.rint(landmarks / step))
    lengths = np.square(landmarks).sum(axis=1) * _TO_POWER
    _checked(fraction_bits(lengths, WIDE_WIDTH))
    # 2^-f = 1 - f (a - f (b - f (c - f d))) on [0, 1]
    fit = Chebyshev.interpolate(lambda f: (1 - 2**-f) / f, 3, domain=[0, 1])
    series = to_fixed(np.abs(fit.convert(kind=Polynomial).coef) * model.INPUT_LIMIT, 2)
    source.add(
        "integer.landmarks",
        dot=_dot_function(source, dots),
        length=_times("sum", landmarks.shape[1] * 2.0**30, _TO_POWER / gain**2),
        own_length=source.element("model_lengths", to_fixed(lengths, 0), "first + m"),
        overlap=_times("dot", max(dots.max(), 1), 2 * step * _TO_POWER / gain),
        **{f"series{n}": f"{value}u" for n, value in enumerate(series)},
    )


def add_outputs(source: Source, model: _core.Model, inputs: Inputs) -> tuple[str, str]:
    """C that prepares the integer products, and an expression for that of output j."""
    dots = largest_dots(model.coef)
    source.defaults["output_type"] = "int32_t" if dots.max() < 2**31 else "int64_t"
    source.add("integer.dot")
    if model.kernel is None:
        dot = _dot_function(source, dots)
        return "", product_expression(source, inputs, model, "model_weights", dot)
    add_kernel_tables(source, model)
    if (projection := model.projection) is not None:
        _add_projection(source, inputs, projection, _coordinate_gain(model))
        place = "model_project(x, u);"
    else:
        marks = tuple(map(quantized, inputs.mark_values(*_quantizer(model))))
        place = coordinates_code(source, inputs, "x[j]", marks)
    _add_landmarks(source, model, model.kernel[2])
    place += "\n    const int64_t length = model_squared_length(u);"
    return add_kernel(source, model, place, "u, length"), "outputs[j]"
