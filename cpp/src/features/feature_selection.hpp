#pragma once

#include "ecoc/feature_space.hpp"

namespace ecoc {

/// The features that some of these sparse rows has, rising; at least one.
std::vector<std::uint32_t> used_features(const Rows& rows);

/// The rule of kept_features(), for sparse rows.
bool may_drop_features(std::size_t n_features, std::size_t n_used);

/// Sparse rows with only the `kept` features, which rise, renumbered from 0.
TrainingSet with_only(const TrainingSet& data, const std::vector<std::uint32_t>& kept);

}  // namespace ecoc
