#pragma once

#include <vector>

#include "ecoc/training_set.hpp"

namespace ecoc {

/// For each class, how many of its rows weigh more than zero, and what they weigh together.
struct ClassTotals {
    std::vector<double> rows, weights;

    explicit ClassTotals(const TrainingSet& data) : rows(data.n_classes()), weights(rows) {
        for (std::size_t row = 0; row < data.n_rows(); ++row) {
            const auto k = std::size_t(data.classes()[row]);
            rows[k] += data.weight(row) > 0;
            weights[k] += data.weight(row);
        }
    }
};

}  // namespace ecoc
