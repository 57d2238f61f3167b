// Rows that are too many for memory, or that lie on other machines, for a machine to train on.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "ecoc/census.hpp"
#include "ecoc/feature_space.hpp"
#include "ecoc/learners.hpp"
#include "ecoc/summing.hpp"

namespace ecoc {

struct ChunkedRows {
    Census census;
    /// Some of the rows, each weighing as all that it stands for, or null. Kernels, codes that need
    /// data, decoders that learn and probabilities are fitted to it, and are refused without it.
    const TrainingSet* sample = nullptr;
    /// Returns the pass's condense() of the sums of map.apply(chunk), added in a fixed order. A
    /// training has one map.
    std::function<std::vector<double>(const RowMap& map, const Pass& pass)> run;
};

/// What the columns are to minimise, and what is kept of them.
struct ChunkLearner {
    Loss loss = Loss::squared_hinge;
    LearnerSettings settings;
    std::optional<Pruning> pruning;
};

struct ChunkModel {
    Model model;                            // as LinearMulticlassMachine::train() gives for rows
    std::vector<std::size_t> unconverged;   // columns
    std::vector<std::uint32_t> iterations;  // L
};

}  // namespace ecoc
