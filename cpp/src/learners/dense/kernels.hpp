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
    /// How many rows of the list, which may go on past `count`, to fetch ahead into the cache.
    std::size_t n_fetched = 0;
};

/// Panels are those of MatrixKernels.
struct DenseKernels {
    /// Of the first row.
    double (*squared_norm)(const ChosenRows& rows);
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
    /// Makes the panel's rows columns first .. first + count - 1 of the rows (row r, last).
    void (*pack_transposed)(const ChosenRows& rows, double last, std::size_t first,
                            std::size_t count, double* panel);
};

const DenseKernels& dense_kernels();

}  // namespace ecoc::learners
