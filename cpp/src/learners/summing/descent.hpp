// One column's way to its optimum, a pass at a time. It takes Newton steps where the Hessian is
// whole, and L-BFGS steps otherwise. It keeps nothing for any row.
#pragma once

#include <deque>

#include "learners/common/stopping_rule.hpp"
#include "learners/summing/findings.hpp"
#include "minimising/lbfgs.hpp"

namespace ecoc::learners {

/// What follows from the classes on a column's sides.
struct ColumnSize {
    double n_rows = 0, n_positive = 0;
    double cost = 0;  // the sum over rows
};

class Descent {
public:
    using Point = Eigen::VectorXd;

    /// `start` may be empty.
    Descent(std::size_t n_features, const ColumnSize& size, Loss loss,
            const LearnerSettings& settings, Point start);

    /// What it holds at most, with its sums.
    static double n_bytes(std::size_t n_features);

    bool is_over() const { return is_over_; }
    Probe probe() const;
    /// Takes the condensed findings of that probe.
    void advance(const double* findings);
    ColumnWeights result() const;

private:
    bool keeps_trial(const Tally& tally, double objective);
    double best_length(const Tally& tally) const;
    Errors errors_at(const Tally& tally, double decrement) const;
    bool is_stalled();
    bool has_few_curved_rows() const;
    void soften(const Tally& tally);
    void begin_next_round();
    void reshape(double stiffness);
    void try_step(Point step);
    double sampling_rate() const;

    bool is_newton_;
    ColumnSize size_;
    Loss loss_;
    StoppingRule rule_;
    std::size_t most_passes_, n_passes_ = 0, n_steps_ = 0;
    Point start_;

    double stiffness_;
    double wanted_stiffness_ = 0;  // it is raised to this by degrees
    bool was_softened_ = false;
    Point past_weights_;  // as in a Probe
    double past_stiffness_ = 0;

    // The next pass is at base_ + step_, or at base_ if there is no step.
    Point base_, step_, gradient_, diagonal_;
    double objective_ = 0;  // at base_, under the present stiffness
    bool asks_for_curvature_ = true;
    bool is_fitted_to_line_ = false;  // whether step_ already has its best length
    bool was_blocked_ = false;
    Secants secants_;
    std::deque<double> last_objectives_;

    double sample_size_, n_curved_, curvature_;
    double gradient_scale_ = 0;
    double least_objective_ = HUGE_VAL, least_squared_gradient_ = HUGE_VAL;
    int n_idle_steps_ = 0;

    Point best_;
    double best_objective_ = HUGE_VAL, greatest_dual_ = 0;
    bool has_converged_ = false, is_over_ = false;
};

}  // namespace ecoc::learners
