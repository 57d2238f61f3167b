// Measures each feature of the training rows: its range, its mean and its deviation.
#pragma once

#include <optional>
#include <vector>

#include "data/row_lists.hpp"
#include "ecoc/model.hpp"
#include "ecoc/training_set.hpp"

namespace ecoc {

/// Weighted, for each feature. A feature that varies by no more than rounding has deviation 0.
struct Moments {
    std::vector<double> mean, deviation;
    std::vector<bool> is_noise;  // whether that rounding is float32's

    Moments(const TrainingSet& data, const FeatureSummary& summary, const Control& control);
    /// From those that were found elsewhere, for rows of that type.
    Moments(std::vector<double> means, std::vector<double> deviations,
            const FeatureSummary& summary, Scalar scalar);

    /// Without centring, zeros stay zeros. Constant features keep their scale, but noise is shrunk
    /// until it can't matter.
    Scaling standardizing(bool centre) const;
    /// The feature that varies most, if it dwarfs a quarter of the others, or one by far.
    std::optional<std::size_t> dominant_feature(const FeatureSummary& summary) const;
    /// The feature farthest from zero, if the means differ far more than the features vary. The
    /// default gamma is then too small for the kernel to tell rows apart.
    std::optional<std::size_t> distant_feature() const;
};

/// Of the given rows alone.
FeatureSummary summarize_features(const TrainingSet& data, const RowList& rows);

}  // namespace ecoc
