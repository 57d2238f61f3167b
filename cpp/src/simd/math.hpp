// Functions of vectors that training and prediction share.
#pragma once

#include "simd/vec.hpp"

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

/// rest + log(1 + x), which is 2 atanh(x / (2 + x)), for x from 0 to 1.
template <class T>
inline Vec<T> log_of_one_plus(Vec<T> x, Vec<T> rest = Vec<T>::all(0)) {
    static constexpr auto atanh = two_over_odd_numbers<T, sizeof(T) == 4 ? 7 : 17>();
    const Vec<T> s = x / (Vec<T>::all(2) + x);
    return mul_add(s, atanh.at(s * s), rest);
}

/// log(1 + exp(z))
template <class T>
inline Vec<T> softplus(Vec<T> z) {
    const Vec<T> zero = Vec<T>::all(0);
    return log_of_one_plus(exponential(min(z, zero - z)), max(z, zero));
}

template <class T>
bool is_finite(Vec<T> values) {
    return at_least_bits(values - values, Vec<T>::all(0)) == (1u << Vec<T>::lanes) - 1;
}

}  // namespace
}  // namespace ecoc::simd
