#pragma once

#include <cstddef>
#include <cstdint>

#include "base/random.hpp"
#include "ecoc/code_matrix.hpp"
#include "ecoc/parallel.hpp"

namespace ecoc {

/// Plotkin's bound on the least row distance of a code of -1 and +1.
std::size_t distance_bound(std::size_t n_classes, std::size_t n_columns);

/// Flips entries of a code of -1 and +1 to raise its least row distance, keeping its rows and
/// columns distinct. `work` counts the entries visited, so the result doesn't depend on the clock.
/// Needs K x K integers of memory.
CodeMatrix spread_rows(CodeMatrix code, std::uint64_t work, Random& random, Worker& worker);

}  // namespace ecoc
