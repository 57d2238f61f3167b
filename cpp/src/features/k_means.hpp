#pragma once

#include <cstdint>
#include <vector>

#include "ecoc/parallel.hpp"
#include "ecoc/training_set.hpp"

namespace ecoc {

/// n_centres x n_features weighted k-means centres of `sample`, which has more rows than that, all
/// of positive weight. Each class gets its own, if there are two for each to go round.
std::vector<double> cluster_centres(const TrainingSet& sample, std::size_t n_centres,
                                    std::uint64_t seed, const Control& control);

}  // namespace ecoc
