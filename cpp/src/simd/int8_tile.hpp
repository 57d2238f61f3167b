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
    arrange_tile<float>({static_cast<const float*>(rows), std::ptrdiff_t(row_bytes / 4), n_samples},
                        n_words, static_cast<float*>(tile));
}

/// Adds `n_words` of a tile, times each output's words, which lie `stride` bytes apart.
template <std::size_t Outputs, class Sums>
inline void add_words(const void* tile, std::size_t n_words, const void* weights,
                      std::size_t stride, Sums (&sums)[Outputs][2], Fetcher& fetcher) {
    const auto* x = static_cast<const char*>(tile);
    const auto *word = static_cast<const char*>(weights), *end = word + 4 * n_words;
    do {
        fetcher.step();
        const Ints low = Ints::load(x), high = Ints::load(x + sizeof(Ints));
        for (std::size_t j = 0; j < Outputs; ++j) {
            const Ints weight = all_of_word(word + j * stride);
            sums[j][0].add(low, weight);
            sums[j][1].add(high, weight);
        }
        x += 2 * sizeof(Ints);
    } while ((word += 4) < end);
}

#ifdef ECOC_MULTIPLIES_BYTES

// An input is 256 * high + low - lift. Where all the inputs are bytes, the high ones are left out.
class TileOfWords {
public:
    using Sums = QuadSums;

    TileOfWords(const Int8Affine& affine, const std::int16_t* q, std::size_t n_samples,
                std::int16_t* spare)
        : affine_(affine) {
        const std::size_t length = padded_length(affine.n_inputs), n = n_samples * length;
        const std::size_t plane = tile_rows<float> * length, n_words = (affine.n_inputs + 3) / 4;
        std::uint8_t* bytes = reinterpret_cast<std::uint8_t*>(spare);
        std::uint16_t all_bits = 0;
        for (std::size_t i = 0; i < n; ++i) {
            all_bits |= std::uint16_t(q[i]);
            bytes[i] = std::uint8_t(q[i] + Sums::least_input);
        }
        arrange_words(bytes, length, n_samples, n_words, low_ = bytes + plane);
        if (all_bits < 256) return;
        lift_ += 16384;
        for (std::size_t i = 0; i < n; ++i)
            bytes[i] = std::uint8_t(std::uint16_t(q[i] + 16384) >> 8);
        arrange_words(bytes, length, n_samples, n_words, high_ = bytes + 2 * plane);
    }

    std::size_t n_steps() const { return (affine_.n_inputs + 3) / 4 * (high_ ? 2 : 1); }

    template <std::size_t Outputs>
    void multiply(std::size_t output, std::size_t begin, std::size_t end, Sums (&sums)[Outputs][2],
                  Fetcher& fetcher) const {
        const std::size_t n = affine_.n_inputs;
        for (const std::uint8_t* plane = high_ ? high_ : low_;; plane = low_) {
            add_words(plane + begin * tile_rows<float>, (end - begin + 3) / 4,
                      affine_.weights + output * n + begin, n, sums, fetcher);
            if (plane == low_) break;
            for (std::size_t j = 0; j < 2 * Outputs; ++j) sums[j / 2][j % 2].times_256();
        }
        const std::int32_t* totals =
            affine_.weight_sums + begin / exact_inputs * affine_.n_outputs + output;
        for (std::size_t j = 0; j < 2 * Outputs; ++j)
            sums[j / 2][j % 2].add(
                std::int32_t(std::uint32_t(-lift_) * std::uint32_t(totals[j / 2])));
    }

private:
    const Int8Affine& affine_;
    std::uint8_t *low_, *high_ = nullptr;
    int lift_ = Sums::least_input;
};

#else

class TileOfWords {
public:
    using Sums = PairSums;

    TileOfWords(const Int8Affine& affine, const std::int16_t* q, std::size_t n_samples,
                std::int16_t* spare)
        : affine_(affine), pairs_(spare) {
        arrange_words(q, 2 * padded_length(affine.n_inputs), n_samples, n_steps(), spare);
    }

    std::size_t n_steps() const { return (affine_.n_inputs + 1) / 2; }

    template <std::size_t Outputs>
    void multiply(std::size_t output, std::size_t begin, std::size_t end, Sums (&sums)[Outputs][2],
                  Fetcher& fetcher) const {
        constexpr std::size_t piece = 128;
        alignas(Ints) std::int16_t widened[Outputs][piece];
        const std::size_t n = affine_.n_inputs;
        for (; begin < end; begin += piece) {
            const std::size_t length = lesser(piece, end - begin);
            for (std::size_t i = 0; i < length; i += shorts_a_vector)
                for (std::size_t j = 0; j < Outputs; ++j)
                    Ints::widen(affine_.weights + (output + j) * n + begin + i)
                        .store(widened[j] + i);
            add_words(pairs_ + begin * tile_rows<float>, (length + 1) / 2, widened,
                      sizeof widened[0], sums, fetcher);
        }
    }

private:
    const Int8Affine& affine_;
    const std::int16_t* pairs_;
};

#endif

template <std::size_t Outputs>
void int8_block(const Int8Affine& affine, const TileOfWords& words, std::size_t output,
                std::size_t begin, float* out, Fetcher& shared_fetcher) {
    using V = Vec<float>;
    const std::size_t end = lesser(begin + exact_inputs, affine.n_inputs);
    Fetcher fetcher = shared_fetcher;
    TileOfWords::Sums sums[Outputs][2];
    words.multiply(output, begin, end, sums, fetcher);
    shared_fetcher = fetcher;
    const bool is_last = end == affine.n_inputs;
    out += output * tile_rows<float>;
    for (std::size_t j = 0; j < Outputs; ++j) {
        const V scale = V::all(is_last ? affine.scale[output + j] : 1);
        const V bias = V::all(is_last ? affine.bias[output + j] : 0);
        for (std::size_t half = 0; half < 2; ++half, out += V::lanes) {
            const V sum = sums[j][half].real();
            ((begin == 0 ? sum : V::load(out) + sum) * scale + bias).store(out);
        }
    }
}

inline void int8_tile(const Int8Affine& affine, const std::int16_t* q, std::size_t n_samples,
                      std::int16_t* spare, float* out, Upcoming upcoming) {
    const TileOfWords words(affine, q, n_samples, spare);
    Fetcher fetcher(upcoming, words.n_steps(), affine.n_outputs);
    for (std::size_t begin = 0; begin < affine.n_inputs; begin += exact_inputs)
        for_each_block<block_outputs>(affine.n_outputs, [&](std::size_t output, auto count) {
            int8_block<decltype(count)::value>(affine, words, output, begin, out, fetcher);
        });
}

}  // namespace
}  // namespace ecoc::simd
