#pragma once

#include "ecoc/encoder.hpp"
#include "ecoc/learner.hpp"

namespace ecoc {

/// Lets an encoder try columns out with `learner`, which must outlive the result.
TrialTraining trial_training_by(const Learner& learner, Control control);

}  // namespace ecoc
