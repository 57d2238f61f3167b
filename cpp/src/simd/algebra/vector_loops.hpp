// Loops over doubles that the kernels are made of. Only a *_simd.cpp includes this.
#pragma once

#include "simd/vec.hpp"

namespace ecoc {
namespace {

using simd::lesser;
using std::size_t;
using V = simd::Vec<double>;

constexpr size_t lanes = V::lanes;
constexpr size_t cache_line = 64;
/// MatrixKernels::strip
constexpr size_t strip = lanes < 4 ? 4 : lanes;
/// Enough independent sums to keep the multipliers busy, in a loop that waits for its loads.
constexpr size_t n_sums = 8;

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

template <class T, class U>
double dot(const T* row, const U* vector, size_t length, const T* next_row = nullptr) {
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

/// Adds multiples of rows to sum[first ..], n_vectors at a time while they fit. Returns the end.
template <size_t n_vectors, class RowAt, class FactorAt>
size_t add_columns(RowAt row_at, FactorAt factor_at, size_t count, size_t first, size_t length,
                   double* sum) {
    for (; first + n_vectors * lanes <= length; first += n_vectors * lanes) {
        V sums[n_vectors];
        for (size_t v = 0; v < n_vectors; ++v) sums[v] = V::load(sum + first + v * lanes);
        for (size_t r = 0; r < count; ++r) {
            const auto* row = row_at(r) + first;
            const V factor = V::all(factor_at(r));
            for (size_t v = 0; v < n_vectors; ++v)
                sums[v] = mul_add(factor, V::load(row + v * lanes), sums[v]);
        }
        for (size_t v = 0; v < n_vectors; ++v) sums[v].store(sum + first + v * lanes);
    }
    if constexpr (n_vectors > 1)
        return add_columns<n_vectors / 2>(row_at, factor_at, count, first, length, sum);
    else
        return first;
}

}  // namespace
}  // namespace ecoc
