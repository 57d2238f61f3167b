// One column's binary problem.
#pragma once

#include "learners/common/design.hpp"

namespace ecoc::learners {

/// Minimise |w|^2 / 2 + the sum over r of costs[r] * loss(signs[r] * rows[r] . w).
struct Column {
    /// `mass` is the sum over rows of cost * squared norm.
    Column(const Design& all_rows, Indices its_rows, Vector signed_costs, double mass,
           std::size_t n_positive, Worker& its_worker);
    /// The rows at `places` alone. The others are frozen at their `pulls`, each 0 or its cost;
    /// `resultant` is the sum over all rows of pull * sign * row.
    Column(const Column& whole, const Indices& places, const Vector& pulls,
           const Vector& resultant);

    std::size_t size() const { return rows.size(); }
    /// Small enough to be solved to the last digits in microseconds.
    bool is_tiny() const { return size() * design.width() <= 4096; }
    /// margins[r] = signs[r] * rows[r] . weights
    void find_margins(const Vector& weights, Vector& margins) const;
    /// The objective without the loss of `rows`.
    double base_objective(const Vector& weights) const;
    /// sum += the sum over r in `places` of pull_at(r) * signs[r] * rows[r]
    template <class Range, class PullAt>
    void add_pulls(const Range& places, PullAt pull_at, Vector& sum) const {
        select(places, [&](std::size_t r) { return pull_at(r) * signs[r]; }, terms_);
        design.add(terms_, sum, worker);
    }
    /// Makes `terms` rows[r] with factor_at(r), for each r in `places`.
    template <class Range, class FactorAt>
    void select(const Range& places, FactorAt factor_at, Combination& terms) const {
        terms.rows.resize(places.size());
        terms.factors.resize(places.size());
        std::size_t term = 0;
        for (const std::size_t r : places) {
            terms.rows[term] = rows[r];
            terms.factors[term++] = factor_at(r);
        }
    }

    const Design& design;
    Worker& worker;
    Indices rows;
    Vector signs;
    Vector costs;
    double mean_mass;
    double minority_share;  // of the rows, those of the smaller side
    bool is_whole = true;
    // Frozen rows add frozen_cost - frozen_resultant . w to the objective.
    Vector frozen_resultant;
    double frozen_cost = 0;
    Vector cost_resultant;  // the sum over rows of cost * sign * row; empty if it isn't known

private:
    mutable Combination terms_;
};

}  // namespace ecoc::learners
