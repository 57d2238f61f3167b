// The landmarks that both kernel maps begin with.
#pragma once

#include <utility>
#include <vector>

#include "ecoc/feature_space.hpp"

namespace ecoc {

/// Distinct rows, each with the weight of all its copies; at random if they outnumber the
/// landmarks. However rare, every class has one.
std::pair<TrainingSet, std::vector<double>> sample_rows(const TrainingSet& data,
                                                        const RbfKernel& kernel);

/// Landmarks x features: the sample itself, if it is no larger than that.
std::vector<double> choose_landmarks(const TrainingSet& sample, const RbfKernel& kernel,
                                     const Control& control);

}  // namespace ecoc
