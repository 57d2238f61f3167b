// Dual coordinate descent with shrinking (Hsieh, Chang, Lin, Keerthi and Sundararajan 2008) on
//
//   minimise  |sum of a[r] * signs[r] * rows[r]|^2 / 2 + sum of (ridge[r] * a[r]^2 / 2 - corner *
//   a[r])
//
// Hinge: 0 <= a[r] <= costs[r], ridge 0. Squared hinge: 0 <= a[r], ridge[r] = 1 / (2 costs[r]).
#pragma once

#include "learners/common/column_solver.hpp"
#include "learners/dense/split.hpp"

namespace ecoc::learners {

/// Whether Newton steps cost enough to be worth saving.
bool is_wide(const Split& split);

/// Whether it is likely to get near the optimum sooner than Newton's method. It also is, on a
/// wide column, if few rows turn out to be curved.
bool suits_coordinate_descent(const Split& split, Loss loss);

/// Stops near the goal, or when it has cost as much as Newton's method would to finish. `start`
/// holds weights, or is empty.
Solution descend_coordinates(const DenseDesign& design, const Column& column, const Goal& goal,
                             std::uint64_t seed, const Vector& start);

}  // namespace ecoc::learners
