#pragma once

#include "ecoc/learner.hpp"
#include "learners/common/column.hpp"
#include "learners/dense/dense_design.hpp"

namespace ecoc::learners {

/// A column's entries, and what follows from them without a visit to its rows.
struct Split {
    Split(const DenseDesign& all_rows, const CodeMatrix& columns, std::size_t column,
          const LearnerSettings& settings);

    double mean_mass() const { return mass / double(n_rows); }
    Column column(Worker& worker) const;

    const DenseDesign& design;
    Vector signed_costs;  // by class: its entry times its side's C
    std::size_t n_rows = 0;
    std::size_t n_positive = 0;
    double mass = 0;  // the sum over rows of cost * squared norm
};

}  // namespace ecoc::learners
