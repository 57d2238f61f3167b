// The prediction kernels for float and double, as tables of functions.
//
// Data comes in two layouts. A *row* is one sample's values in order, with the vector lanes across
// them; row buffers have room for a whole last vector. A *tile* is n x width, with the lanes
// across samples, so that nothing is padded and decoding vectorises too. Every layout rounds the
// same way, which is why a row's results don't depend on its batch.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ecoc/map.hpp"
#include "simd/dispatch.hpp"

namespace ecoc::simd {

inline constexpr std::size_t max_lanes = 16;
inline constexpr std::size_t max_tile_rows = 2 * max_lanes;
/// A product is summed in runs of this many inputs, and may be continued only between two runs.
inline constexpr std::size_t run_length = 16;

/// Memory that a kernel fetches into the cache while it computes.
struct Upcoming {
    const void* start;
    std::size_t n_bytes;
};

/// Up to a tile of samples, each with its values in order.
template <class T>
struct Samples {
    const T* values;
    std::ptrdiff_t stride;
    std::size_t n;
};

/// out = bias + in . weights. The bias may be read a vector past its end, the weights 32 bytes.
template <class T>
struct Affine {
    const T* weights;  // n_inputs x stride
    const T* bias;     // n_outputs, or null to add to what `out` holds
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
    /// Marks the first of a vector's columns where the others follow it, and need no gathering.
    static constexpr std::uint32_t consecutive = std::uint32_t{1} << 31;

    const std::uint32_t* starts;
    const std::uint32_t* columns;
    const T* coefficients;
    std::size_t n_classes;

    // The same for the row layout. Classes are grouped a vector at a time, and a group's entries
    // are interleaved, with zero coefficients filling up its shorter rows.
    const std::size_t* group_starts;
    const std::uint32_t* group_columns;
    const T* group_coefficients;
};

/// scores[k] += unit * (signs that agree with class k - signs that oppose it).
template <class T>
struct Votes {
    const std::uint64_t* masks;   // K x n_words x {positive, non-zero}
    const std::uint32_t* starts;  // 2 K + 1: each class's positive, then negative, columns
    const std::uint32_t* columns;
    T unit;
    std::size_t n_classes, n_columns, n_words;
};

template <class T>
struct Layout {
    std::size_t width;  // 1 for a row

    /// The samples' first n values. The last sample also fills a tile's spare lanes.
    void (*arrange)(const Samples<T>&, std::size_t n, T* out);
    void (*affine)(const Affine<T>&, const T* in, T* out, Upcoming);
    void (*map)(const Mapping<T>&, const T* in, T* out);
    /// Gives every sample the same n values.
    void (*repeat)(const T* values, std::size_t n, T* out);
    void (*sum)(const SparseSum<T>&, const T* in, T* scores);
    /// `map` and `sum`, for relu, squared_relu or clip with a scale, where few entries share a
    /// column. `spare` has the size of `in`.
    void (*map_and_sum)(const Mapping<T>&, const SparseSum<T>&, const T* in, T* spare, T* scores);
    void (*vote)(const Votes<T>&, const T* margins, T* spare, T* scores);

    /// The first best class of each sample; false if a score isn't finite.
    bool (*best)(const T* scores, std::size_t n_classes, std::int32_t* best);
    /// Whether every sample's best score leads all its others by more than `lead`.
    bool (*leads)(const T* scores, std::size_t n_classes, T lead);
};

template <class T>
struct Kernels {
    Layout<T> row, tile;

    /// out += the weights of the given inputs, times their values.
    void (*add_sparse_row)(const Affine<T>&, const std::size_t* inputs, const T* values,
                           std::size_t n, T* out);
    /// Faster than `affine` for one output, but rounds differently.
    T (*dot)(const T* a, const T* b, std::size_t n);

    std::size_t lanes() const { return tile.width / 2; }
};

template <class T>
const Kernels<T>& kernels_for() {
    return active_table<Kernels<T>>();
}

}  // namespace ecoc::simd
