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

    // These take an inverse Hessian as U D U': `upper` is U above its diagonal of ones, column by
    // column, and `diagonal` is D.

    /// Makes `image` U' x, and returns x' inverse(H) x.
    double (*project)(const double* upper, const double* diagonal, const double* x,
                      std::size_t size, double* image);
    /// From that image, makes `direction` inverse(H) x, and then adds curvature * x x' to H.
    /// `direction` has room for size + most_lanes.
    void (*add_curvature)(double* upper, double* diagonal, const double* image, double curvature,
                          std::size_t size, double* direction);
};

}  // namespace ecoc::learners
