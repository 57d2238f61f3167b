// The kernels that read training rows.
#pragma once

#include "learners/dense/kernels.hpp"
#include "simd/algebra/vector_loops.hpp"

namespace ecoc::learners {
namespace {

template <class T>
const T* row_of(const ChosenRows& chosen, size_t r) {
    return static_cast<const T*>(chosen.values) + chosen.rows[r] * chosen.length;
}

// Row r, or the last that is to be fetched.
template <class T>
const T* later_row(const ChosenRows& chosen, size_t r) {
    return row_of<T>(chosen, lesser(r, chosen.n_fetched - 1));
}

template <class T>
inline void fetch(const T* values, size_t count) {
    for (size_t i = 0; i < count; i += cache_line / sizeof(T)) simd::prefetch_far(values + i);
}

template <class T>
double squared_norm_of(const ChosenRows& chosen) {
    return dot(row_of<T>(chosen, 0), row_of<T>(chosen, 0), chosen.length);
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
        const auto add_products = [&](auto load, auto) {
            const V part = load(vector);
            for (size_t k = 0; k < group; ++k) sums[k] = mul_add(load(rows[k]), part, sums[k]);
        };
        constexpr size_t line = cache_line / sizeof(T);
        size_t i = 0;
        if (chosen.n_fetched > 0) {
            const T* next[group];
            for (size_t k = 0; k < group; ++k) next[k] = later_row<T>(chosen, r + group + k);
            for (; i + line <= chosen.length; i += line) {
                for (size_t k = 0; k < group; ++k) simd::prefetch_far(next[k] + i);
                for (size_t at = i; at < i + line; at += lanes)
                    add_products([at](const auto* from) { return V::load(from + at); }, 0);
            }
        }
        for_each_vector(i, chosen.length, add_products);
        for (size_t k = 0; k < group; k += lanes)
            (V::totals(sums + k) + V::all(offset)).store(out + r + k);
    }
    for (; r < chosen.count; ++r)
        out[r] = offset + dot(row_of<T>(chosen, r), vector, chosen.length);
}

template <class T>
void add_rows_of(const ChosenRows& chosen, const double* factors, double* sum) {
    const size_t length = chosen.length;
    if (chosen.count == 1) return add_multiple(row_of<T>(chosen, 0), factors[0], sum, length);
    const size_t group = chosen.n_fetched > 0 ? 4 : 32;
    for (size_t first = 0; first < chosen.count; first += group) {
        const size_t count = lesser(chosen.count - first, group);
        const auto row_at = [&](size_t r) { return row_of<T>(chosen, first + r); };
        const auto factor_at = [&](size_t r) { return factors[first + r]; };
        constexpr size_t piece = n_sums * lanes;
        size_t whole = 0;
        if (chosen.n_fetched > 0)
            for (; whole + piece <= length; whole += piece) {
                for (size_t r = 0; r < count; ++r)
                    fetch(later_row<T>(chosen, first + group + r) + whole, piece);
                add_columns<n_sums>(row_at, factor_at, count, whole, whole + piece, sum);
            }
        whole = add_columns<n_sums>(row_at, factor_at, count, whole, length, sum);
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
        const V factor = V::all(factors[r]);
        for_each_vector(0, chosen.length, [=](auto load, auto store) {
            store(mul_add(factor * load(row), load(row), load(sum)), sum);
        });
    }
}

template <class T>
void pack_of(const ChosenRows& chosen, const double* factors, double last, double* panel) {
    const size_t length = chosen.length, whole = length / strip * strip;
    double ending[strip] = {};
    ending[length - whole] = last;
    for (size_t r = 0; r < chosen.count; ++r) {
        const T* row = row_of<T>(chosen, r);
        const V factor = V::all(factors[r]);
        double* out = panel + r * strip;
        if (chosen.n_fetched > 0) fetch(later_row<T>(chosen, r + 2), length);
        for (size_t i = 0; i < whole; i += strip, out += chosen.count * strip)
            for (size_t k = 0; k < strip; k += lanes)
                (factor * V::load(row + i + k)).store(out + k);
        for (size_t k = 0; k < strip; k += lanes) {
            V values = V::load(ending + k);
            if (whole + k < length)
                values = values + load_first(row + whole + k, lesser(length - whole - k, lanes));
            (factor * values).store(out + k);
        }
    }
}

template <class T>
void pack_transposed_of(const ChosenRows& chosen, double last, size_t first, size_t count,
                        double* panel) {
    const size_t n_values = lesser(count, chosen.length - first);
    for (size_t r = 0; r < chosen.count; r += strip, panel += count * strip) {
        const size_t n_rows = lesser(strip, chosen.count - r);
        const T* rows[strip];
        for (size_t k = 0; k < strip; ++k) {
            rows[k] = row_of<T>(chosen, k < n_rows ? r + k : r) + first;
            if (chosen.n_fetched > 0) fetch(later_row<T>(chosen, r + strip + k) + first, n_values);
        }
        size_t i = 0;
        for (; i + V::strip <= n_values; i += V::strip)
            for (size_t k = 0; k < strip; k += lanes) {
                double wide[lanes][V::strip];
                for (size_t lane = 0; lane < lanes; ++lane)
                    for (size_t c = 0; c < V::strip; ++c) wide[lane][c] = rows[k + lane][i + c];
                V columns[V::strip];
                V::transpose([&](size_t lane) { return wide[lane]; }, columns);
                for (size_t c = 0; c < V::strip; ++c) columns[c].store(panel + (i + c) * strip + k);
            }
        for (; i < count; ++i)
            for (size_t k = 0; k < strip; ++k)
                panel[i * strip + k] = i < n_values ? rows[k][i] : last;
    }
}

}  // namespace
}  // namespace ecoc::learners
