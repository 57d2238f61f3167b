// The squared hinge and the logistic loss, which Newton's method takes as they are.
#include <cstdint>
#include <optional>

#include "learners/common/column_solver.hpp"
#include "learners/common/newton.hpp"

namespace ecoc::learners {
namespace {

// Short rows cost less to read than to keep track of. Rounding error spoils the steps that bring
// very heavy ones back.
bool gains_from_rest(const Column& column) {
    return column.design.row_length() >= 96 && column.mean_mass < 1e9 && !column.is_tiny();
}

// At most the optimum, even with its rounding error. On heavy rows it is a far closer bound than
// the gradient gives.
double squared_hinge_dual(const Column& column, const Vector& duals) {
    Places pulling;
    pulling.find_nonzeros(duals);
    Vector resultant(column.design.width());
    column.add_pulls(pulling, [&](std::size_t r) { return duals[r]; }, resultant);
    double sum = 0;
    for (const std::size_t r : pulling) sum += duals[r] * (1 - duals[r] / (4 * column.costs[r]));
    return (1 - 1e-12) * sum - dot(resultant, resultant) / 2;
}

class SmoothSolver final : public ColumnSolver {
public:
    SmoothSolver(const Column& column, Hessian& hessian, const Goal& goal)
        : column_(column),
          goal_(goal),
          newton_(column, make_penalty(column), hessian),
          gradient_scale_(std::sqrt(newton_.squared_gradient()) * column.minority_share),
          gains_from_rest_(ramps_ && gains_from_rest(column)) {}

    void offer(const Vector& weights, const Vector& duals) override {
        newton_.try_weights(weights);
        if (ramps_ && !duals.empty() && !is_over())
            lower_bound_ = squared_hinge_dual(column_, duals);
    }

    bool finds_few_curved_rows() override {
        while (ramps_ && n_steps_ < probing_steps && !run(n_steps_ + 1))
            if (newton_.has_few_curved_rows()) return true;
        return false;
    }

    void stiffen_by_degrees() override {
        n_steps_ +=
            newton_.stiffen_by_degrees(2, HUGE_VAL, goal_.most_steps - n_steps_,
                                       [&](double share) { ramps_->become_squared_hinge(share); });
        if (is_over()) newton_.wake_rows();
    }

    Solution finish() override {
        if (ramps_ && !run(usual_most_steps)) stiffen_by_degrees();
        run(SIZE_MAX);
        const StoppingRule& rule = goal_.required;
        return {newton_.weights(),
                {},
                n_steps_,
                rule.has_converged(errors()) || (stalled_ && rule.excuses(errors()))};
    }

private:
    const Penalty& make_penalty(const Column& column) {
        // A Hessian that is nearly right gains nearly as much, and costs far less.
        if (goal_.loss == Loss::logistic)
            return logistic_.emplace(column, column.is_tiny() ? 0 : 1 / double(column.size()));
        ramps_.emplace(column).become_squared_hinge(1);
        return *ramps_;
    }

    Errors errors() const {
        const double squared = newton_.squared_gradient();
        return {newton_.objective(), std::min(squared / 2, newton_.objective() - lower_bound_),
                squared == 0 ? 0 : std::sqrt(squared) / gradient_scale_};
    }

    // Steps until the column is solved, or `most_steps` in all. False if there is more to do.
    bool run(std::size_t most_steps) {
        for (; !is_over() && n_steps_ < most_steps; ++n_steps_) {
            // Waking may raise the objective, so it must leave steps to spare.
            const bool may_rest = gains_from_rest_ && n_steps_ < goal_.most_steps / 4;
            newton_.allow_rest(may_rest);
            stalled_ = !newton_.step();
            if ((is_over() || !may_rest) && newton_.wake_rows()) stalled_ = false;
        }
        return is_over();
    }

    bool is_over() const {
        if (stalled_ || n_steps_ >= goal_.most_steps) return true;
        // A first gradient whose square is 0 may only have underflowed.
        return (n_steps_ > 0 || newton_.squared_gradient() > 0) &&
               goal_.aimed.is_finished(errors());
    }

    const Column& column_;
    Goal goal_;
    std::optional<RampPenalty> ramps_;
    std::optional<LogisticPenalty> logistic_;
    Newton newton_;
    double gradient_scale_;
    bool gains_from_rest_;
    double lower_bound_ = -HUGE_VAL;
    std::size_t n_steps_ = 0;
    bool stalled_ = false;
};

}  // namespace

std::unique_ptr<ColumnSolver> smooth_solver(const Column& column, Hessian& hessian,
                                            const Goal& goal) {
    return std::make_unique<SmoothSolver>(column, hessian, goal);
}

}  // namespace ecoc::learners
