// A plan's elementwise maps. Included after a vec_*.hpp.
#pragma once

#include "simd/affine_kernels.hpp"

namespace ecoc::simd {
namespace {

template <class T, int Length>
struct Series {
    T coefficients[Length];

    Vec<T> at(Vec<T> x) const {
        Vec<T> sum = Vec<T>::all(coefficients[Length - 1]);
        for (int i = Length - 2; i >= 0; --i) sum = mul_add(sum, x, Vec<T>::all(coefficients[i]));
        return sum;
    }
};

template <class T, int Length>
constexpr Series<T, Length> reciprocal_factorials() {
    Series<T, Length> series{};
    double factorial = 1;
    for (int i = 0; i < Length; factorial *= ++i) series.coefficients[i] = T(1 / factorial);
    return series;
}

template <class T, int Length>
constexpr Series<T, Length> two_over_odd_numbers() {
    Series<T, Length> series{};
    for (int i = 0; i < Length; ++i) series.coefficients[i] = T(2.0 / (2 * i + 1));
    return series;
}

// exp(z) = 2^n exp(z - n ln 2), with n the integer nearest to z / ln 2.
template <class T>
inline Vec<T> exponential(Vec<T> z) {
    using V = Vec<T>;
    constexpr bool narrow = sizeof(T) == 4;
    // Within these bounds, sums of the results neither overflow nor turn subnormal.
    constexpr T bound = narrow ? 60 : 600;
    // Adding this rounds to an integer, and leaves n's biased exponent in the low bits.
    constexpr T rounder = T(narrow ? 0x1.8p23 + 127 : 0x1.8p52 + 1023);
    // ln 2 in two parts, the first so short that n times it is exact.
    constexpr T ln2_head = T(0.693145751953125), ln2_tail = T(1.42860682030941723212e-6);
    static constexpr auto taylor = reciprocal_factorials<T, narrow ? 8 : 14>();

    const V bounded = min(max(z, V::all(-bound)), V::all(bound));
    const V rounded = mul_add(bounded, V::all(T(1.44269504088896340736)), V::all(rounder));
    const V n = rounded - V::all(rounder);
    const V rest = mul_add(n, V::all(-ln2_tail), mul_add(n, V::all(-ln2_head), bounded));
    return if_at_least(z, V::all(-bound), taylor.at(rest) * rounded.low_bits_as_exponent(),
                       V::all(0));
}

// log(1 + exp(z)) = max(z, 0) + 2 atanh(e / (2 + e)), with e = exp(-|z|).
template <class T>
inline Vec<T> softplus(Vec<T> z) {
    using V = Vec<T>;
    static constexpr auto atanh = two_over_odd_numbers<T, sizeof(T) == 4 ? 7 : 17>();
    const V e = exponential(min(z, V::all(0) - z));
    const V s = e / (V::all(2) + e);
    return mul_add(s, atanh.at(s * s), max(z, V::all(0)));
}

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
