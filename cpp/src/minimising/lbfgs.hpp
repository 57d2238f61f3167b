#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <deque>
#include <functional>

namespace ecoc {

/// The last few steps, and what they did to the gradient.
class Secants {
public:
    static constexpr std::size_t most = 8;

    void add(Eigen::VectorXd step, Eigen::VectorXd gradient_change);
    /// The step to take. `curvature` is as in an Evaluation.
    Eigen::VectorXd direction(const Eigen::VectorXd& gradient,
                              const Eigen::VectorXd& curvature) const;

private:
    struct Secant {
        Eigen::VectorXd step, gradient_change;
        double product;
    };
    std::deque<Secant> history_;
};

/// A convex function at one point.
struct Evaluation {
    double value = 0;
    Eigen::VectorXd gradient;
    Eigen::VectorXd curvature;  // positive; an estimate of the Hessian's diagonal
};

/// Limited-memory BFGS from `start`. It stops after `max_evaluations` calls beyond the first, or
/// once a step is expected to gain less than `tolerance` times the value.
Eigen::VectorXd minimise_lbfgs(const std::function<Evaluation(const Eigen::VectorXd&)>& evaluate,
                               Eigen::VectorXd start, std::size_t max_evaluations,
                               double tolerance);

}  // namespace ecoc
