#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ecoc/model.hpp"
#include "ecoc/parallel.hpp"
#include "ecoc/training_set.hpp"

namespace ecoc {

/// What training needs to know of rows that are never in one place. Take one of each chunk, and add
/// them up in order. Plain values, which can be sent to other machines.
struct Census {
    std::size_t n_rows = 0, n_features = 0, n_nonzeros = 0;
    bool stays_dense = false, is_float32 = true;
    std::vector<double> class_rows, class_weights;  // K each
    double typical_length = 0;                      // of a row: the mean of the chunks' medians
    std::uint64_t fingerprint = 0;

    /// Those that the rest describes, rising. Any others are zero in every row.
    std::vector<std::uint32_t> features;
    FeatureSummary summary;
    std::vector<double> mean, deviation;  // weighted

    Census() = default;
    /// Rows of weight zero are left out.
    explicit Census(const TrainingSet& chunk, const Control& control = {});
    void add(Census other);

    std::size_t n_classes() const { return class_rows.size(); }
    /// The layout that a TrainingSet of all the rows would have.
    bool is_sparse() const;
    /// What ecoc::kept_features() would give for it.
    std::vector<std::uint32_t> kept_features() const;
    /// With `features` widened to `more`, which holds them all and rises.
    Census describing(const std::vector<std::uint32_t>& more) const;
};

}  // namespace ecoc
