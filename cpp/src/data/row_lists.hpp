// Lists of row numbers, and picking by them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/random.hpp"

namespace ecoc {

using RowList = std::vector<std::size_t>;

/// Up to `count` rows, one from each of as many equal stretches. Its place there varies, since
/// classes that take turns could fall in step with a fixed stride.
inline RowList spread_rows(std::size_t n_rows, std::size_t count) {
    RowList rows(std::min(n_rows, count));
    const auto start = [&](std::uint64_t r) { return std::size_t(r * n_rows / rows.size()); };
    Random random(0);
    for (std::size_t r = 0; r < rows.size(); ++r)
        rows[r] = start(r) + std::size_t(random.below(start(r + 1) - start(r)));
    return rows;
}

inline RowList every_row(std::size_t n_rows) { return spread_rows(n_rows, n_rows); }

/// From a matrix of that width.
template <class T>
std::vector<T> pick_rows(const std::vector<T>& values, const RowList& rows, std::size_t width) {
    std::vector<T> picked(rows.size() * width);
    for (std::size_t r = 0; r < rows.size(); ++r)
        std::copy_n(&values[rows[r] * width], width, &picked[r * width]);
    return picked;
}

template <class T>
std::vector<T> pick(const std::vector<T>& values, const RowList& rows) {
    return pick_rows(values, rows, 1);
}

}  // namespace ecoc
