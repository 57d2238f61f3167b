#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ecoc {

/// K x L entries of -1, 0 and +1, with no further promise: a codebook, or some of its columns.
struct CodeMatrix {
    std::size_t n_classes = 0;
    std::size_t n_columns = 0;
    std::vector<std::int8_t> entries;  // row by row

    CodeMatrix() = default;
    /// All zeros. Throws std::invalid_argument past the limits, before allocating.
    CodeMatrix(std::size_t classes, std::size_t columns);
    /// A code can take a gigabyte, so copying calls the host's poll (parallel.hpp).
    CodeMatrix(const CodeMatrix& other);
    CodeMatrix(CodeMatrix&&) = default;
    CodeMatrix& operator=(const CodeMatrix& other) { return *this = CodeMatrix(other); }
    CodeMatrix& operator=(CodeMatrix&&) = default;

    std::int8_t operator()(std::size_t k, std::size_t j) const {
        return entries[k * n_columns + j];
    }
    std::int8_t& operator()(std::size_t k, std::size_t j) { return entries[k * n_columns + j]; }

    CodeMatrix select_columns(const std::vector<std::size_t>& columns) const;
};

}  // namespace ecoc
