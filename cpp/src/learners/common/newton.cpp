#include "learners/common/newton.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace ecoc::learners {
namespace {

constexpr double underflowing = 1e-280;
constexpr int most_line_trials = 60;
constexpr double flat_enough = 0.01;  // of the slope at the start of the line

}  // namespace

Newton::Newton(const Column& column, const Penalty& penalty, Hessian& hessian,
               const Vector& weights)
    : column_(column),
      penalty_(penalty),
      hessian_(hessian),
      weights_(weights),
      margins_(column.size()),
      pulls_(column.size()),
      curvatures_(column.size()),
      summed_pulls_(column.size()),
      resultant_(column.frozen_resultant) {
    if (weights_.empty())
        begin_at_zero();
    else
        column.find_margins(weights_, margins_);
    refresh();
}

// There every row pulls with the same share of its cost.
void Newton::begin_at_zero() {
    weights_.resize(column_.design.width());
    if (column_.cost_resultant.empty()) return;
    penalty_.evaluate(margins_, summed_pulls_, curvatures_);
    const auto dearest = std::size_t(std::max_element(column_.costs.begin(), column_.costs.end()) -
                                     column_.costs.begin());
    add_multiple(summed_pulls_[dearest] / column_.costs[dearest], column_.cost_resultant,
                 resultant_);
}

void Newton::try_weights(const Vector& weights) {
    wake_rows();
    const auto objective_at = [&](const Vector& point, const Vector& margins) {
        return column_.base_objective(point) + penalty_.evaluate(margins, pulls_, curvatures_);
    };
    column_.find_margins(weights, changes_);
    if (objective_at(weights, changes_) < objective_at(weights_, margins_)) {
        weights_ = weights;
        margins_.swap(changes_);
    }
    refresh();
}

void Newton::refresh() {
    evaluate();
    least_objective_ = objective_;
    least_squared_gradient_ = squared_gradient_;
}

void Newton::evaluate() {
    objective_ =
        column_.base_objective(weights_) + penalty_.evaluate(margins_, pulls_, curvatures_);
    // Under a hinge, most rows that pull go on pulling with their whole cost.
    pulling_.find_nonzeros(pulls_);
    changed_.find_differences(pulls_, summed_pulls_);
    if (2 * changed_.size() < pulling_.size()) {
        column_.add_pulls(
            changed_, [&](std::size_t r) { return pulls_[r] - summed_pulls_[r]; }, resultant_);
    } else {
        resultant_ = column_.frozen_resultant;
        column_.add_pulls(pulling_, [&](std::size_t r) { return pulls_[r]; }, resultant_);
    }
    summed_pulls_ = pulls_;
    gradient_ = weights_;
    add_multiple(-1, resultant_, gradient_);
    squared_gradient_ = dot(gradient_, gradient_);
}

std::size_t Newton::n_curved_rows() const {
    return column_.size() - std::size_t(std::count(curvatures_.begin(), curvatures_.end(), 0.0));
}

// Keeps the rows that pull, and the nearest others: more of them after each wrong guess.
void Newton::rest_far_rows() {
    const std::size_t n_spare = (pulling_.size() / 2 + column_.size() / 16 + 1) << n_wakings_ / 2;
    const std::size_t n_kept = pulling_.size() + n_spare;
    if (3 * n_kept > 2 * (awake_.empty() ? column_.size() : awake_.size())) return;
    if (awake_.empty()) {
        awake_.resize(column_.size());
        std::iota(awake_.begin(), awake_.end(), std::size_t{0});
    }
    Vector nearest(awake_.size());
    for (std::size_t a = 0; a < awake_.size(); ++a) nearest[a] = margins_[awake_[a]];
    std::nth_element(nearest.begin(), nearest.begin() + std::ptrdiff_t(n_kept), nearest.end());
    const auto is_far = [&](std::size_t r) {
        return margins_[r] > nearest[n_kept] && pulls_[r] == 0;
    };
    awake_.erase(std::remove_if(awake_.begin(), awake_.end(), is_far), awake_.end());
}

bool Newton::wake_rows() {
    if (awake_.empty()) return false;
    awake_.clear();
    ++n_wakings_;
    column_.find_margins(weights_, margins_);
    refresh();
    return true;
}

void Newton::find_changes() {
    if (awake_.empty()) return column_.find_margins(direction_, changes_);
    Indices rows(awake_.size());
    for (std::size_t a = 0; a < awake_.size(); ++a) rows[a] = column_.rows[awake_[a]];
    Vector products;
    column_.design.multiply(rows, direction_, products, column_.worker);
    changes_.assign(column_.size(), 0);
    for (std::size_t a = 0; a < awake_.size(); ++a)
        changes_[awake_[a]] = products[a] * column_.signs[awake_[a]];
}

bool Newton::step() {
    direction_ = gradient_;
    for (double& value : direction_) value = -value;
    hessian_.solve(curvatures_, direction_);
    const double first_slope = dot(gradient_, direction_);
    if (!(first_slope <= 0) || !std::isfinite(dot(direction_, direction_))) return false;
    if (may_rest_) rest_far_rows();
    find_changes();
    const double length = first_slope > -underflowing ? 1 : search_line(first_slope);
    if (length == 0) return false;

    add_multiple(length, direction_, weights_);
    add_multiple(length, changes_, margins_);
    evaluate();
    // The gradient still shows progress that is too small for the objective to show.
    const bool is_progress = objective_ < least_objective_ - 1e-15 * std::abs(least_objective_) ||
                             squared_gradient_ < least_squared_gradient_ / 4;
    least_objective_ = std::min(least_objective_, objective_);
    least_squared_gradient_ = std::min(least_squared_gradient_, squared_gradient_);
    return is_progress;
}

bool Newton::has_few_curved_rows() const {
    return n_curved_rows() < std::min(2 * weights_.size(), column_.size());
}

std::size_t Newton::stiffen_by_degrees(double stiffness, double enough_mass, std::size_t most_steps,
                                       const std::function<void(double share)>& soften) {
    const double mass = stiffness * column_.mean_mass;
    if (mass < 4 * softest_mass) return 0;
    std::size_t n_steps = 0;
    const double last_share = std::min(1.0, enough_mass / mass);
    double share = softest_mass / mass, growth = stiffening;
    for (; share < last_share && n_steps < most_steps; share *= growth, ++n_steps) {
        soften(share);
        refresh();
        const std::size_t n_curved = n_curved_rows();
        step();
        growth = n_curved_rows() == n_curved ? growth * 1.5 : stiffening;
    }
    soften(last_share);
    refresh();
    return n_steps;
}

// Newton's method again, on the slope along the line, kept within a bracket of the minimum.
double Newton::search_line(double first_slope) const {
    const double along = dot(weights_, direction_) - dot(column_.frozen_resultant, direction_);
    const double squared_length = dot(direction_, direction_);
    double low = 0, high = std::numeric_limits<double>::infinity(), length = 1;
    for (int trial = 0; trial < most_line_trials; ++trial) {
        const Slope loss = penalty_.slope(margins_, changes_, length);
        const double slope = along + length * squared_length + loss.first;
        if (std::abs(slope) <= flat_enough * -first_slope) return length;
        (slope < 0 ? low : high) = length;
        const double next = length - slope / (squared_length + loss.second);
        if (next > low && next < high)
            length = next;
        else
            length = std::isinf(high) ? 2 * low : low == 0 ? high / 8 : (low + high) / 2;
    }
    return low;
}

}  // namespace ecoc::learners
