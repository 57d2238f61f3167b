#pragma once

#include <memory>
#include <string>

#include "ecoc/learner.hpp"

namespace ecoc::liblinear {

/// What liblinear_learner gives for LiblinearSolver::mcsvm_cs.
std::shared_ptr<const Learner> crammer_singer_learner(const std::string& library_path,
                                                      const LearnerSettings& settings);

}  // namespace ecoc::liblinear
