#pragma once

#include "learners/dense/gram.hpp"
#include "learners/summing/findings.hpp"

namespace ecoc::learners {

/// One thread's room for finding a column's sums over a stretch of a chunk's rows.
class StretchSums {
public:
    StretchSums(const Pass& pass, const TrainingSet& chunk) : pass_(pass), chunk_(chunk) {}

    /// Over the rows from `first` to before `last`.
    void find(std::size_t column, std::size_t first, std::size_t last, Worker& worker);
    /// Adds what was found to the column's sums.
    void add_to(double* sums) const;

private:
    void sort_by_class(std::size_t first, std::size_t last);
    void list_rows(std::size_t column, std::size_t first, std::size_t last);
    void add_batch(const Probe& probe, std::size_t first, std::size_t count);
    void find_products(const Vector& vector, std::size_t first, std::size_t count, Vector& out);
    void sample_curved_rows(const Probe& probe, std::size_t first, std::size_t count);
    void add_curvature(Worker& worker);
    ChosenRows choose(const std::size_t* rows, std::size_t count) const;
    bool is_sparse() const { return chunk_.features().is_sparse(); }
    double constant() const { return pass_.settings.fit_intercept ? 1 : 0; }

    const Pass& pass_;
    const TrainingSet& chunk_;
    std::size_t sorted_stretch_ = ~std::size_t{0};  // its first row
    Indices by_class_, class_starts_;
    Vector class_costs_;
    Combination listed_;  // the column's rows, each with its cost times its sign
    Vector signs_, costs_, stiffness_, corners_, margins_, changes_, pulls_,
        curvatures_;  // a batch's
    Indices places_;
    Combination pulling_, curved_;

    Tally tally_{};
    Vector resultant_, diagonal_;
    OuterProducts hessian_;
};

}  // namespace ecoc::learners
