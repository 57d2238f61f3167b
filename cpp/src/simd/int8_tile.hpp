// A tile's products with int8 weights. Each lane of a vector holds one sample's word: two 16-bit
// inputs or, where the processor multiplies bytes, one byte of each of four inputs.
#pragma once

#include "simd/int8_kernels.hpp"
#include "simd/ints.hpp"
#include "simd/tile.hpp"

namespace ecoc::simd {
namespace {

constexpr std::size_t word_lanes = Vec<float>::lanes, shorts_a_vector = 2 * word_lanes;

inline std::size_t padded_length(std::size_t n) {
    return (n + shorts_a_vector - 1) / shorts_a_vector * shorts_a_vector;
}

inline Ints all_of_word(const void* word) {
    std::int32_t value;
    std::memcpy(&value, word, sizeof value);
    return Ints::all(value);
}

inline void arrange_words(const void* rows, std::size_t row_bytes, std::size_t n_samples,
                          std::size_t n_words, void* tile) {
    if (n_words < Vec<float>::strip)  // a whole strip is quicker
        n_words = lesser(Vec<float>::strip, row_bytes / 4);
    arrange_tile<float>({static_cast<const float*>(rows), std::ptrdiff_t(row_bytes / 4), n_samples},
                        n_words, static_cast<float*>(tile));
}

/// The products of `n_words` of a tile with some outputs' words, which lie `stride` bytes apart.
template <class Sums>
ECOC_APART void multiply_words(const void* tile, std::size_t n_words, const void* weights,
                               std::size_t stride, std::size_t n_outputs, Ints* out,
                               Fetcher& shared_fetcher) {
    with_count<block_outputs>(n_outputs, [=, &shared_fetcher](auto count) {
        constexpr std::size_t n = decltype(count)::value;
        Fetcher fetcher = shared_fetcher;
        Sums sums[2 * n] = {};
        const auto* x = static_cast<const char*>(tile);
        const auto *word = static_cast<const char*>(weights), *end = word + 4 * n_words;
        do {
            fetcher.step();
            const Ints low = Ints::load(x), high = Ints::load(x + sizeof(Ints));
            ECOC_UNROLLED
            for (std::size_t j = 0; j < n; ++j) {
                const Ints weight = all_of_word(word + j * stride);
                sums[2 * j].add(low, weight);
                sums[2 * j + 1].add(high, weight);
            }
            x += 2 * sizeof(Ints);
        } while ((word += 4) < end);
        ECOC_UNROLLED
        for (std::size_t j = 0; j < 2 * n; ++j) sums[j].words().store(out + j);
        shared_fetcher = fetcher;
    });
}

/// The outputs from `first` on, over the inputs from `begin` to `end`.
struct Block {
    std::size_t first, n_outputs, begin, end;
};

/// Fills `out`, by multiply(block, sums, fetcher), which takes `n_steps` over all the inputs.
template <class Multiply>
void multiply_blocks(const Int8Affine& affine, std::size_t n_steps, float* out, Upcoming upcoming,
                     const Multiply& multiply) {
    using V = Vec<float>;
    Fetcher fetcher(upcoming, n_steps * n_blocks(affine.n_outputs));
    const float *scales = affine.scale, *biases = affine.bias;
    Ints sums[2 * block_outputs];
    for (std::size_t begin = 0, n = affine.n_inputs; begin < n; begin += exact_inputs) {
        const std::size_t end = lesser(begin + exact_inputs, n);
        float* at = out;
        for (std::size_t first = 0, count; first < affine.n_outputs; first += count) {
            count = block_size<block_outputs>(affine.n_outputs - first);
            multiply(Block{first, count, begin, end}, sums, fetcher);
            for (std::size_t j = 0; j < count; ++j) {
                const V scale = V::all(scales[first + j]), bias = V::all(biases[first + j]);
                for (std::size_t half = 0; half < 2; ++half, at += V::lanes) {
                    V sum = sums[2 * j + half].real();
                    if (begin > 0) sum = V::load(at) + sum;
                    (end == n ? sum * scale + bias : sum).store(at);
                }
            }
        }
    }
}

ECOC_APART inline void multiply_pairs(const Int8Affine& affine, const std::int16_t* pairs,
                                      float* out, Upcoming upcoming) {
    const std::size_t n = affine.n_inputs;
    alignas(Ints) std::int16_t widened[block_outputs * exact_inputs];
    multiply_blocks(
        affine, (n + 1) / 2, out, upcoming, [&](Block block, Ints* sums, Fetcher& next) {
            const std::size_t start = block.first * n + block.begin,
                              length = block.end - block.begin;
            const std::int16_t* wide = affine.wide_weights;
            for (std::size_t j = 0; !wide && j < block.n_outputs; ++j)
                for (std::size_t i = 0; i < length; i += shorts_a_vector)
                    Ints::widen(affine.weights + start + j * n + i)
                        .store(widened + j * exact_inputs + i);
            multiply_words<PairSums>(pairs + block.begin * tile_rows<float>, (length + 1) / 2,
                                     wide ? wide + start : widened, 2 * (wide ? n : exact_inputs),
                                     block.n_outputs, sums, next);
        });
}

inline void pair_tile(const Int8Affine& affine, const std::int16_t* q, std::size_t n_samples,
                      std::int16_t* pairs, float* out, Upcoming upcoming) {
    const std::size_t n = affine.n_inputs;
    arrange_words(q, 2 * padded_length(n), n_samples, (n + 1) / 2, pairs);
    multiply_pairs(affine, pairs, out, upcoming);
}

#ifdef ECOC_MULTIPLIES_BYTES

/// Writes the low byte of each of n inputs. False if one has a high byte too.
inline bool take_low_bytes(const std::int16_t* q, std::size_t n, std::uint8_t* bytes) {
    Ints all_bits = Ints::all(0);
    for (std::size_t i = 0; i < n; i += shorts_a_vector) {
        const Ints inputs = Ints::load(q + i);
        all_bits = all_bits | inputs;
        QuadSums::store_low_bytes(inputs, bytes + i);
    }
    return all_bits.are_bytes();
}

inline void multiply_bytes(const Int8Affine& affine, const std::uint8_t* tile, Block block,
                           Ints* sums, Fetcher& next) {
    const std::size_t n = affine.n_inputs;
    multiply_words<QuadSums>(
        tile + block.begin * tile_rows<float>, (block.end - block.begin + 3) / 4,
        affine.weights + block.first * n + block.begin, n, block.n_outputs, sums, next);
}

inline void int8_tile(const Int8Affine& affine, const std::int16_t* q, std::size_t n_samples,
                      std::int16_t* spare, float* out, Upcoming upcoming) {
    const std::size_t length = padded_length(affine.n_inputs), n_words = (affine.n_inputs + 3) / 4;
    const std::size_t plane = tile_rows<float> * length;
    std::uint8_t *bytes = reinterpret_cast<std::uint8_t*>(spare), *low = bytes + plane;
#ifdef ECOC_FOR_AVX512_VNNI
    // Most tiles that aren't of bytes show it in their first row.
    if (!take_low_bytes(q, length, bytes) || !take_low_bytes(q, n_samples * length, bytes))
        return pair_tile(affine, q, n_samples, spare, out, upcoming);
    arrange_words(bytes, length, n_samples, n_words, low);
    multiply_blocks(affine, n_words, out, upcoming, [&](Block block, Ints* sums, Fetcher& next) {
        multiply_bytes(affine, low, block, sums, next);
    });
#else
    // Arm multiplies signed bytes four times as fast as pairs, so an input becomes
    // 256 * high + low + 128.
    const bool has_high = !take_low_bytes(q, n_samples * length, bytes);
    arrange_words(bytes, length, n_samples, n_words, low);
    if (has_high) {
        for (std::size_t i = 0; i < n_samples * length; i += shorts_a_vector)
            QuadSums::store_high_bytes(Ints::load(q + i), bytes + i);
        arrange_words(bytes, length, n_samples, n_words, low + plane);
    }
    multiply_blocks(affine, n_words, out, upcoming, [&](Block block, Ints* sums, Fetcher& next) {
        Ints high[2 * block_outputs] = {};
        multiply_bytes(affine, low, block, sums, next);
        if (has_high) multiply_bytes(affine, low + plane, block, high, next);
        const std::int32_t* totals =
            affine.weight_sums + block.begin / exact_inputs * affine.n_outputs + block.first;
        for (std::size_t j = 0; j < 2 * block.n_outputs; ++j)
            sums[j] = QuadSums::joined(high[j], sums[j], 128 * totals[j / 2]);
    });
#endif
}

#else

constexpr auto int8_tile = pair_tile;

#endif

}  // namespace
}  // namespace ecoc::simd
