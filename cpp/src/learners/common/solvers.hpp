// The joint solver's two halves: Learner::train for dense rows and for CSR rows, once the arguments
// have passed check_problem. Control::progress counts columns.
#pragma once

#include "ecoc/learner.hpp"

namespace ecoc {

/// What every built-in learner asks of its arguments. Throws std::invalid_argument. One that
/// `keeps_few` weights has no limit on features x columns.
void check_problem(const TrainingSet& data, const CodeMatrix& columns, const ColumnWeights* start,
                   const LearnerSettings& settings, bool keeps_few = false);
/// The part of that which concerns `start`.
void check_start(const ColumnWeights* start, std::size_t n_columns, std::size_t n_features);
/// A column of `start` with its intercept last, or nothing if there is none worth beginning from.
std::vector<double> starting_weights(const ColumnWeights* start, std::size_t column,
                                     bool fit_intercept);

ColumnWeights train_dense(const TrainingSet& data, const CodeMatrix& columns, Loss loss,
                          const LearnerSettings& settings, const ColumnWeights* start,
                          const Control& control);
ColumnWeights train_sparse(const TrainingSet& data, const CodeMatrix& columns, Loss loss,
                           const LearnerSettings& settings, const ColumnWeights* start,
                           const Control& control);

}  // namespace ecoc
