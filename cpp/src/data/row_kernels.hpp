// The loop that checks contiguous rows, compiled once for each instruction set.
#pragma once

#include <cstddef>

#include "simd/dispatch.hpp"

namespace ecoc {

struct Magnitudes {
    std::size_t n_nonzeros;
    double largest;  // not finite if any value isn't
};

struct RowKernels {
    Magnitudes (*measure_floats)(const float* values, std::size_t count);
    Magnitudes (*measure_doubles)(const double* values, std::size_t count);
};

}  // namespace ecoc
