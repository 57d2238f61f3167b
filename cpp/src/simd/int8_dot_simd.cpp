#include "ecoc/limits.hpp"
#include "simd/int8_tile.hpp"
#include "simd/math.hpp"

namespace ecoc::simd {
namespace {

using V = Vec<float>;

static_assert(exact_inputs * 128 * limits::max_quantized_input < (std::uint64_t{1} << 31));

bool quantize(const Quantizer& given, const Samples<float>& samples, std::int16_t* q,
              Upcoming upcoming) {
    const Quantizer quantizer = given;  // a copy, which the stores can't alias
    const V zero = V::all(0), limit = V::all(limits::max_quantized_input);
    V poison[2] = {zero, zero};
    const auto scaled = [&](V x, std::size_t i, std::size_t half) {
        poison[half] = mul_add(x, zero, poison[half]);
        i += half * V::lanes;
        x = (x - V::load(quantizer.offset + i)) * V::load(quantizer.gain + i);
        return min(max(x, zero - limit), limit);
    };
    const std::size_t rest = quantizer.n % shorts_a_vector, whole = quantizer.n - rest;
    Fetcher fetcher(upcoming, samples.n * (whole / V::lanes + 1));
    for (std::size_t r = 0; r < samples.n; ++r) {
        const float* x = samples.values + std::ptrdiff_t(r) * samples.stride;
        for (std::size_t i = 0; i < whole; i += shorts_a_vector, q += shorts_a_vector) {
            fetcher.step();
            fetcher.step();
            Ints::round(scaled(V::load(x + i), i, 0), scaled(V::load(x + i + V::lanes), i, 1))
                .store(q);
        }
        fetcher.step();
        if (rest == 0) continue;
        x += whole;
        Ints::round(
            scaled(V::load_first(x, lesser(rest, V::lanes)), whole, 0),
            rest > V::lanes ? scaled(V::load_first(x + V::lanes, rest - V::lanes), whole, 1) : zero)
            .store(q);
        q += shorts_a_vector;
    }
    return is_finite(poison[0] + poison[1]);
}

void scale_bytes(const Quantizer& quantizer, const Samples<std::uint8_t>& samples,
                 std::int16_t* q) {
    const std::size_t n = quantizer.n, length = padded_length(n);
    const std::int16_t* gain = quantizer.byte_gain;
    for (std::size_t r = 0; r < samples.n; ++r, q += length) {
        const std::uint8_t* x = samples.values + std::ptrdiff_t(r) * samples.stride;
        // A gain of zero cancels what is read of the rows that follow.
        const bool can_overrun =
            samples.stride > 0 && (samples.n - 1 - r) * std::size_t(samples.stride) >= length - n;
        std::size_t i = 0;
        for (; i + shorts_a_vector <= (can_overrun ? length : n); i += shorts_a_vector)
            (Ints::widen(x + i) * Ints::load(gain + i)).store(q + i);
        if (i == length) continue;
        std::uint8_t tail[shorts_a_vector] = {};
        std::memcpy(tail, x + i, n - i);
        (Ints::widen(tail) * Ints::load(gain + i)).store(q + i);
    }
}

void int8_row(const Int8Affine& affine, const std::int16_t* q, float* out) {
    const std::size_t n = affine.n_inputs;
    for (std::size_t first = 0; first < affine.n_outputs; first += 4) {
        const std::size_t count = lesser(4, affine.n_outputs - first);
        const std::int8_t* weights[4];
        for (std::size_t j = 0; j < 4; ++j)
            weights[j] = affine.weights + (first + lesser(j, count - 1)) * n;
        float totals[4] = {};
        for (std::size_t begin = 0; begin < n; begin += exact_inputs) {
            PairSums sums[4];
            for (std::size_t i = begin, end = lesser(begin + exact_inputs, n); i < end;
                 i += shorts_a_vector)
                for (std::size_t j = 0; j < 4; ++j)
                    sums[j].add(Ints::widen(weights[j] + i), Ints::load(q + i));
            PairSums::add_totals(sums, totals);
        }
        for (std::size_t j = 0; j < 4; ++j)
            out[first + j] = totals[j] * affine.scale[first + j] + affine.bias[first + j];
    }
}

void narrow_row(const Int8Affine& affine, const std::int16_t* q, float* out) {
    const std::size_t stride = (affine.n_outputs + max_lanes - 1) / max_lanes * max_lanes * 2;
    const std::size_t n_vectors = (affine.n_outputs + V::lanes - 1) / V::lanes;
    for_each_block<4>(n_vectors, [&](std::size_t vector, auto count) {
        PairSums sums[decltype(count)::value];
        const std::int16_t* weights = affine.paired_weights + vector * shorts_a_vector;
        for (std::size_t i = 0; i < affine.n_inputs; i += 2, weights += stride)
            for (std::size_t v = 0; v < count.value; ++v)
                sums[v].add(all_of_word(q + i), Ints::load(weights + v * shorts_a_vector));
        for (std::size_t v = 0, j = vector * V::lanes; v < count.value; ++v, j += V::lanes)
            (sums[v].words().real() * V::load(affine.scale + j) + V::load(affine.bias + j))
                .store(out + j);
    });
}

void arranged_tile(const Int8Affine& affine, float gain, const float* in, std::int16_t* pairs,
                   float* out) {
    constexpr std::size_t width = tile_rows<float>;
    const V zero = V::all(0), limit = V::all(limits::max_quantized_input);
    const auto scaled = [&](const float* x) {
        return min(max(V::load(x) * V::all(gain), zero - limit), limit);
    };
    for (std::size_t i = 0, n = affine.n_inputs; i < n; i += 2)
        for (std::size_t at = i * width; at < (i + 1) * width; at += V::lanes)
            Ints::round_pairs(scaled(in + at), i + 1 < n ? scaled(in + at + width) : zero)
                .store(pairs + 2 * at - i * width);
    multiply_pairs(affine, pairs, out, {pairs, 0});
}

constexpr Int8Kernels kernels = {quantize,   scale_bytes, int8_row,
                                 narrow_row, int8_tile,   arranged_tile};

}  // namespace

template <>
const Int8Kernels& table_for<Int8Kernels, compiled_set>() {
    return kernels;
}

}  // namespace ecoc::simd
