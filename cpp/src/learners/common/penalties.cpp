#include "learners/common/penalties.hpp"

#include <algorithm>
#include <limits>

namespace ecoc::learners {

RampPenalty::RampPenalty(const Column& column)
    : column_(column), stiffness_(column.size()), targets_(column.size()) {}

void RampPenalty::become_squared_hinge(double share) {
    width_ = std::numeric_limits<double>::infinity();
    for (std::size_t r = 0; r < column_.size(); ++r) stiffness_[r] = 2 * share * column_.costs[r];
    std::fill(targets_.begin(), targets_.end(), 1.0);
}

void RampPenalty::become_smoothed_hinge(const Vector& multipliers, double sharpness,
                                        double corner) {
    width_ = 1 / sharpness;
    for (std::size_t r = 0; r < column_.size(); ++r) {
        stiffness_[r] = sharpness * column_.costs[r];
        targets_[r] = corner + multipliers[r] / column_.costs[r] * width_;
    }
}

double RampPenalty::evaluate(const Vector& margins, Vector& pulls, Vector& curvatures) const {
    return vector_kernels().ramp_loss(ramps(), margins.data(), pulls.data(), curvatures.data());
}

Slope RampPenalty::slope(const Vector& margins, const Vector& changes, double step) const {
    return vector_kernels().ramp_slope(ramps(), margins.data(), changes.data(), step);
}

double LogisticPenalty::evaluate(const Vector& margins, Vector& pulls, Vector& curvatures) const {
    const double loss = vector_kernels().logistic_loss(
        column_.costs.data(), column_.size(), margins.data(), pulls.data(), curvatures.data());
    for (std::size_t r = 0; r < column_.size(); ++r)
        curvatures[r] *=
            curvatures[r] * column_.design.squared_norms()[column_.rows[r]] > negligible_mass_;
    return loss;
}

Slope LogisticPenalty::slope(const Vector& margins, const Vector& changes, double step) const {
    return vector_kernels().logistic_slope(column_.costs.data(), column_.size(), margins.data(),
                                           changes.data(), step);
}

}  // namespace ecoc::learners
