// The inner loops that build, factor and solve with symmetric matrices, compiled once for each
// instruction set.
#pragma once

#include <cstddef>

namespace ecoc {

/// A panel of `count` rows is stored in strips of columns: entry (r, i) is at
/// (i / strip * count + r) * strip + i % strip. Of a square matrix, only the upper triangle counts.
/// A Cholesky factor U has reciprocals on its diagonal.
struct MatrixKernels {
    /// Matrices and panels are padded to a multiple of this many columns.
    std::size_t strip;
    /// matrix += sign * panel' panel, in the strips from `first` up to `end`
    void (*add_products)(const double* panel, std::size_t count, std::size_t first, std::size_t end,
                         double sign, double* matrix, std::size_t stride);
    /// Turns the first `count` rows of a matrix, `width` wide, into rows of U. Pivots are raised to
    /// `least_pivots`.
    void (*factor_rows)(double* matrix, std::size_t stride, std::size_t width, std::size_t count,
                        const double* least_pivots);
    /// Overwrite `vector` with the x of U' x = vector, and of U x = vector.
    void (*solve_lower)(const double* factor, std::size_t stride, std::size_t size, double* vector);
    void (*solve_upper)(const double* factor, std::size_t stride, std::size_t size, double* vector);
    /// solve_lower for each column of a panel, in its rows from `first` to first + strip - 1.
    /// `factor` holds those columns of U as one strip.
    void (*solve_panel)(const double* factor, std::size_t first, double* panel, std::size_t count,
                        std::size_t n_strips);
};

const MatrixKernels& matrix_kernels();

}  // namespace ecoc
