// The kernels that build, factor and solve with symmetric matrices.
#pragma once

#include <math.h>

#include "learners/dense/row_kernels.hpp"

namespace ecoc::learners {
namespace {

constexpr size_t strip = lanes < 4 ? 4 : lanes;
// A tile of sums is a strip high, and takes three quarters of the registers, or half if a product
// needs one before it is added.
constexpr size_t tile_sums = simd::compiled_set == simd::InstructionSet::portable
                                 ? simd::n_registers / 2
                                 : simd::n_registers * 3 / 4;
constexpr size_t tile_strips = tile_sums * lanes / (strip * strip);

template <class T>
void pack_of(const ChosenRows& chosen, const double* factors, double last, double* panel) {
    const size_t length = chosen.length, whole = length / strip * strip;
    double ending[strip] = {};
    ending[length - whole] = last;
    for (size_t r = 0; r < chosen.count; ++r) {
        const T* row = row_of<T>(chosen, r);
        const V factor = V::all(factors[r]);
        double* out = panel + r * strip;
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
void pack_transposed_of(const ChosenRows& chosen, const double* factors, double last, size_t first,
                        size_t count, double* panel) {
    const size_t end = lesser(first + count, chosen.length);
    for (size_t r = 0; r < chosen.count; r += strip, panel += count * strip) {
        const T* rows[strip];
        double scales[strip];
        for (size_t k = 0; k < strip; ++k) {
            const bool is_padding = r + k >= chosen.count;
            rows[k] = row_of<T>(chosen, is_padding ? r : r + k);
            scales[k] = is_padding ? 0 : factors[r + k];
        }
        for (size_t i = first; i < end; ++i)
            for (size_t k = 0; k < strip; ++k) panel[(i - first) * strip + k] = scales[k] * rows[k][i];
        if (end < first + count)
            for (size_t k = 0; k < strip; ++k) panel[(end - first) * strip + k] = scales[k] * last;
    }
}

// One tile of add_products, a strip high and n_strips wide, summed in registers.
template <size_t n_strips>
void add_tile(const double* left, const double* right, size_t count, double sign, double* tile,
              size_t stride) {
    constexpr size_t n_vectors = n_strips * strip / lanes;
    V sums[strip][n_vectors];
    for (size_t i = 0; i < strip; ++i)
        for (size_t v = 0; v < n_vectors; ++v) sums[i][v] = V::all(0);
    const size_t length = count * strip;
    for (size_t at = 0; at < length; at += strip) {
        V parts[n_vectors];
        for (size_t v = 0; v < n_vectors; ++v)
            parts[v] = V::load(right + v * lanes / strip * length + at + v * lanes % strip);
        for (size_t i = 0; i < strip; ++i) {
            const V factor = V::all(left[at + i]);
            for (size_t v = 0; v < n_vectors; ++v)
                sums[i][v] = mul_add(factor, parts[v], sums[i][v]);
        }
    }
    for (size_t i = 0; i < strip; ++i)
        for (size_t v = 0; v < n_vectors; ++v) {
            double* out = tile + i * stride + v * lanes;
            mul_add(V::all(sign), sums[i][v], V::load(out)).store(out);
        }
}

// The tiles of strips first .. first + n_strips - 1, from the top down to the diagonal.
template <size_t n_strips>
void add_tiles(const double* panel, size_t count, size_t top, size_t first, double sign,
               double* matrix, size_t stride) {
    const size_t length = count * strip;
    for (size_t s = top; s <= first; ++s)
        add_tile<n_strips>(panel + s * length, panel + first * length, count, sign,
                           matrix + (s * stride + first) * strip, stride);
    if constexpr (n_strips > 1)
        add_tiles<n_strips - 1>(panel, count, first + 1, first + 1, sign, matrix, stride);
}

void add_products(const double* panel, size_t count, size_t n_strips, double sign, double* matrix,
                  size_t stride) {
    size_t first = 0;
    for (; first < n_strips % tile_strips; ++first)
        add_tiles<1>(panel, count, 0, first, sign, matrix, stride);
    for (; first < n_strips; first += tile_strips)
        add_tiles<tile_strips>(panel, count, 0, first, sign, matrix, stride);
}

void factor_rows(double* matrix, size_t stride, size_t width, size_t count,
                 const double* least_pivots) {
    for (size_t j = 0; j < count; ++j) {
        double* row = matrix + j * stride;
        const size_t first = j / lanes * lanes;
        add_columns<n_sums>([&](size_t r) { return matrix + r * stride; },
                                          [&](size_t r) { return -matrix[r * stride + j]; }, j,
                                          first, width, row);
        const double reciprocal = 1 / ::sqrt(row[j] > least_pivots[j] ? row[j] : least_pivots[j]);
        for (size_t i = first; i < width; i += lanes)
            (V::all(reciprocal) * V::load(row + i)).store(row + i);
        row[j] = reciprocal;
    }
}

void solve(const double* factor, size_t stride, size_t size, double* vector) {
    for (size_t j = 0; j < size; ++j) {
        const double* row = factor + j * stride;
        const double value = vector[j] *= row[j];
        // Whole vectors start at the same places for every j, so that loads meet earlier stores.
        size_t i = j + 1;
        for (; i % lanes != 0 && i < size; ++i) vector[i] -= value * row[i];
        add_multiple(row + i, -value, vector + i, size - i);
    }
    for (size_t j = size; j-- > 0;) {
        const double* row = factor + j * stride;
        // The newest values are read singly, so that the long sum needn't wait for them.
        size_t i = lesser(j + 8, size);
        double value = vector[j] - dot(row + i, vector + i, size - i);
        while (--i > j) value -= row[i] * vector[i];
        vector[j] = value * row[j];
    }
}

}  // namespace
}  // namespace ecoc::learners
