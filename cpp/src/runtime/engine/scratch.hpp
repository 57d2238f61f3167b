// Scratch space is laid out once, when an engine is built; each thread then brings its own block.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/require.hpp"
#include "simd/kernels.hpp"

namespace ecoc::detail {

inline constexpr std::size_t cache_line = 64;

using Scratch = unsigned char*;

constexpr std::size_t round_up(std::size_t n, std::size_t multiple) {
    return (n + multiple - 1) / multiple * multiple;
}

/// The length of a row buffer for n values.
constexpr std::size_t padded(std::size_t n) { return round_up(n, simd::max_lanes); }

/// The length of a buffer for n values of each sample, in any layout.
template <class T>
std::size_t tile_length(std::size_t n) {
    return padded(n) * simd::kernels_for<T>().tile.width;
}

/// `values` in the engine's precision, filled with zeros to a row buffer of at least n.
template <class T, class Source>
ECOC_SETUP std::vector<T> padded_copy(const std::vector<Source>& values, std::size_t n = 0) {
    std::vector<T> copy(padded(std::max(n, values.size())) + simd::max_lanes);
    for (std::size_t i = 0; i < values.size(); ++i) copy[i] = T(values[i]);
    return copy;
}

template <class T>
T* next_cache_line(T* start) {
    const auto address = reinterpret_cast<std::uintptr_t>(start);
    return start + (round_up(address, cache_line) - address) / sizeof(T);
}

/// Sizes `storage` for n zeros that start on a cache line, since a vector that straddles two lines
/// takes twice as long to load.
template <class T>
T* aligned_zeros(std::vector<T>& storage, std::size_t n) {
    storage = std::vector<T>(n + 2 * cache_line / sizeof(T));
    return next_cache_line(storage.data());
}

template <class T>
struct Buffer {
    std::size_t offset = 0;
    T* in(Scratch scratch) const { return reinterpret_cast<T*>(scratch + offset); }
};

class ScratchLayout {
public:
    template <class T>
    Buffer<T> reserve(std::size_t count) {
        const Buffer<T> buffer{n_bytes_};
        n_bytes_ += round_up(count * sizeof(T), cache_line);
        return buffer;
    }
    std::size_t n_bytes() const { return n_bytes_; }

private:
    std::size_t n_bytes_ = 0;
};

}  // namespace ecoc::detail
