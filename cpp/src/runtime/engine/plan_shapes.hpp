// Shapes of plans that have a faster way to the same result.
#pragma once

#include "ecoc/plan.hpp"

namespace ecoc::detail {

Plan identity_plan(std::size_t n_classes);

/// Whether the scores are the margins themselves.
bool is_identity(const Plan& plan);

/// For a term that counts votes, its coefficients being 0 or +-u on the signs of the margins, u;
/// otherwise zero.
double vote_size(const Term& term, std::size_t n_columns);
/// The same if it is a power of two, so that the sum is exact in any order.
double vote_unit(const Term& term, std::size_t n_columns);

/// If the terms after the first can only settle near-ties, a lead under the first term that they
/// can't overturn; otherwise zero.
double decisive_lead(const Plan& plan);

}  // namespace ecoc::detail
