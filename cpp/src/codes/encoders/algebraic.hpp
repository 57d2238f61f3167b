// Words of classical codes, as matrices of -1 and +1.
#pragma once

#include <cstddef>
#include <vector>

#include "base/random.hpp"
#include "ecoc/code_matrix.hpp"
#include "ecoc/parallel.hpp"

namespace ecoc {

/// Whether Paley's two constructions and Sylvester's doubling reach this order.
bool has_hadamard_matrix(std::size_t order);

/// The given rows of H, order / 2 apart, with H's constant column last. Rows from `order` to
/// 2 * order - 1 are those of -H. Columns may repeat.
CodeMatrix hadamard_words(std::size_t order, const std::vector<std::size_t>& rows, Worker& worker);

/// Distinct rows and columns, from the BCH code that is best when cut or padded to `n_columns`.
CodeMatrix bch_code(std::size_t n_classes, std::size_t n_columns, Random& random, Worker& worker);

}  // namespace ecoc
