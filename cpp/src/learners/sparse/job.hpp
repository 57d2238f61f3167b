// What the stages of the sparse solver share. Row r of a column has the cost c, the margin
// m = y w . x and a dual variable a = c p; the weights are w = sum of a y x.
//
// The duality gap bounds how far the objective lies above its optimum. It is a sum of terms that
// are never negative, one a row, so it is accurate long after the objective has run out of digits.
// Near the optimum, half the sum of a is at most the objective, and serves to make the gap
// relative.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "learners/common/stopping_rule.hpp"

namespace ecoc::learners {

struct Job {
    Job(const TrainingSet& set, const CodeMatrix& code, Loss kind, const LearnerSettings& chosen,
        const ColumnWeights* first_guess, const Control& control);

    const TrainingSet& data;
    const CodeMatrix& columns;
    Loss loss;
    const LearnerSettings& settings;
    const ColumnWeights* start;

    StoppingRule rule;

    /// The rows that weigh anything, class by class. A row's index here is its "place".
    std::vector<std::size_t> rows;
    std::vector<std::size_t> class_starts;  // K + 1 places

    /// The features that some row has, and for each of the data's features its index among them.
    std::vector<std::int32_t> used_features;
    std::vector<std::int32_t> slot_of_feature;

    double side_cost(std::int8_t side) const {
        return side > 0 ? settings.c_positive : side < 0 ? settings.c_negative : 0;
    }
    bool limits_passes() const { return loss == Loss::hinge && settings.max_hinge_passes > 0; }
    std::size_t n_rows_of(std::size_t k) const { return class_starts[k + 1] - class_starts[k]; }
    /// One count a column.
    std::vector<std::size_t> count_rows(Worker& worker) const;

    /// Calls visit(r) for each of `rows`, and answers Ctrl-C.
    template <class Visit>
    void for_each_row(Worker& worker, Visit visit) const {
        for (std::size_t place = 0; place < rows.size(); ++place) {
            if (place % 64 == 0) worker.checkpoint();
            visit(rows[place]);
        }
    }
};

/// Foresees, from the gap's recent fall, whether a linearly converging method will take too long.
class Pace {
public:
    /// Too slow means that more than `patience` passes seem to remain. The gap is noisy, so it is
    /// judged after `window` passes, and then whenever their number has doubled.
    Pace(double window, double patience) : window_(window), patience_(patience) {}

    bool is_due(double passes) const { return passes >= std::max(window_, 2 * last_passes_); }

    bool is_too_slow(double passes, double gap, double target) {
        if (!is_due(passes)) return false;
        const double fall_per_pass = std::log(last_gap_ / gap) / (passes - last_passes_);
        last_passes_ = passes;
        last_gap_ = gap;
        return !(fall_per_pass * patience_ > std::log(gap / target));
    }

private:
    double window_, patience_;
    double last_passes_ = 0, last_gap_ = HUGE_VAL;
};

}  // namespace ecoc::learners
