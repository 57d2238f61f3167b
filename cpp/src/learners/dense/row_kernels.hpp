// The kernels that read training rows.
#pragma once

#include "learners/dense/kernels.hpp"
#include "learners/common/vector_loops.hpp"

namespace ecoc::learners {
namespace {

/// Enough independent sums to keep the multipliers busy, in a loop that waits for its loads.
constexpr size_t n_sums = 8;

template <class T>
const T* row_of(const ChosenRows& chosen, size_t r) {
    return static_cast<const T*>(chosen.values) + chosen.rows[r] * chosen.length;
}

template <class T>
double dot_and_fetch_of(const ChosenRows& chosen, const double* vector) {
    return dot(row_of<T>(chosen, 0), vector, chosen.length, row_of<T>(chosen, 1));
}

template <class T>
void dots_of(const ChosenRows& chosen, const double* vector, double offset, double* out) {
    constexpr size_t group = lanes < 4 ? 4 : lanes;
    size_t r = 0;
    for (; r + group <= chosen.count; r += group) {
        const T* rows[group];
        V sums[group];
        for (size_t k = 0; k < group; ++k) {
            rows[k] = row_of<T>(chosen, r + k);
            sums[k] = V::all(0);
        }
        for_each_vector(0, chosen.length, [&](auto load, auto) {
            const V part = load(vector);
            for (size_t k = 0; k < group; ++k) sums[k] = mul_add(load(rows[k]), part, sums[k]);
        });
        for (size_t k = 0; k < group; k += lanes)
            (V::totals(sums + k) + V::all(offset)).store(out + r + k);
    }
    for (; r < chosen.count; ++r) out[r] = offset + dot(row_of<T>(chosen, r), vector, chosen.length);
}

// Adds multiples of rows to sum[first ..], n_vectors at a time while they fit. Returns the end.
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

template <class T>
void add_rows_of(const ChosenRows& chosen, const double* factors, double* sum) {
    const size_t length = chosen.length;
    if (chosen.count == 1) return add_multiple(row_of<T>(chosen, 0), factors[0], sum, length);
    const size_t group = length > 128 ? 4 : 32;  // the prefetcher follows only a few long rows
    for (size_t first = 0; first < chosen.count; first += group) {
        const size_t count = lesser(chosen.count - first, group);
        const auto row_at = [&](size_t r) { return row_of<T>(chosen, first + r); };
        const auto factor_at = [&](size_t r) { return factors[first + r]; };
        const size_t whole = add_columns<n_sums>(row_at, factor_at, count, 0, length, sum);
        for_each_vector(whole, length, [&](auto load, auto store) {
            V rest = load(sum);
            for (size_t r = 0; r < count; ++r)
                rest = mul_add(V::all(factor_at(r)), load(row_at(r)), rest);
            store(rest, sum);
        });
    }
}

template <class T>
void add_squares_of(const ChosenRows& chosen, const double* factors, double* sum) {
    for (size_t r = 0; r < chosen.count; ++r) {
        const T* row = row_of<T>(chosen, r);
        const double factor = factors[r];
        for (size_t i = 0; i < chosen.length; ++i) sum[i] += factor * row[i] * row[i];
    }
}

}  // namespace
}  // namespace ecoc::learners
