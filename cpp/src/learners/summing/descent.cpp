// A pass at the end of a step also finds the loss's slope along that step. So a good step costs
// one pass, and one that overshoots costs two.
//
// The hinge is solved in rounds, by the method of multipliers as in common/hinge_solver.cpp. A
// row's multiplier can't be stored. But if it is clamped only where it is used, it is linear in the
// weights that ended the earlier rounds, and one sum of those serves all rows.
#include "learners/summing/descent.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/random.hpp"
#include "learners/common/column_solver.hpp"
#include "learners/common/newton.hpp"

namespace ecoc::learners {
namespace {

constexpr double shortest_newton_step = 0.6, shortest_secant_step = 0.2;  // that is kept as it is
constexpr double shortest_usual_step = 0.9;
constexpr double greatest_sharpness = 1e8;
constexpr double secant_diagonal_share = 0.1;  // the whole diagonal overstates common features
constexpr double curved_rows_a_weight = 8;     // with more, the Newton decrement can be trusted
constexpr std::size_t steps_a_diagonal = 8, n_last_objectives = 10;
constexpr int most_idle_steps = 4;

// A round ends once the gap is this near to the mismatch, and the next is this much stiffer.
struct Rounds {
    double gap_a_mismatch, sharpening;
};

// L-BFGS is slow on stiff rows, so it gets all that it can from soft ones.
Rounds rounds(bool is_newton) { return is_newton ? Rounds{2, 3} : Rounds{1.1, 2}; }

std::vector<double> plain(const Descent::Point& point) {
    return {point.data(), point.data() + point.size()};
}

}  // namespace

Descent::Descent(std::size_t n_features, const ColumnSize& size, Loss loss,
                 const LearnerSettings& settings, Point start)
    : is_newton_(has_whole_hessians(n_features)),
      size_(size),
      loss_(loss),
      rule_(loss, settings.tolerance),
      most_passes_(settings.max_iterations),
      start_(std::move(start)),
      stiffness_(first_curvature(loss)),
      base_(Point::Zero(Eigen::Index(n_features + 1))),
      // A Hessian of this many rows costs a small part of a pass, or is at least roughly right.
      sample_size_(std::max(16 * double(base_.size()), 8 * size.n_rows / double(base_.size()))),
      n_curved_(size.n_rows),
      curvature_(stiffness_ * size.cost),
      best_(base_),
      has_converged_(size.n_rows == 0),
      is_over_(size.n_rows == 0) {}

double Descent::n_bytes(std::size_t n_features) {
    const std::size_t n_vectors = 10 + (has_whole_hessians(n_features) ? 0 : Secants::most * 2);
    return 8 *
           (double(n_column_sums(n_features, true)) + double(n_vectors) * double(n_features + 1));
}

double Descent::sampling_rate() const {
    if (!asks_for_curvature_) return 0;
    const double n_wanted = n_passes_ == 0 ? sample_size_ / 4 : sample_size_;
    return is_newton_ ? n_wanted / curvature_ : HUGE_VAL;
}

Probe Descent::probe() const {
    return {plain(step_.size() > 0 ? base_ + step_ : base_),
            plain(step_),
            stiffness_,
            loss_ == Loss::hinge ? 1 / stiffness_ : HUGE_VAL,
            plain(past_weights_),
            past_stiffness_,
            sampling_rate(),
            Random(n_passes_).bits()};
}

void Descent::advance(const double* findings) {
    const Tally tally = Tally::read(findings);
    const Eigen::Index width = base_.size();
    const Point point = step_.size() > 0 ? base_ + step_ : base_;
    const double objective = point.squaredNorm() / 2 + tally.loss;
    // The pass at zero weights takes no step, and so isn't counted against the limit.
    is_over_ = n_passes_++ >= most_passes_;
    const double true_objective = loss_ == Loss::hinge ? point.squaredNorm() / 2 + tally.hinge_loss
                                  : loss_ == Loss::logistic
                                      ? objective
                                      : point.squaredNorm() / 2 + tally.loss * 2 / stiffness_;
    if (true_objective < best_objective_) best_ = point, best_objective_ = true_objective;
    if (step_.size() > 0 && !keeps_trial(tally, objective)) return;

    Point gradient = point - Eigen::Map<const Point>(findings + tally_size, width);
    if (!is_newton_ && step_.size() > 0) secants_.add(step_, gradient - gradient_);
    base_ = point, gradient_ = std::move(gradient), objective_ = objective;
    n_curved_ = tally.n_curved, curvature_ = tally.curvature;
    if (n_passes_ == 1)
        gradient_scale_ =
            gradient_.norm() / size_.n_rows *
            std::max(std::min(size_.n_positive, size_.n_rows - size_.n_positive), 1.0);
    const Eigen::Map<const Point> curvature(findings + tally_size + width, width);
    if (!is_newton_ && asks_for_curvature_)
        diagonal_ = 1 + secant_diagonal_share * curvature.array();
    Point direction = is_newton_ ? Point(curvature) : secants_.direction(gradient_, diagonal_);
    const double decrement = -gradient_.dot(direction) / 2;
    const bool is_stuck = is_stalled() || !(decrement >= 0) || !direction.allFinite();

    // Multipliers bring soft rows to the optimum too, and L-BFGS is slow on stiff ones.
    if (loss_ == Loss::hinge && !is_newton_ && n_passes_ == 1 &&
        tally.trace > softest_mass * n_curved_)
        return reshape(stiffness_ * softest_mass * n_curved_ / tally.trace);
    const bool is_softened = stiffness_ < wanted_stiffness_;
    const Errors errors = errors_at(tally, decrement);
    if (!is_softened && n_passes_ > 1) {
        has_converged_ |= rule_.has_converged(errors) || (is_stuck && rule_.excuses(errors));
        if (rule_.is_finished(errors)) best_ = point, is_over_ = true;
    }
    // Any pass's dual value bounds the hinge's optimum, and the gap of one pass swings widely.
    if (loss_ == Loss::hinge && !is_newton_) {
        greatest_dual_ = std::max(greatest_dual_, errors.objective - errors.gap);
        if (rule_.has_converged({best_objective_, best_objective_ - greatest_dual_}))
            has_converged_ = is_over_ = true;
    }
    if (is_softened && is_stuck)
        return reshape(std::min(rounds(is_newton_).sharpening * stiffness_, wanted_stiffness_));
    // Once the mismatch is most of the gap, only new multipliers can close it.
    if (loss_ == Loss::hinge && !is_softened &&
        (is_stuck || errors.gap < rounds(is_newton_).gap_a_mismatch * tally.mismatch) &&
        stiffness_ < greatest_sharpness && 2 * tally.mismatch > rule_.gap * errors.objective)
        return begin_next_round();
    is_over_ |= is_stuck;

    if (start_.size() > 0 && gradient_.dot(start_) < 0) direction = start_;
    start_ = Point();
    try_step(std::move(direction));
}

void Descent::try_step(Point step) {
    step_ = std::move(step);
    is_fitted_to_line_ = false;
    ++n_steps_;
    // A Hessian at the end of a step that will be cut short would be wasted.
    asks_for_curvature_ = is_newton_ ? !was_blocked_ && stiffness_ >= wanted_stiffness_
                                     : n_steps_ % steps_a_diagonal == 1;
}

// Otherwise it sets the next pass.
bool Descent::keeps_trial(const Tally& tally, double objective) {
    const double length = best_length(tally);
    const bool is_lower = objective <= objective_ + 1e-14 * std::abs(objective_);
    if (!is_fitted_to_line_) {
        was_blocked_ = length < (is_newton_ ? shortest_newton_step : shortest_secant_step);
        // A Hessian of too few rows misses some curvature, and so its steps overshoot.
        if (length < shortest_usual_step) sample_size_ *= was_blocked_ ? 4 : 2;
    }
    const bool can_go_on = asks_for_curvature_ || !is_newton_;
    if (is_lower && can_go_on && (is_fitted_to_line_ || !was_blocked_)) return true;

    step_ *= is_lower ? length : std::min(length, 0.9);
    // Below the shortest length the slope is a guess, so another look costs less than a Hessian.
    is_fitted_to_line_ = length > line_lengths[1] || is_lower;
    if (is_newton_) asks_for_curvature_ = is_fitted_to_line_;
    if (!(step_.squaredNorm() > 1e-30 * base_.squaredNorm())) {
        n_idle_steps_ = most_idle_steps;
        step_ = Point(), asks_for_curvature_ = true;
    } else if (is_newton_ && is_fitted_to_line_) {
        soften(tally);
    }
    return false;
}

// Where few stiff rows are curved, each step ends at the first row that it meets. Beginning again
// with soft rows, and stiffening them step by step, takes far fewer.
void Descent::soften(const Tally& tally) {
    double stiffness = std::min(stiffening * stiffness_, wanted_stiffness_);
    if (stiffness_ >= wanted_stiffness_) {
        if (was_softened_ || loss_ == Loss::logistic || !was_blocked_ || !has_few_curved_rows())
            return;
        was_softened_ = true;
        const double mass = tally.trace / tally.n_curved;
        if (!(mass > 4 * softest_mass)) return;
        wanted_stiffness_ = stiffness_;
        stiffness = stiffness_ * softest_mass / mass;
    }
    base_ += step_;
    reshape(stiffness);
}

void Descent::begin_next_round() {
    if (past_weights_.size() == 0) past_weights_ = Point::Zero(base_.size());
    past_weights_ += stiffness_ * base_;
    past_stiffness_ += stiffness_;
    reshape(rounds(is_newton_).sharpening * stiffness_);
}

bool Descent::has_few_curved_rows() const {
    return n_curved_ < std::min(2 * double(base_.size()), size_.n_rows);
}

// The objective is then another function, so nothing that was known of it holds.
void Descent::reshape(double stiffness) {
    stiffness_ = stiffness;
    step_ = Point();
    asks_for_curvature_ = true;
    secants_ = {};
    last_objectives_.clear();
    least_objective_ = least_squared_gradient_ = HUGE_VAL;
    n_idle_steps_ = 0;
}

// Of the step. The slope along it rises, so two of the lengths bracket its root.
double Descent::best_length(const Tally& tally) const {
    const double along = base_.dot(step_), squared_length = step_.squaredNorm();
    const auto slope_at = [&](std::size_t g) {
        return along + line_lengths[g] * squared_length + tally.line[g].first;
    };
    if (!(slope_at(0) < 0)) return 0;
    std::size_t g = 1;
    while (g < n_line_lengths && slope_at(g) < 0) ++g;
    if (g == n_line_lengths) return line_lengths[g - 1];
    const double low = line_lengths[g - 1], high = line_lengths[g];
    const double secant = low + (high - low) * slope_at(g - 1) / (slope_at(g - 1) - slope_at(g));
    // From above, Newton's method stays beyond the rows that blocked the step, so they get curved.
    const double newton = high - slope_at(g) / (squared_length + tally.line[g].second);
    return newton > secant ? newton : secant > 0 ? secant : high / 16;
}

// The gradient bounds the gap, but on many rows it overstates it by about their number.
Errors Descent::errors_at(const Tally& tally, double decrement) const {
    const double squared = gradient_.squaredNorm();
    double gap = squared / 2;
    if (is_newton_ && n_curved_ > curved_rows_a_weight * double(base_.size()))
        gap = std::min(gap, 10 * decrement);
    // Under a sharp hinge, slow steps say nothing of the distance left.
    if (!is_newton_ && loss_ != Loss::hinge && last_objectives_.size() > n_last_objectives)
        gap = std::min(gap, std::max(last_objectives_.front() - objective_, decrement));
    if (loss_ == Loss::hinge)
        return {base_.squaredNorm() / 2 + tally.hinge_loss, gap + tally.mismatch, 0};
    return {objective_, gap, squared == 0 ? 0 : std::sqrt(squared) / gradient_scale_};
}

// The gradient still shows progress that is too small for the objective to show.
bool Descent::is_stalled() {
    const double squared = gradient_.squaredNorm();
    const bool is_progress =
        objective_ < least_objective_ * (1 - 1e-15) || squared < least_squared_gradient_ / 4;
    least_objective_ = std::min(least_objective_, objective_);
    least_squared_gradient_ = std::min(least_squared_gradient_, squared);
    last_objectives_.push_back(objective_);
    if (last_objectives_.size() > n_last_objectives + 1) last_objectives_.pop_front();
    n_idle_steps_ = is_progress ? 0 : n_idle_steps_ + 1;
    return n_idle_steps_ >= most_idle_steps;
}

ColumnWeights Descent::result() const {
    ColumnWeights weights(1, std::size_t(best_.size() - 1));
    std::copy_n(best_.data(), weights.n_features, weights.coef.data());
    weights.intercept[0] = best_[best_.size() - 1];
    weights.converged[0] = has_converged_;
    weights.iterations[0] = std::uint32_t(std::clamp<std::size_t>(n_passes_, 2, UINT32_MAX) - 1);
    return weights;
}

}  // namespace ecoc::learners
