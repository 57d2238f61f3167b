#pragma once

#include <memory>
#include <vector>

#include "ecoc/encoder.hpp"
#include "ecoc/feature_space.hpp"
#include "ecoc/learner.hpp"

namespace ecoc {

/// Calls a learner once for each distinct column, and checks what it returns.
struct ColumnTrainer {
    std::shared_ptr<const Learner> learner;
    bool symmetric = false;

    ColumnWeights train(const TrainingSet& data, const CodeMatrix& code, const ColumnWeights* start,
                        const Control& control) const;
};

/// n_rows x n_columns. A classifier that several columns share is asked once.
std::vector<double> classifier_margins(const Classifiers& classifiers, const Rows& rows,
                                       const Control& control);

/// Lets an encoder try columns out with `learner`, which must outlive the result.
TrialTraining trial_training_by(const Learner& learner, Control control);

/// Weights for `code` to begin from, if `start` is a model of the same classes in the same space.
std::optional<ColumnWeights> matching_start(const FeatureSpace& space, const CodeMatrix& code,
                                            const Model* start);

}  // namespace ecoc
