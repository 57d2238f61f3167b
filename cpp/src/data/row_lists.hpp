// Lists of row numbers, and picking by them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "base/random.hpp"
#include "ecoc/rows.hpp"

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

inline RowList every_row(std::size_t n_rows) {
    RowList rows(n_rows);
    std::iota(rows.begin(), rows.end(), std::size_t{0});
    return rows;
}

inline std::vector<std::uint32_t> every_feature(std::size_t n_features) {
    std::vector<std::uint32_t> features(n_features);
    std::iota(features.begin(), features.end(), 0u);
    return features;
}

/// The mean number of values that a row stores.
inline std::size_t row_size(const Rows& rows) {
    return rows.is_sparse() ? rows.n_values / rows.n_rows : rows.n_features;
}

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

/// Of up to a thousand evenly spaced rows.
inline double median_length(const Rows& rows) {
    const std::size_t step = (rows.n_rows + 999) / 1000;
    std::vector<double> lengths;
    for (std::size_t row = 0; row < rows.n_rows; row += step) {
        double squares = 0;
        rows.for_each_entry(row, [&](std::size_t, double value) { squares += value * value; });
        lengths.push_back(std::sqrt(squares));
    }
    std::sort(lengths.begin(), lengths.end());
    return (lengths[(lengths.size() - 1) / 2] + lengths[lengths.size() / 2]) / 2;
}

}  // namespace ecoc
