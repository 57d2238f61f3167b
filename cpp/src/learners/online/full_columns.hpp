#pragma once

#include <memory>

#include "learners/online/fields.hpp"
#include "learners/online/lesson.hpp"

namespace ecoc::learners {

/// Columns that keep the whole of their Hessians, for dense rows. Copies share a column until one
/// of them changes it.
class FullColumns {
public:
    static double n_bytes(std::size_t n_columns, std::size_t n_features);

    /// `scaling` has a value for each feature, and `weights` has none or is for scaled rows.
    FullColumns(std::size_t n_columns, const Scaling& scaling, const Weights& weights);
    FullColumns(file::Reader& in, std::size_t n_columns, const Scaling& scaling);
    void write(file::Writer& out) const;

    /// Column j becomes signs[j] times the old column sources[j], or a new one if that sign is 0.
    void regroup(const std::vector<std::size_t>& sources, const std::vector<std::int8_t>& signs);
    /// Later rows have this scaling. A column goes over to it only when it next learns.
    void rescale(const Scaling& scaling, bool has_intercept);
    /// Forgets that share of what these columns have added to their Hessians.
    void loosen(const std::vector<std::size_t>& columns, double share);
    void learn(const Lesson& lesson, const Control& control);

    /// `count` rows of the intercept and then the weights, for rows that have scaling_of() them.
    std::vector<double> weights(std::size_t first, std::size_t count) const;
    const Scaling& scaling_of(std::size_t column) const;

private:
    struct Column;
    std::vector<std::shared_ptr<const Column>> columns_;
    Scaling scaling_;
    bool has_intercept_ = true;
};

}  // namespace ecoc::learners
