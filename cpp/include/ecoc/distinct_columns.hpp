#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ecoc/code_matrix.hpp"
#include "ecoc/parallel.hpp"

namespace ecoc {

/// Column j of a code is sign[j] times its column first[position[j]].
struct DistinctColumns {
    std::vector<std::size_t> first;     // rising
    std::vector<std::size_t> position;  // L
    std::vector<std::int8_t> sign;      // L

    DistinctColumns(const CodeMatrix& code, bool merge_negated);
    DistinctColumns(const CodeMatrix& code, bool merge_negated, const Control& control);
};

}  // namespace ecoc
