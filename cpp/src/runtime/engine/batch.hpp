#pragma once

#include "ecoc/rows.hpp"
#include "runtime/engine/scratch.hpp"

namespace ecoc::detail {

/// Wider rows are copied one at a time, as a tile of them would no longer fit the cache.
inline constexpr std::size_t most_tiled_inputs = 16384;

/// Whether a sum is finite, with room for others like it to be larger. A NaN or infinite input
/// reaches every sum, even through a weight of zero, so one stands for all the inputs.
template <class T>
bool is_tame(T sum) {
    return std::abs(sum) < T(sizeof(T) == 4 ? 1e30 : 1e290);
}

template <class T>
bool are_tame(const T* sums, std::size_t n) {
    int n_wild = 0;
    for (std::size_t r = 0; r < n; ++r) n_wild += !is_tame(sums[r]);
    return n_wild == 0;
}

/// Rough times in cycles, of a row alone and of a tile however few rows it holds. They decide
/// which is quicker for a small batch.
struct Cost {
    float row, tile;

    static Cost of_product(std::size_t n_inputs, std::size_t n_outputs, std::size_t lanes) {
        const auto d = float(n_inputs), L = float(n_outputs);
        return {d * (1.2f + 0.8f * L / float(lanes)), d * 1.13f * (L + 4)};
    }
    friend Cost operator+(Cost a, Cost b) { return {a.row + b.row, a.tile + b.tile}; }
};

/// Rows that go through the stages together: one alone, or up to a tile.
template <class T>
struct Batch {
    const Rows& rows;
    std::size_t first, n;
    const simd::Layout<T>& layout;
    Scratch scratch;

    bool is_tile() const { return layout.width > 1; }

    /// Whether the rows can be used where they lie, as values of this type.
    template <class Value>
    bool holds() const {
        return !rows.is_sparse() && rows.scalar == scalar_of<Value>() && rows.feature_stride == 1;
    }
    template <class Value>
    simd::Samples<Value> in_place() const {
        return {static_cast<const Value*>(rows.values) + std::ptrdiff_t(first) * rows.row_stride,
                rows.row_stride, n};
    }

    /// The next batch's memory, if it follows this one's.
    simd::Upcoming upcoming() const {
        if (rows.is_sparse() || rows.feature_stride != 1 ||
            rows.row_stride != std::ptrdiff_t(rows.n_features) || first + 2 * n > rows.n_rows)
            return {scratch, 0};
        return rows.visit([&](const auto* values) -> simd::Upcoming {
            return {values + (first + n) * rows.n_features, n * rows.n_features * sizeof *values};
        });
    }
};

/// Gives a batch's rows as dense values of T: in place, or else converted into scratch space.
template <class T>
class RowReader {
public:
    RowReader(std::size_t n_features, ScratchLayout& layout)
        : stride_(padded(n_features)),
          copies_(layout.reserve<T>(reads_tiles() ? tile_length<T>(n_features) : stride_)) {}

    bool reads_tiles() const { return stride_ <= most_tiled_inputs; }

    simd::Samples<T> read(const Batch<T>& batch) const {
        if (batch.template holds<T>()) return batch.template in_place<T>();
        return {copy(batch), std::ptrdiff_t(stride_), batch.n};
    }

    T* copy(const Batch<T>& batch) const {
        T* copies = copies_.in(batch.scratch);
        for (std::size_t r = 0; r < batch.n; ++r)
            batch.rows.read_row(batch.first + r, copies + r * stride_);
        return copies;
    }

private:
    std::size_t stride_;
    Buffer<T> copies_;
};

}  // namespace ecoc::detail
