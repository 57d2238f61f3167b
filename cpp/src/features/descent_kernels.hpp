// The inner loops that learn a kernel map, compiled once for each instruction set.
#pragma once

#include <cstddef>

#include "simd/dispatch.hpp"

namespace ecoc {

/// The rows that one step of the descent learns from. A *sheet* has this many columns, one a row.
inline constexpr std::size_t batch_rows = 128;

/// Entry (i, j) is values[i * row_step + j * column_step].
struct Strided {
    const float* values;
    std::size_t row_step, column_step;
};

struct AdamStep {
    float rate, mean_decay, square_decay;
};

/// Every length that the vectors run along is a multiple of simd::max_lanes.
struct DescentKernels {
    /// out (n_rows x n_columns) = a (n_rows x depth) . b (depth x n_columns)
    void (*multiply)(Strided a, const float* b, std::size_t n_rows, std::size_t depth,
                     std::size_t n_columns, float* out);
    /// sheet[j, r] = exp(2 sheet[j, r] - squares[j] - row_squares[r])
    void (*similarities)(float* sheet, std::size_t n, const float* squares,
                         const float* row_squares);
    /// Turns scores into the log loss's gradient: the probabilities, less 1 for the true class.
    void (*errors)(float* sheet, std::size_t n_classes, const float* bias, const float* classes);
    /// sheet *= factors, and then its sums along each of its n rows and down each column.
    void (*scale_and_sum)(float* sheet, const float* factors, std::size_t n, float* along,
                          float* down);
    void (*adam)(const AdamStep&, const float* gradient, std::size_t n, float* means,
                 float* squares, float* parameters);
};

inline const DescentKernels& descent_kernels() { return simd::active_table<DescentKernels>(); }

}  // namespace ecoc
