// A plan's elementwise maps.
#pragma once

#include "simd/math.hpp"
#include "simd/tile.hpp"

namespace ecoc::simd {
namespace {

template <class T, class Loop>
void with_piecewise_map(Map map, const Loop& loop) {
    using V = Vec<T>;
    if (map == Map::relu) return loop([](V z) { return max(V::all(0), z); });
    if (map == Map::clip) return loop([](V z) { return min(V::all(1), max(V::all(-1), z)); });
    loop([](V z) { return max(V::all(0), z) * max(V::all(0), z); });
}

template <class T, class Loop>
void with_map(Map map, const Loop& loop) {
    using V = Vec<T>;
    switch (map) {
        case Map::identity: return loop([](V z) { return z; });
        case Map::sign:
            return loop([](V z) { return if_at_least(z, V::all(0), V::all(1), V::all(-1)); });
        case Map::square: return loop([](V z) { return z * z; });
        case Map::exp: return loop([](V z) { return exponential(z); });
        case Map::softplus: return loop([](V z) { return softplus(z); });
        default: return with_piecewise_map<T>(map, loop);
    }
}

template <class T>
void map_tile(const Mapping<T>& mapping, const T* in, T* out) {
    using V = Vec<T>;
    const std::size_t n_values = mapping.n * tile_rows<T>;
    if (mapping.scale) {
        for (std::size_t j = 0; j < mapping.n; ++j)
            for (std::size_t at = j * tile_rows<T>, half = 0; half < 2; ++half, at += V::lanes)
                mul_add(V::load(in + at), V::all(mapping.scale[j]), V::all(mapping.shift[j]))
                    .store(out + at);
        in = out;
    }
    with_map<T>(mapping.map, [=](auto map) {
        for (std::size_t at = 0; at < n_values; at += V::lanes)
            map(V::load(in + at)).store(out + at);
    });
}

template <class T>
void map_row(const Mapping<T>& mapping, const T* in, T* out) {
    using V = Vec<T>;
    const std::size_t n = mapping.n;
    const T *scale = mapping.scale, *shift = mapping.shift;
    with_map<T>(mapping.map, [=](auto map) {
        for (std::size_t j = 0; j < n; j += V::lanes) {
            const V z = V::load(in + j);
            map(scale ? mul_add(z, V::load(scale + j), V::load(shift + j)) : z).store(out + j);
        }
    });
}

}  // namespace
}  // namespace ecoc::simd
