// The hinge, by the method of multipliers: Newton's method on ever sharper smoothings of it, each
// centred on the pulls that the one before ended with. Those converge to the dual optimum.
#include "learners/common/column_solver.hpp"
#include "learners/common/newton.hpp"

namespace ecoc::learners {
namespace {

constexpr double cold_sharpness = first_curvature(Loss::hinge);  // every row is curved at zero
constexpr double warm_sharpness = 8;
constexpr double greatest_sharpness = 1e6;
constexpr double sharpening = 2;  // from round to round; more costs more Newton steps than it saves
// Past this stiffness * squared norm, new multipliers alone converge at once on separable rows.
constexpr double enough_mass = 3000;

constexpr int most_idle_rounds = 3;

RampPenalty smoothed_hinge(const Column& column, const Vector& multipliers, double sharpness,
                           double corner) {
    RampPenalty penalty(column);
    penalty.become_smoothed_hinge(multipliers, sharpness, corner);
    return penalty;
}

class HingeSolver final : public ColumnSolver {
public:
    HingeSolver(const Column& column, Hessian& hessian, const Goal& goal, const Vector& weights,
                const Vector& multipliers, double sharpness)
        : column_(column),
          hessian_(hessian),
          goal_(goal),
          sharpness_(sharpness),
          penalty_(smoothed_hinge(column, multipliers, sharpness, hinge_corner(goal.aimed))),
          newton_(column, penalty_, hessian, weights) {}

    void offer(const Vector& weights, const Vector& duals) override {
        has_duals_ = !duals.empty();
        // The heavier the rows, the more an error in a margin disturbs the pulls.
        sharpness_ =
            std::min(warm_sharpness, has_duals_ ? 0.1 * enough_mass / column_.mean_mass : HUGE_VAL);
        centre_on(has_duals_ ? duals : Vector(column_.size()));
        newton_.try_weights(weights);
    }

    bool finds_few_curved_rows() override {
        while (iterations_ < std::min(probing_steps, goal_.most_steps)) {
            newton_.step();
            if (++iterations_ < goal_.most_steps && newton_.has_few_curved_rows()) return true;
        }
        return false;
    }

    void stiffen_by_degrees() override {
        const Vector zeros(column_.size());
        iterations_ += newton_.stiffen_by_degrees(
            cold_sharpness, enough_mass, goal_.most_steps - iterations_, [&](double share) {
                sharpness_ = share * cold_sharpness;
                centre_on(zeros);
            });
    }

    // Returns the best point met, since rounding error may make later ones worse.
    Solution finish() override {
        // Without duals it takes a step: at a small C, any small weights pass the tests.
        if (has_duals_ || is_over()) measure();
        double growth = sharpening, least_gap = HUGE_VAL;
        for (int round = 0, n_idle_rounds = 0; !is_over() && n_idle_rounds < most_idle_rounds;
             ++round) {
            const double last_violation = errors_.violation, last_sharpness = sharpness_;
            std::size_t n_steps = minimise(usual_most_steps);
            if (n_steps == usual_most_steps && !is_over()) {
                if (round == 0 && column_.is_whole) stiffen_by_degrees();
                n_steps += minimise(10 * usual_most_steps);
            }
            if (is_over()) break;

            const bool is_stuck = n_steps == 1 && errors_.violation > 0.9 * last_violation;
            growth = is_stuck ? 2 * growth : sharpening;
            if (round == 0 || errors_.violation > 0.1 * last_violation)
                sharpness_ = std::min(growth * sharpness_, greatest_sharpness);
            const bool is_idle = sharpness_ == last_sharpness && !(errors_.gap < 0.9 * least_gap);
            n_idle_rounds = is_idle ? n_idle_rounds + 1 : 0;
            least_gap = std::min(least_gap, errors_.gap);
            if (column_.is_whole && !column_.is_tiny() && solve_near_rows()) {
                measure();
            } else {
                centre_on(newton_.pulls());
                newton_.refresh();
            }
        }
        best_.iterations = iterations_;
        return best_;
    }

private:
    bool is_over() const {
        return goal_.aimed.is_finished(errors_) || iterations_ >= goal_.most_steps;
    }

