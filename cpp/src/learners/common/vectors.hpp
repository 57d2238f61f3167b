#pragma once

#include <vector>

#include "learners/common/vector_kernels.hpp"
#include "simd/algebra/aligned_values.hpp"
#include "simd/dispatch.hpp"

namespace ecoc::learners {

using Vector = std::vector<double>;
using Indices = std::vector<std::size_t>;

inline const VectorKernels& vector_kernels() {
    static const VectorKernels& active = simd::active_table<VectorKernels>();
    return active;
}

inline double dot(const Vector& a, const Vector& b) {
    return vector_kernels().dot(a.data(), b.data(), a.size());
}

/// sum += factor * vector
inline void add_multiple(double factor, const Vector& vector, Vector& sum) {
    vector_kernels().add_multiple(vector.data(), factor, sum.data(), sum.size());
}

/// A list of places in a vector, found without a branch for each.
class Places {
public:
    void find_nonzeros(const Vector& values) { find(values, nullptr); }
    void find_differences(const Vector& values, const Vector& others) {
        find(values, others.data());
    }

    std::size_t size() const { return size_; }
    const std::size_t* begin() const { return places_.data(); }
    const std::size_t* end() const { return places_.data() + size_; }

private:
    void find(const Vector& values, const double* others) {
        places_.resize(values.size() + most_lanes);
        size_ =
            vector_kernels().find_differences(values.data(), others, values.size(), places_.data());
    }

    Indices places_;
    std::size_t size_ = 0;
};

}  // namespace ecoc::learners
