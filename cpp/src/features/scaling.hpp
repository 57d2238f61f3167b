#pragma once

#include <vector>

#include "data/row_lists.hpp"
#include "ecoc/model.hpp"
#include "ecoc/training_set.hpp"

namespace ecoc {

/// Weighted, for each feature. A feature that varies by no more than rounding has deviation 0.
struct Moments {
    std::vector<double> mean, deviation;

    Moments(const TrainingSet& data, const FeatureSummary& summary);

    /// Without centring, zeros stay zeros. A constant feature is only brought within 1.
    Scaling standardizing(bool centre) const;
    /// The feature that varies most, if a quarter of the others are tiny beside it.
    std::optional<std::size_t> dominant_feature(const FeatureSummary& summary) const;
};

/// Of the given rows alone.
FeatureSummary summarize_features(const TrainingSet& data, const RowList& rows);

/// (x - mean) / scale, in the layout and precision of `data`. For CSR the means must be zero.
TrainingSet scaled(const TrainingSet& data, const Scaling& scaling);

}  // namespace ecoc
