#pragma once

#include "ecoc/model.hpp"
#include "simd/algebra/symmetric_matrix.hpp"

namespace ecoc {

/// Cholesky's factor of the kernel between the landmarks, plus a ridge.
Cholesky landmark_factor(const RbfMap& rbf, double ridge, const Control& control);

}  // namespace ecoc
