#pragma once

#include "ecoc/learner.hpp"

namespace ecoc {

/// What every built-in learner asks of its arguments. Throws std::invalid_argument.
void check_problem(const TrainingSet& data, const CodeMatrix& columns, const ColumnWeights* start,
                   const LearnerSettings& settings);

}  // namespace ecoc
