#include "learners/online/lesson.hpp"

#include <cmath>

namespace ecoc::learners {
namespace {

double pull_at(double margin) { return 1 / (1 + std::exp(std::min(margin, 700.0))); }

// The margin m = margin + reach * pull_at(m), by Newton's method within a shrinking bracket.
double logistic_margin(double margin, double reach) {
    double low = margin;
    double high = std::min(margin + reach, std::max(margin, 0.0) + std::log1p(reach) + 1);
    double at = low;
    for (int round = 0; round < 100; ++round) {
        const double pull = pull_at(at), excess = at - margin - reach * pull;
        (excess < 0 ? low : high) = at;
        const double change = -excess / (1 + reach * pull * (1 - pull));
        if (std::abs(change) < 1e-6) return at + change;
        at = at + change > low && at + change < high ? at + change : (low + high) / 2;
    }
    return at;
}

}  // namespace

Lesson::Step Lesson::step(double margin, double variance, double cost) const {
    if (!(variance > 0)) return {0, 0};
    if (loss == Loss::logistic) {
        const double moved = moves_weights ? logistic_margin(margin, cost * variance) : margin;
        const double pull = pull_at(moved);
        return {(moved - margin) / variance, cost * pull * (1 - pull)};
    }
    if (margin > 1) cost *= std::exp(-2 * (margin - 1));  // see is_taught_by()
    const double shortfall = moves_weights ? 1 - margin : 0;
    if (loss == Loss::squared_hinge) return {shortfall / (variance + 0.5 / cost), 2 * cost};
    // The hinge has curvature only at its corner, so a row is given the mean over a unit of margin.
    return {std::min(cost, shortfall / variance), cost};
}

}  // namespace ecoc::learners
