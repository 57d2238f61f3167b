// The inner loops of learning row by row, compiled once for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ecoc::learners {

struct OnlineKernels {
    /// outputs[lane] = the sum over p of values[p] * weights[inputs[p]][first + lane], for `count`
    /// lanes. A lane's bits don't depend on its place.
    void (*multiply)(const float* const* weights, const std::uint32_t* inputs, const double* values,
                     std::size_t n_values, std::size_t first, std::size_t count, float* outputs);
    /// At once, column += turn * sum and sum += gain * column.
    void (*exchange)(double* column, double turn, double* sum, double gain, std::size_t count);
};

}  // namespace ecoc::learners
