// A kernel map whose projection and landmarks are learned, after ProtoNN (Gupta and others, 2017).
#pragma once

#include <optional>

#include "ecoc/feature_space.hpp"
#include "features/moments.hpp"

namespace ecoc {

/// The kernel's sizes are settled, and checked.
RbfMap learn_rbf_map(const TrainingSet& data, const Moments& moments,
                     const std::optional<Scaling>& scaling, const RbfKernel& kernel,
                     const Control& control);

}  // namespace ecoc
