// Loops over doubles that the kernels are made of. Only a *_simd.cpp includes this.
#pragma once

#include "simd/vec.hpp"

namespace ecoc::learners {
namespace {

using simd::lesser;
using std::size_t;
using V = simd::Vec<double>;

constexpr size_t lanes = V::lanes;
constexpr size_t cache_line = 64;

inline V load_first(const double* from, size_t n) { return V::load_first(from, n); }
inline V load_first(const float* from, size_t n) {
    float padded[simd::Vec<float>::lanes];
    simd::Vec<float>::load_first(from, n).store(padded);
    return V::load(padded);
}

/// Calls function(load, store) for each vector of values first .. end - 1, the last one padded with
/// zeros.
template <class Function>
inline void for_each_vector(size_t first, size_t end, Function function) {
    size_t i = first;
    for (; i + lanes <= end; i += lanes)
        function([i](const auto* from) { return V::load(from + i); },
                 [i](V values, double* to) { values.store(to + i); });
    if (i < end)
        function([=](const auto* from) { return load_first(from + i, end - i); },
                 [=](V values, double* to) { values.store_first(to + i, end - i); });
}

template <class T>
double dot(const T* row, const double* vector, size_t length, const T* next_row = nullptr) {
    V sums[4] = {V::all(0), V::all(0), V::all(0), V::all(0)};
    size_t i = 0;
    for (; i + 4 * lanes <= length; i += 4 * lanes) {
        if (next_row)
            for (size_t ahead = 0; ahead < 4 * lanes; ahead += cache_line / sizeof(T))
                simd::prefetch_far(next_row + i + ahead);
        for (size_t v = 0; v < 4; ++v)
            sums[v] =
                mul_add(V::load(row + i + v * lanes), V::load(vector + i + v * lanes), sums[v]);
    }
    for_each_vector(i, length,
                    [&](auto load, auto) { sums[0] = mul_add(load(row), load(vector), sums[0]); });
    return ((sums[0] + sums[1]) + (sums[2] + sums[3])).total();
}

template <class T>
void add_multiple(const T* row, double factor, double* sum, size_t length) {
    const V factors = V::all(factor);
    for_each_vector(0, length, [=](auto load, auto store) {
        store(mul_add(factors, load(row), load(sum)), sum);
    });
}

}  // namespace
}  // namespace ecoc::learners
