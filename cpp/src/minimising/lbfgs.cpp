#include "minimising/lbfgs.hpp"

#include <utility>
#include <vector>

namespace ecoc {

using Eigen::VectorXd;

void Secants::add(VectorXd step, VectorXd gradient_change) {
    const double product = step.dot(gradient_change);
    if (product > 0) history_.push_back({std::move(step), std::move(gradient_change), product});
    if (history_.size() > most) history_.pop_front();
}

// The two-loop recursion, around the diagonal estimate scaled to fit the newest secant.
VectorXd Secants::direction(const VectorXd& gradient, const VectorXd& curvature) const {
    VectorXd direction = -gradient;
    std::vector<double> shares(history_.size());
    for (std::size_t i = history_.size(); i-- > 0;) {
        shares[i] = history_[i].step.dot(direction) / history_[i].product;
        direction -= shares[i] * history_[i].gradient_change;
    }
    direction.array() /= curvature.array();
    if (!history_.empty()) {
        const VectorXd& change = history_.back().gradient_change;
        direction *= history_.back().product / change.dot(change.cwiseQuotient(curvature));
    }
    for (std::size_t i = 0; i < history_.size(); ++i) {
        const double excess = history_[i].gradient_change.dot(direction) / history_[i].product;
        direction += (shares[i] - excess) * history_[i].step;
    }
    return direction;
}

VectorXd minimise_lbfgs(const std::function<Evaluation(const VectorXd&)>& evaluate, VectorXd start,
                        std::size_t max_evaluations, double tolerance) {
    constexpr double shortest_step = 1e-6;
    VectorXd point = std::move(start);
    Evaluation here = evaluate(point);
    Secants secants;
    VectorXd direction = secants.direction(here.gradient, here.curvature);
    double length = 1;
    for (std::size_t n = 0; n < max_evaluations && length >= shortest_step; ++n) {
        const double gain = -length * here.gradient.dot(direction);
        if (!(gain > tolerance * here.value)) break;

        VectorXd step = length * direction;
        Evaluation there = evaluate(point + step);
        if (!(there.value <= here.value - 1e-4 * gain)) {
            length /= 4;
            continue;
        }
        point += step;
        secants.add(std::move(step), there.gradient - here.gradient);
        here = std::move(there);
        direction = secants.direction(here.gradient, here.curvature);
        length = 1;
    }
    return point;
}

}  // namespace ecoc
