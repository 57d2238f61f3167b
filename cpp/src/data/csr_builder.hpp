#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ecoc/rows.hpp"

namespace ecoc {

/// Sparse rows in the layout of a TrainingSet, written one after another.
template <class T>
class CsrBuilder {
public:
    void reserve(std::size_t n_values) {
        values_.reserve(n_values);
        indices_.reserve(n_values);
    }
    void add(std::size_t feature, double value) {
        indices_.push_back(std::int32_t(feature));
        values_.push_back(T(value));
    }
    void end_row() { starts_.push_back(std::int64_t(values_.size())); }

    /// A view of the rows that have ended.
    Rows rows(std::size_t n_features) const {
        return Rows::csr(values_.data(), starts_.data(), indices_.data(), starts_.size() - 1,
                         n_features);
    }

private:
    std::vector<T> values_;
    std::vector<std::int64_t> starts_{0};
    std::vector<std::int32_t> indices_;
};

}  // namespace ecoc
