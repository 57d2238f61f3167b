#pragma once

#include <cmath>
#include <vector>

#include "features/descent_kernels.hpp"
#include "runtime/engine/scratch.hpp"

namespace ecoc {

/// Floats that start on a cache line, and at zero. A matrix's rows are padded to whole vectors.
class FloatMatrix {
public:
    FloatMatrix(std::size_t n_rows, std::size_t n_columns)
        : width(detail::padded(n_columns)),
          values_(detail::aligned_zeros(storage_, n_rows * width)) {}
    FloatMatrix(const FloatMatrix&) = delete;

    const std::size_t width;

    float* operator[](std::size_t row) { return values_ + row * width; }
    const float* operator[](std::size_t row) const { return values_ + row * width; }
    Strided upright() const { return {values_, width, 1}; }
    Strided transposed() const { return {values_, 1, width}; }

private:
    std::vector<float> storage_;
    float* values_;
};

/// A matrix that is learned by Adam (Kingma and Ba, 2015).
class Parameters {
public:
    Parameters(std::size_t n_rows, std::size_t n_columns)
        : values(n_rows, n_columns),
          gradient(n_rows, n_columns),
          means_(n_rows, n_columns),
          squares_(n_rows, n_columns) {}

    FloatMatrix values, gradient;

    /// For the step of this number, from 1.
    static AdamStep step(std::size_t number, double rate) {
        constexpr double mean_decay = 0.9, square_decay = 0.999;
        const double unbiased = std::sqrt(1 - std::pow(square_decay, double(number))) /
                                (1 - std::pow(mean_decay, double(number)));
        return {float(rate * unbiased), float(mean_decay), float(square_decay)};
    }

    void descend(const AdamStep& step, std::size_t first_row, std::size_t n_rows) {
        descent_kernels().adam(step, gradient[first_row], n_rows * values.width, means_[first_row],
                               squares_[first_row], values[first_row]);
    }

private:
    FloatMatrix means_, squares_;
};

}  // namespace ecoc
