// What the kernels for tiles share, whatever the type of their weights.
#pragma once

#include <cstring>

#include "simd/kernels.hpp"
#include "simd/vec.hpp"

namespace ecoc::simd {
namespace {

template <class T>
constexpr std::size_t tile_rows = 2 * Vec<T>::lanes;

/// The outputs whose sums for a tile stay in registers.
constexpr std::size_t block_outputs = compiled_set == InstructionSet::portable ? 5 : 6;

constexpr std::size_t n_blocks(std::size_t n_outputs) {
    return (n_outputs + block_outputs - 1) / block_outputs;
}

/// Spreads the fetching of upcoming memory evenly over the steps of a loop.
class Fetcher {
public:
    Fetcher(Upcoming upcoming, std::size_t n_steps)
        : next_(reinterpret_cast<std::uintptr_t>(upcoming.start)),
          stride_(upcoming.n_bytes ? (upcoming.n_bytes + n_steps - 1) / n_steps : 0) {}

    void step() {
        prefetch_far(reinterpret_cast<const void*>(next_));
        next_ += stride_;
    }

private:
    std::uintptr_t next_, stride_;  // not a pointer, since it may run past the end
};

template <class T>
ECOC_APART void arrange_tile(const Samples<T>& samples, std::size_t n, T* tile) {
    using V = Vec<T>;
    const T* row = samples.values;
    for (std::size_t half = 0; half < tile_rows<T>; half += V::lanes, tile += V::lanes) {
        const T* rows[V::lanes];
        for (std::size_t r = 0; r < V::lanes; ++r) {
            rows[r] = row;
            if (half + r + 1 < samples.n) row += samples.stride;
        }
        if (n < V::strip) {
            for (std::size_t i = 0; i < n; ++i)
                for (std::size_t r = 0; r < V::lanes; ++r)
                    std::memcpy(tile + i * tile_rows<T> + r, rows[r] + i, sizeof(T));
            continue;
        }
        for (std::size_t next = 0; next < n; next += V::strip) {
            const std::size_t i = lesser(next, n - V::strip);  // the last strip overlaps
            V columns[V::strip];
            V::transpose([&](std::size_t r) { return rows[r] + i; }, columns);
            for (std::size_t c = 0; c < V::strip; ++c)
                columns[c].store(tile + (i + c) * tile_rows<T>);
        }
    }
}

}  // namespace
}  // namespace ecoc::simd
