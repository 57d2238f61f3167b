#pragma once

#include <cstddef>
#include <vector>

#include "ecoc/training_set.hpp"

namespace ecoc {

/// Groups of rows with equal features and class, in an order that depends on their values alone.
/// What is drawn from them is the same for shuffled rows, and for weights in place of repeats.
struct DistinctRows {
    std::vector<std::size_t> first;     // a row of each group
    std::vector<double> weights;        // each group's total
    std::vector<std::size_t> group_of;  // n

    explicit DistinctRows(const TrainingSet& data);
};

}  // namespace ecoc
