// Products of int8 weights and 16-bit inputs. Included after a vec_*.hpp.
#pragma once

#include "ecoc/limits.hpp"
#include "simd/score_kernels.hpp"

namespace ecoc::simd {
namespace {

// This many products of a weight and an input can't overflow 32 bits.
constexpr std::size_t exact_inputs = 1024;
static_assert(exact_inputs * 128 * limits::max_quantized_input < (std::uint64_t{1} << 31));

inline bool quantize(const float* x, const float* offset, const float* gain, std::size_t n,
                     std::int16_t* q) {
    using V = Vec<float>;
    const V limit = V::all(limits::max_quantized_input), rounder = V::all(0x1.8p23f);
    V poison = V::all(0);
    const auto convert = [&](const float* values, std::size_t first) {
        std::int32_t whole[short_lanes];
        V block_poison = V::all(0);
        for (std::size_t i = 0; i < short_lanes; i += V::lanes) {
            const V value = V::load(values + i);
            const V scaled = (value - V::load(offset + first + i)) * V::load(gain + first + i);
            const V above_floor = if_at_least(scaled, V::all(0) - limit, scaled, V::all(0) - limit);
            (min(above_floor, limit) + rounder - rounder).store_truncated(whole + i);
            block_poison = block_poison + (value - value);
        }
        poison = poison + block_poison;
        for (std::size_t i = 0; i < short_lanes; ++i) q[first + i] = std::int16_t(whole[i]);
    };
    std::size_t first = 0;
    for (; first + short_lanes <= n; first += short_lanes) convert(x + first, first);
    if (first < n) {
        float tail[short_lanes] = {};
        for (std::size_t i = first; i < n; ++i) tail[i - first] = x[i];
        convert(tail, first);
    }
    return is_finite(poison);
}

inline void scale_bytes(const std::uint8_t* x, const std::int16_t* gain, std::size_t n,
                        std::int16_t* q) {
    std::size_t i = 0;
    for (; i + short_lanes <= n; i += short_lanes)
        (Shorts::load(x + i) * Shorts::load(gain + i)).store(q + i);
    for (; i % short_lanes != 0 || i < n; ++i) q[i] = std::int16_t(i < n ? x[i] * gain[i] : 0);
}

template <std::size_t Outputs>
void four_rows_block(const Int8Affine& affine, std::size_t output, const std::int16_t* q,
                     std::size_t stride, float* tile) {
    const std::size_t n = affine.n_inputs;
    const std::int8_t* weights = affine.weights + output * n;
    float totals[Outputs][4] = {};
    for (std::size_t begin = 0; begin < n; begin += exact_inputs) {
        DotSum sums[Outputs][4];
        for (std::size_t i = begin, end = lesser(begin + exact_inputs, n); i < end;
             i += short_lanes) {
            Shorts widened[Outputs];
            for (std::size_t j = 0; j < Outputs; ++j)
                widened[j] = Shorts::load(weights + j * n + i);
            for (std::size_t r = 0; r < 4; ++r)
                for (std::size_t j = 0; j < Outputs; ++j)
                    sums[j][r].add(widened[j], Shorts::load(q + r * stride + i));
        }
        for (std::size_t j = 0; j < Outputs; ++j)
            DotSum::add_totals(sums[j][0], sums[j][1], sums[j][2], sums[j][3], totals[j]);
    }
    for (std::size_t j = 0; j < Outputs; ++j) {
        const float scale = affine.scale[output + j], bias = affine.bias[output + j];
        for (std::size_t r = 0; r < 4; ++r)
            tile[(output + j) * tile_rows<float> + r] = totals[j][r] * scale + bias;
    }
}

inline void affine_four(const Int8Affine& affine, const std::int16_t* q, std::size_t stride,
                        float* tile) {
    for_each_block<2>(affine.n_outputs, [&](std::size_t output, auto count) {
        four_rows_block<decltype(count)::value>(affine, output, q, stride, tile);
    });
}

inline void int8_affine_row(const Int8Affine& affine, const std::int16_t* q, float* out) {
    const std::size_t n = affine.n_inputs;
    for (std::size_t first = 0; first < affine.n_outputs; first += 4) {
        const std::size_t count = lesser(4, affine.n_outputs - first);
        const std::int8_t* weights[4];
        for (std::size_t j = 0; j < 4; ++j)
            weights[j] = affine.weights + (first + lesser(j, count - 1)) * n;
        float totals[4] = {};
        for (std::size_t begin = 0; begin < n; begin += exact_inputs) {
            DotSum sums[4];
            for (std::size_t i = begin, end = lesser(begin + exact_inputs, n); i < end;
                 i += short_lanes)
                for (std::size_t j = 0; j < 4; ++j)
                    sums[j].add(Shorts::load(weights[j] + i), Shorts::load(q + i));
            DotSum::add_totals(sums[0], sums[1], sums[2], sums[3], totals);
        }
        for (std::size_t j = 0; j < count; ++j)
            out[first + j] = totals[j] * affine.scale[first + j] + affine.bias[first + j];
    }
}

}  // namespace
}  // namespace ecoc::simd
