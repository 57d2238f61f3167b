#include "ecoc/learner.hpp"

#include <cmath>

#include "base/require.hpp"

namespace ecoc {

void LearnerSettings::validate() const {
    const auto is_positive = [](double value) { return std::isfinite(value) && value > 0; };
    require(is_positive(c_positive) && is_positive(c_negative), "C must be positive and finite");
    require(is_positive(tolerance), "the tolerance must be positive and finite");
    require(max_iterations > 0, "the iteration limit must be at least 1");
}

}  // namespace ecoc
