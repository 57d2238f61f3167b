// Takes one column to its optimum by Newton's method, under any loss.
#pragma once

#include <memory>

#include "learners/common/hessian.hpp"
#include "learners/common/stopping_rule.hpp"

namespace ecoc::learners {

/// How far a column has come.
struct Solution {
    Vector weights;
    Vector duals;  // a row's pull; may be empty
    std::size_t iterations = 0;
    bool converged = false;
};

struct Goal {
    Loss loss;
    StoppingRule required;
    StoppingRule aimed;  // at least as strict
    std::size_t most_steps;
};

/// It begins at zero weights.
class ColumnSolver {
public:
    virtual ~ColumnSolver() = default;

    /// Moves to the weights if they are better. Duals, if any, help under the two hinges.
    virtual void offer(const Vector& weights, const Vector& duals) = 0;
    /// Takes the first steps from zero weights. See Newton::has_few_curved_rows for both of these.
    virtual bool finds_few_curved_rows() = 0;
    virtual void stiffen_by_degrees() = 0;
    virtual Solution finish() = 0;
};

std::unique_ptr<ColumnSolver> smooth_solver(const Column&, Hessian&, const Goal&);
std::unique_ptr<ColumnSolver> hinge_solver(const Column&, Hessian&, const Goal&);

inline auto column_solver(const Column& column, Hessian& hessian, const Goal& goal) {
    return (goal.loss == Loss::hinge ? hinge_solver : smooth_solver)(column, hessian, goal);
}

/// Every row's, over its cost, at a solver's first step.
inline constexpr double first_curvature(Loss loss) {
    return loss == Loss::squared_hinge ? 2 : loss == Loss::hinge ? 0.5 : 0.25;
}

/// The hinge's corner is put a little beyond 1, which uses up to half of the allowed gap. Then
/// rounding error can't leave a row short of 1, where a large C would multiply it.
inline double hinge_corner(const StoppingRule& rule) { return 1 + std::min(rule.gap, 1e-4) / 4; }

}  // namespace ecoc::learners
