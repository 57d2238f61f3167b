// The prediction kernels, as a table of functions for each instruction set.
//
// Data comes in two layouts. A *row* is one sample's values in order, with the vector lanes across
// them; row buffers have room for a whole last vector. A *tile* is n x tile_rows, with the lanes
// across samples, so that nothing is padded and decoding vectorises too. The two kernels of each
// pair round identically, which is why a row's results don't depend on its batch.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ecoc/map.hpp"

namespace ecoc::simd {

inline constexpr std::size_t max_lanes = 8;
inline constexpr std::size_t max_tile_rows = 2 * max_lanes;
inline constexpr std::size_t short_lanes = 16;
inline constexpr std::size_t most_votes = 32767;

/// out = bias + in . weights. Both arrays may be read a vector past their end.
template <class T>
struct Affine {
    const T* weights;  // n_inputs x stride
    const T* bias;     // n_outputs
    std::size_t n_inputs, n_outputs, stride;
};

/// out[j] = map(scale[j] * in[j] + shift[j]); scale and shift are both null, or both padded rows.
template <class T>
struct Mapping {
    Map map;
    const T* scale;
    const T* shift;
    std::size_t n;
};

/// scores[k] += row k . in + row n_classes . in, for a CSR matrix of n_classes + 1 rows.
template <class T>
struct SparseSum {
    const std::uint32_t* starts;
    const std::uint32_t* columns;
    const T* coefficients;
    std::size_t n_classes;
};

/// The same matrix for single rows. Classes are grouped a vector at a time, and a group's entries
/// are interleaved, with zero coefficients filling up its shorter rows.
template <class T>
struct GroupedSum {
    /// Marks the first of a vector's columns where the others follow it, and need no gathering.
    static constexpr std::uint32_t consecutive = std::uint32_t{1} << 31;

    const std::size_t* starts;  // groups + 1
    const std::uint32_t* columns;
    const T* coefficients;
};

/// scores[k] += unit * (signs that agree with class k - signs that oppose it).
template <class T>
struct Votes {
    const std::uint64_t* masks;    // K x n_words x {positive, non-zero}
    const std::uint32_t* starts;   // 2 K + 1: each class's positive, then negative, columns
    const std::uint32_t* columns;  // at most most_votes a class
    T unit;
    std::size_t n_classes, n_columns, n_words;
};

/// out[j] = bias[j] + scale[j] * (weights[j] . q), for q padded with zeros to short_lanes.
struct Int8Affine {
    const std::int8_t* weights;  // n_outputs x n_inputs
    const float* scale;
    const float* bias;
    std::size_t n_inputs, n_outputs;
};

template <class T>
struct Kernels {
    std::size_t tile_rows;

    void (*transpose)(const T* rows, std::ptrdiff_t stride, std::size_t n, T* tile);

    /// `upcoming` is a tile's worth of memory to prefetch meanwhile.
    void (*affine_tile)(const Affine<T>&, const T* in, T* out, const T* upcoming);
    void (*affine_row)(const Affine<T>&, const T* in, T* out);
    /// out += the weights of the given inputs, times their values.
    void (*add_sparse_row)(const Affine<T>&, const std::size_t* inputs, const T* values,
                           std::size_t n, T* out);
    /// Faster than affine_row for one output, but rounds differently.
    T (*dot)(const T* a, const T* b, std::size_t n);

    void (*map_tile)(const Mapping<T>&, const T* in, T* out);
    void (*map_row)(const Mapping<T>&, const T* in, T* out);
    void (*sum_tile)(const SparseSum<T>&, const T* in, T* scores);
    /// map_tile and sum_tile in one pass, for relu, squared_relu or clip with a scale.
    void (*map_and_sum_tile)(const Mapping<T>&, const SparseSum<T>&, const T* in, T* scores);
    void (*sum_row)(const SparseSum<T>&, const GroupedSum<T>&, const T* in, T* scores);
    void (*vote_tile)(const Votes<T>&, const T* margins, T* signs, T* scores);
    void (*vote_row)(const Votes<T>&, const T* margins, std::uint64_t* signs, T* scores);

    /// The first best class of each row; false if a score isn't finite.
    bool (*best_tile)(const T* scores, std::size_t n_classes, std::int32_t* best);
    bool (*best_row)(const T* scores, std::size_t n_classes, std::int32_t* best);
    /// Whether every row's best score leads all its others by more than `lead`.
    bool (*leads_tile)(const T* scores, std::size_t n_classes, T lead);
};

struct Int8Kernels {
    /// False if a value isn't finite.
    bool (*quantize)(const float* x, const float* offset, const float* gain, std::size_t n,
                     std::int16_t* q);
    void (*scale_bytes)(const std::uint8_t* x, const std::int16_t* gain, std::size_t n,
                        std::int16_t* q);
    /// Four rows of q, `stride` apart, into four neighbouring lanes of a float tile.
    void (*affine_four)(const Int8Affine&, const std::int16_t* q, std::size_t stride, float* tile);
    void (*affine_row)(const Int8Affine&, const std::int16_t* q, float* out);
};

struct KernelTable {
    Kernels<float> narrow;
    Kernels<double> wide;
    Int8Kernels int8;
};

extern const KernelTable portable_kernels, avx2_kernels, neon_kernels;

const KernelTable& active_kernels();

template <class T>
const Kernels<T>& kernels_for() {
    if constexpr (sizeof(T) == 4)
        return active_kernels().narrow;
    else
        return active_kernels().wide;
}

}  // namespace ecoc::simd
