#pragma once

#include <optional>

#include "data/row_lists.hpp"
#include "ecoc/model.hpp"
#include "ecoc/training_set.hpp"

namespace ecoc {

/// The rows that a model's first weights read that aren't far from the rest, or nothing if none is.
/// A few wild rows would otherwise set int8's ranges, and leave the others no digits.
std::optional<RowList> typical_rows(const TrainingSet& inputs, const Model& model);
/// The same before there is a model, by each feature's usual spread.
std::optional<RowList> typical_rows(const TrainingSet& inputs, const FeatureSummary& all);

}  // namespace ecoc
