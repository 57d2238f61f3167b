// The dense solver's inner loops, compiled once for each instruction set.
#pragma once

#include <cstddef>

namespace ecoc::learners {

/// Some rows of a contiguous matrix.
struct ChosenRows {
    const void* values;
    bool is_float;  // rather than double
    std::size_t length;
    const std::size_t* rows;
    std::size_t count;
};

/// A panel of `count` rows is stored in strips of columns: entry (r, i) is at
/// (i / strip * count + r) * strip + i % strip. Of a square matrix, only the upper triangle counts.
struct DenseKernels {
    /// Matrices and panels are padded to a multiple of this many columns.
    std::size_t strip;
    /// out[r] = offset + row r . vector
    void (*dots)(const ChosenRows& rows, const double* vector, double offset, double* out);
    /// Returns the first of two rows . vector, and meanwhile fetches the second into the cache.
    double (*dot_and_fetch)(const ChosenRows& rows, const double* vector);
    /// sum += the sum over r of factors[r] * row r
    void (*add_rows)(const ChosenRows& rows, const double* factors, double* sum);
    /// sum[i] += the sum over r of factors[r] * (row r)[i]^2
    void (*add_squares)(const ChosenRows& rows, const double* factors, double* sum);
    /// Makes row r of the panel factors[r] * (row r, last).
    void (*pack)(const ChosenRows& rows, const double* factors, double last, double* panel);
    /// Makes the panel's rows columns first .. first + count - 1 of what `pack` would make.
    void (*pack_transposed)(const ChosenRows& rows, const double* factors, double last,
                            std::size_t first, std::size_t count, double* panel);
    /// matrix += sign * panel' panel
    void (*add_products)(const double* panel, std::size_t count, std::size_t n_strips, double sign,
                         double* matrix, std::size_t stride);
    /// Turns the first `count` rows of a matrix, `width` wide, into rows of its Cholesky factor U,
    /// with reciprocals on the diagonal. Pivots are raised to `least_pivots`.
    void (*factor_rows)(double* matrix, std::size_t stride, std::size_t width, std::size_t count,
                        const double* least_pivots);
    /// Overwrites `vector` with the x of U' U x = vector.
    void (*solve)(const double* factor, std::size_t stride, std::size_t size, double* vector);
};

const DenseKernels& dense_kernels();

}  // namespace ecoc::learners
