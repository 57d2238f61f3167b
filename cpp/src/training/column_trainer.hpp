#pragma once

#include <memory>
#include <vector>

#include "ecoc/learner.hpp"

namespace ecoc {

/// Calls a learner once for each distinct column, and checks what it returns.
struct ColumnTrainer {
    std::shared_ptr<const Learner> learner;
    bool symmetric = false;

    ColumnWeights train(const TrainingSet& data, const CodeMatrix& code, const ColumnWeights* start,
                        const Control& control) const;
};

/// Weights for `code` to begin from: those of each column that `known_code` has too, else zeros.
ColumnWeights matching_weights(const CodeMatrix& code, const CodeMatrix& known_code,
                               const ColumnWeights& known);

}  // namespace ecoc
