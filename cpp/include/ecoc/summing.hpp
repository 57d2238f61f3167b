// Trains columns from sums over chunks of rows, so the rows need never be in one place. The solver
// asks for one Pass after another. Whoever has the rows adds up each chunk's sums, always in the
// same order, and hands back their condensed total.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "ecoc/learner.hpp"

namespace ecoc {

/// What a pass is to find out about one column.
struct Probe {
    std::vector<double> weights;  // n_features + 1, with the intercept last
    std::vector<double> step;     // that led to them, or empty
    // Under either hinge, a row pulls with cost * clamp(multiplier + stiffness * (1 - margin), 0,
    // stiffness * ramp). Its multiplier is past_stiffness less its margin under past_weights.
    double stiffness = 0, ramp = 0;
    std::vector<double> past_weights;  // empty where there are no multipliers
    double past_stiffness = 0;
    /// A row joins the Hessian with a chance of this times its curvature. 0 asks for no Hessian.
    double sampling_rate = 0;
    std::uint64_t draw = 0;  // picks those rows
};

/// Plain values, which can be sent to other machines.
struct Pass {
    Loss loss = Loss::squared_hinge;
    LearnerSettings settings;
    std::size_t n_features = 0;
    CodeMatrix columns;
    std::vector<Probe> probes;  // one a column

    /// It doesn't depend on the number of rows.
    std::size_t n_sums() const;
    /// Adds to n_sums() numbers. The bits are the same on any number of threads.
    void add_sums(const TrainingSet& chunk, double* sums, const Control& control = {}) const;
    /// From the sums of all chunks to what the solver reads, in which a Newton step stands for each
    /// Hessian. The sums may come as several terms, which are added in order. The results of
    /// consecutive parts can be joined end to end.
    std::vector<double> condense(const std::vector<const double*>& terms,
                                 const Control& control = {}) const;
    /// For the columns from `first` to before `last`.
    Pass part(std::size_t first, std::size_t last) const;
};

/// All that the solver knows of the rows.
struct SummedRows {
    std::size_t n_features = 0;
    std::vector<double> class_rows, class_weights;  // K each
    /// Returns the pass's condense() of the sums of all chunks.
    std::function<std::vector<double>(const Pass&)> run;
};

/// Reaches the optimum of ecoc/learner.hpp. An iteration is a pass. `finish` gets each column as it
/// ends, by its index, as the only one of some ColumnWeights.
void train_by_sums(const SummedRows& rows, const CodeMatrix& columns, Loss loss,
                   const LearnerSettings& settings, const ColumnWeights* start,
                   const Control& control,
                   const std::function<void(std::size_t, ColumnWeights)>& finish);

}  // namespace ecoc
