#pragma once

#include "ecoc/learner.hpp"

namespace ecoc {

/// Puts the columns of `part` at those places of `whole`. Both are sparse, or neither is.
void place_columns(ColumnWeights part, const std::vector<std::size_t>& places,
                   ColumnWeights& whole);

}  // namespace ecoc
