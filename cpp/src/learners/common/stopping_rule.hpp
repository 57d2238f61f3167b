// What the tolerance means, for every method of the joint solver.
#pragma once

#include <algorithm>
#include <cmath>

#include "ecoc/learner.hpp"

namespace ecoc::learners {

/// How far a point is from the optimum.
struct Errors {
    double objective = 0;
    /// Between the objective and a dual value, which is at most the optimum.
    double gap = HUGE_VAL;
    /// LIBLINEAR's measure: the gradient against the one at zero weights or, for the hinge, the
    /// range of the dual's projected gradient.
    double violation = HUGE_VAL;
};

struct StoppingRule {
    /// Rounding error may keep a column from meeting a finer tolerance than this.
    static constexpr double finest_tolerance = 1e-10;

    StoppingRule(Loss loss, double tolerance)
        // A smooth loss's gap is the square of the error in the weights.
        : gap(std::min(loss == Loss::hinge ? std::max(tolerance, finest_tolerance)
                                           : std::max(10 * tolerance * tolerance, 1e-22),
                       5e-4)),
          violation(loss == Loss::hinge ? gap : std::min(tolerance, 1e-3)) {}

    bool has_converged(const Errors& errors) const { return errors.gap <= gap * errors.objective; }
    /// Newton's method goes on to this. With a tiny C the objective hardly depends on the weights,
    /// yet predictions do.
    bool is_finished(const Errors& errors) const {
        return has_converged(errors) && errors.violation <= violation;
    }
    /// For a point that rounding error keeps from getting any better. Badly scaled features can
    /// leave its gap large.
    bool excuses(const Errors& errors) const {
        return errors.violation <= std::max(violation, finest_tolerance);
    }

    double gap;  // as a share of the objective
    double violation;
};

/// A row's term of the duality gap for the hinge, whose slack is 1 - margin.
inline double hinge_gap(double slack, double dual, double cost) {
    return std::max(slack * (cost - dual), -slack * dual);
}

}  // namespace ecoc::learners