    void centre_on(const Vector& multipliers) {
        penalty_.become_smoothed_hinge(multipliers, sharpness_, hinge_corner(goal_.aimed));
    }

    // The pulls serve as the dual variables.
    void measure() {
        double loss = 0, most_short = 0, most_over = 0, mismatch = 0;
        for (std::size_t r = 0; r < column_.size(); ++r) {
            const double shortfall = 1 - newton_.margins()[r], pull = newton_.pulls()[r];
            const double cost = column_.costs[r];
            loss += cost * std::max(shortfall, 0.0);
            mismatch += hinge_gap(shortfall, pull, cost);
            most_short = std::max(most_short, shortfall * (cost - pull > 1e-12 * pull));
            most_over = std::max(most_over, -shortfall * (pull > 0));
        }
        mismatch_ = mismatch;
        errors_ = {column_.base_objective(newton_.weights()) + loss,
                   mismatch + newton_.squared_gradient() / 2, most_short + most_over};
        best_.converged |= goal_.required.has_converged(errors_);
        if (!goal_.aimed.is_finished(errors_) && errors_.objective > best_objective_) return;
        best_.weights = newton_.weights();
        best_objective_ = errors_.objective;
    }

    // Takes Newton steps until new multipliers would gain about as much. Returns their number.
    std::size_t minimise(std::size_t most_steps) {
        const std::size_t first = iterations_;
        bool moving;
        do {
            moving = newton_.step();
            ++iterations_;
            measure();
        } while (moving && !is_over() && iterations_ - first < most_steps &&
                 newton_.squared_gradient() / 2 > 10 * mismatch_);
        return iterations_ - first;
    }

    // Rows far from the hinge seldom cross it any more. If most are far, this freezes their pulls
    // and solves for the others, which can only raise the dual objective.
    bool solve_near_rows() {
        const double distance = reach_ / sharpness_;
        Indices near;
        for (std::size_t r = 0; r < column_.size(); ++r) {
            const double shortfall = 1 - newton_.margins()[r], pull = newton_.pulls()[r];
            const bool is_far = (shortfall > distance && pull > (1 - 1e-12) * column_.costs[r]) ||
                                (shortfall < -distance && pull == 0);
            if (is_far) continue;
            if (4 * near.size() > column_.size()) return false;
            near.push_back(r);
        }
        Vector multipliers = newton_.pulls(), near_multipliers(near.size());
        for (std::size_t r = 0; r < near.size(); ++r) near_multipliers[r] = multipliers[near[r]];
        const Column part(column_, near, multipliers, newton_.resultant());
        const std::unique_ptr<Hessian> hessian = hessian_.for_part(part);
        Goal goal = goal_;
        goal.most_steps -= iterations_;
        HingeSolver solver(part, *hessian, goal, newton_.weights(), near_multipliers, sharpness_);
        iterations_ += solver.finish().iterations;
        for (std::size_t r = 0; r < near.size(); ++r)
            multipliers[near[r]] = solver.newton_.pulls()[r];
        centre_on(multipliers);
        newton_.try_weights(solver.newton_.weights());
        reach_ *= 4;  // for another try, if a frozen row did cross
        return true;
    }

    const Column& column_;
    const Hessian& hessian_;
    Goal goal_;
    double sharpness_;
    bool has_duals_ = false;
    std::size_t iterations_ = 0;
    double reach_ = 4;  // of the near rows, in widths of the smoothed corner
    RampPenalty penalty_;
    Newton newton_;
    Errors errors_;
    double mismatch_ = 0;  // the part of the gap that only new multipliers can close
    Solution best_;
    double best_objective_ = HUGE_VAL;
};

}  // namespace

std::unique_ptr<ColumnSolver> hinge_solver(const Column& column, Hessian& hessian,
                                           const Goal& goal) {
    return std::make_unique<HingeSolver>(column, hessian, goal, Vector(), Vector(column.size()),
                                         cold_sharpness);
}

}  // namespace ecoc::learners
