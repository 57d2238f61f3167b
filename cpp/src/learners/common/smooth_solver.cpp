// The squared hinge and the logistic loss, which Newton's method takes as they are.
#include <cstdint>
#include <optional>

#include "learners/common/column_solver.hpp"
#include "learners/common/newton.hpp"

namespace ecoc::learners {
namespace {

class SmoothSolver final : public ColumnSolver {
public:
    SmoothSolver(const Column& column, Hessian& hessian, const Goal& goal)
        : goal_(goal),
          newton_(column, make_penalty(column), hessian),
          gradient_scale_(std::sqrt(newton_.squared_gradient()) * column.minority_share) {}

    void offer(const Vector& weights, const Vector&) override { newton_.try_weights(weights); }

    bool finds_few_curved_rows() override {
        while (ramps_ && n_steps_ < probing_steps && !run(n_steps_ + 1))
            if (newton_.has_few_curved_rows()) return true;
        return false;
    }

    void stiffen_by_degrees() override {
        n_steps_ +=
            newton_.stiffen_by_degrees(2, HUGE_VAL, goal_.most_steps - n_steps_,
                                       [&](double share) { ramps_->become_squared_hinge(share); });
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
        return {newton_.objective(), squared / 2,
                squared == 0 ? 0 : std::sqrt(squared) / gradient_scale_};
    }

    // Steps until the column is solved, or `most_steps` in all. False if there is more to do.
    bool run(std::size_t most_steps) {
        for (; !is_over() && n_steps_ < most_steps; ++n_steps_) stalled_ = !newton_.step();
        return is_over();
    }

    bool is_over() const {
        if (stalled_ || n_steps_ >= goal_.most_steps) return true;
        // A first gradient whose square is 0 may only have underflowed.
        return (n_steps_ > 0 || newton_.squared_gradient() > 0) && goal_.aimed.is_finished(errors());
    }

    Goal goal_;
    std::optional<RampPenalty> ramps_;
    std::optional<LogisticPenalty> logistic_;
    Newton newton_;
    double gradient_scale_;
    std::size_t n_steps_ = 0;
    bool stalled_ = false;
};

}  // namespace

std::unique_ptr<ColumnSolver> smooth_solver(const Column& column, Hessian& hessian,
                                            const Goal& goal) {
    return std::make_unique<SmoothSolver>(column, hessian, goal);
}

}  // namespace ecoc::learners
