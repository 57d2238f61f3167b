#include "runtime/engine/int8_stage.hpp"

#include <cmath>

#include "base/require.hpp"

namespace ecoc::detail {

Int8Stage::Int8Stage(const Weights& weights, ScratchLayout& layout)
    : offset_(padded_copy<float>(weights.input_offset)),
      gain_(padded_copy<float>(weights.input_gain)),
      bias_(padded_copy<float>(weights.bias)),
      sums_at_zero_(weights.n_outputs),
      affine_{static_cast<const std::int8_t*>(weights.values.get()), weights.output_scale.data(),
              bias_.data(), weights.n_inputs, weights.n_outputs},
      values_(layout.reserve<float>(weights.n_inputs)),
      quantized_(layout.reserve<std::int16_t>(4 * padded(weights.n_inputs))),
      sums_(layout.reserve<std::int64_t>(weights.n_outputs)) {
    const std::size_t n = weights.n_inputs;
    bool suits_bytes = true;
    for (std::size_t i = 0; i < n; ++i) {
        suits_bytes &= offset_[i] == 0 && gain_[i] == std::floor(gain_[i]) &&
                       std::abs(gain_[i]) * 255 <= Weights::input_limit;
        if (const std::int32_t zero = quantize_value(i, 0))
            for (std::size_t j = 0; j < weights.n_outputs; ++j)
                sums_at_zero_[j] += zero * affine_.weights[j * n + i];
    }
    if (suits_bytes) byte_gain_ = padded_copy<std::int16_t>(weights.input_gain);
}

std::int32_t Int8Stage::quantize_value(std::size_t input, float value) const {
    constexpr float limit = Weights::input_limit;
    const float scaled = (value - offset_[input]) * gain_[input];
    return std::int32_t(std::nearbyint(scaled >= -limit ? std::min(scaled, limit) : -limit));
}

bool Int8Stage::quantize(const Rows& rows, std::size_t row, Scratch scratch,
                         std::int16_t* q) const {
    const bool contiguous = !rows.is_sparse() && rows.feature_stride == 1;
    const std::ptrdiff_t first = std::ptrdiff_t(row) * rows.row_stride;
    if (contiguous && rows.scalar == Scalar::uint8 && !byte_gain_.empty()) {
        const auto* bytes = static_cast<const std::uint8_t*>(rows.values) + first;
        kernels_.int8.scale_bytes(bytes, byte_gain_.data(), rows.n_features, q);
        return true;
    }
    const float* values = values_.in(scratch);
    if (contiguous && rows.scalar == Scalar::float32)
        values = static_cast<const float*>(rows.values) + first;
    else
        rows.read_row(row, values_.in(scratch));
    return kernels_.int8.quantize(values, offset_.data(), gain_.data(), rows.n_features, q);
}

bool Int8Stage::sparse_row(const Rows& rows, std::size_t row, Scratch scratch, float* out) const {
    std::int64_t* sums = sums_.in(scratch);
    std::copy(sums_at_zero_.begin(), sums_at_zero_.end(), sums);
    // Repeated indices must add up before they are rounded.
    float* values = values_.in(scratch);
    const std::size_t begin = rows.row_start(row), end = rows.row_start(row + 1);
    for (std::size_t p = begin; p < end; ++p) values[rows.feature_at(p)] = 0;
    rows.for_each_entry(row, [values](std::size_t i, double value) { values[i] += float(value); });
    for (std::size_t p = begin; p < end; ++p) {
        const std::size_t i = rows.feature_at(p);
        if (!is_finite(values[i])) return false;
        const std::int32_t change = quantize_value(i, values[i]) - quantize_value(i, 0);
        values[i] = 0;
        for (std::size_t j = 0; j < affine_.n_outputs; ++j)
            sums[j] += change * affine_.weights[j * affine_.n_inputs + i];
    }
    for (std::size_t j = 0; j < affine_.n_outputs; ++j)
        out[j] = float(sums[j]) * affine_.scale[j] + bias_[j];
    return true;
}

bool Int8Stage::row(const Rows& rows, std::size_t row, Scratch scratch, float* out) const {
    // Gathering one weight costs about as much as this many of a dense product.
    constexpr std::size_t gather_cost = 32;
    std::fill(out + affine_.n_outputs, out + padded(affine_.n_outputs), 0.0f);
    if (rows.is_sparse() &&
        (rows.row_start(row + 1) - rows.row_start(row)) * gather_cost < rows.n_features)
        return sparse_row(rows, row, scratch, out);
    if (!quantize(rows, row, scratch, quantized_.in(scratch))) return false;
    kernels_.int8.affine_row(affine_, quantized_.in(scratch), out);
    return true;
}

bool Int8Stage::tile(const Rows& rows, std::size_t first, Scratch scratch, float* out) const {
    const std::size_t stride = padded(affine_.n_inputs);
    std::int16_t* q = quantized_.in(scratch);
    for (std::size_t lane = 0; lane < kernels_.narrow.tile_rows; lane += 4) {
        for (std::size_t r = 0; r < 4; ++r)
            if (!quantize(rows, first + lane + r, scratch, q + r * stride)) return false;
        kernels_.int8.affine_four(affine_, q, stride, out + lane);
    }
    return true;
}

}  // namespace ecoc::detail
