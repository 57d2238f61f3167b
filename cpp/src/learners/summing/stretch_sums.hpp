#pragma once

#include "learners/dense/gram.hpp"
#include "learners/summing/findings.hpp"
#include "learners/summing/ordered_sums.hpp"
#include "learners/summing/sparse_lanes.hpp"

namespace ecoc::learners {

/// One thread's room for finding columns' sums over a stretch of a chunk's rows.
class StretchSums {
public:
    StretchSums(const Pass& pass, const TrainingSet& chunk)
        : pass_(pass), chunk_(chunk), lanes_(pass, chunk) {}

    /// `totals` has each column's. Stretches count from 0. Sparse rows take columns_together
    /// columns at most.
    void add(Span columns, std::size_t stretch, Span rows, OrderedSums* totals, Worker& worker);

private:
    void find(std::size_t column, Span rows, Worker& worker);
    void add_to(double* sums) const;
    void sort_by_class(std::size_t first, std::size_t last);
    void list_rows(std::size_t column, std::size_t first, std::size_t last);
    void add_batch(std::size_t column, std::size_t first, std::size_t count);
    void find_products(std::size_t column, Operand operand, std::size_t first, std::size_t count,
                       Vector& out);
    void sample_curved_rows(const Probe& probe, std::size_t first, std::size_t count);
    void add_curvature(Worker& worker);
    ChosenRows choose(const std::size_t* rows, std::size_t count) const;
    bool is_sparse() const { return chunk_.features().is_sparse(); }
    double constant() const { return pass_.settings.fit_intercept ? 1 : 0; }

    const Pass& pass_;
    const TrainingSet& chunk_;
    SparseLanes lanes_;
    std::size_t sorted_stretch_ = ~std::size_t{0};  // its first row
    Indices by_class_, class_starts_;
    Vector class_costs_;
    Combination listed_;  // the column's rows, each with its cost times its sign
    Vector signs_, costs_, stiffness_, corners_, margins_, changes_, pulls_,
        curvatures_;  // a batch's
    Indices places_;
    Combination pulling_, curved_;

    Tally tally_{};
    Vector resultant_;  // only the intercept's entry, if the rows are sparse
    Vector diagonal_;
    OuterProducts hessian_;
};

}  // namespace ecoc::learners
