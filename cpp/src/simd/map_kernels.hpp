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
ECOC_APART void map_values(Map map, const T* in, std::size_t n, T* out) {
    using V = Vec<T>;
    with_map<T>(map, [=](auto function) {
        for (std::size_t at = 0; at < n; at += V::lanes) function(V::load(in + at)).store(out + at);
    });
}

template <class T>
void map_tile(const Mapping<T>& mapping, const T* in, T* out) {
    using V = Vec<T>;
    for (std::size_t j = 0; mapping.scale && j < mapping.n; ++j)
        for (std::size_t at = j * tile_rows<T>, half = 0; half < 2; ++half, at += V::lanes)
            mul_add(V::load(in + at), V::all(mapping.scale[j]), V::all(mapping.shift[j]))
                .store(out + at);
    map_values(mapping.map, mapping.scale ? out : in, mapping.n * tile_rows<T>, out);
}

template <class T>
void map_row(const Mapping<T>& mapping, const T* in, T* out) {
    using V = Vec<T>;
    const T *scale = mapping.scale, *shift = mapping.shift;
    for (std::size_t j = 0, n = scale ? mapping.n : 0; j < n; j += V::lanes)
        mul_add(V::load(in + j), V::load(scale + j), V::load(shift + j)).store(out + j);
    map_values(mapping.map, scale ? out : in, mapping.n, out);
}

}  // namespace
}  // namespace ecoc::simd
