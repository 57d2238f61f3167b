// Newton's method with conjugate gradients on one column, for where coordinate descent is slow:
// a large C, or long or badly scaled rows. With a(m) the loss's slope times -c, and h(m) its
// curvature, the gradient is g = w - sum of a y x, the Hessian I + sum of h x x', and the duality
// gap |g|^2 / 2.
//
// The hinge has no curvature, so it goes by the method of multipliers: a(m) is the last round's a
// plus stiffness * c * (1 - m), held within [0, c], and each round is stiffer than the last.
#include "learners/sparse/column_problem.hpp"

namespace ecoc::sparse {
namespace {

constexpr double residual_fall = 1e-2;  // squared, in one Newton step
constexpr std::size_t most_gradient_steps = 400;
constexpr int most_line_steps = 60;
constexpr double diagonal_share = 0.01;  // of the preconditioner (Hsia et al., ACML 2018)
constexpr double stiffness_growth = 3;
constexpr double greatest_stiffness = 1e7;

double largest(const Vector& values) {
    double most = 0;
    for (const double value : values) most = std::max(most, std::abs(value));
    return most;
}

struct Slope {
    double dual, curvature;
};

class Newton {
public:
    Newton(const ColumnProblem& problem, const Vector& multipliers)
        : problem_(problem),
          loss_(problem.job.loss),
          multipliers_(multipliers),
          margins_(problem.n_rows()),
          slopes_(problem.n_rows()) {}

    /// Returns the objective there.
    double move_to(const Vector& weights) {
        w_ = weights;
        double objective = dot(w_, w_) / 2;
        for (std::size_t r = 0; r < margins_.size(); ++r) {
            margins_[r] = problem_.margin(r, w_);
            objective += problem_.costs[r] * loss_at(margins_[r]);
        }
        return objective;
    }

    void run(Solution& solution) {
        const double target = problem_.job.target_gap;
        double objective = move_to(solution.weights), best = objective;
        // Badly scaled features keep the gradient large when no step could gain anything.
        bool is_level = false;
        for (;; ++solution.iterations) {
            const double rows_gap = find_gradient();
            const double gradient_gap = is_level ? 0 : dot(gradient_, gradient_) / 2;
            // With a tiny C the objective hardly depends on the weights, yet predictions do.
            solution.converged = gradient_gap + rows_gap <= target * objective &&
                                 (is_level || largest(gradient_) <= 0.03 * largest(w_));
            if (solution.converged || objective < best) solution.weights = w_;
            best = std::min(best, objective);
            if (solution.converged || solution.iterations >= problem_.job.settings.max_iterations)
                return;
            if (gradient_gap < rows_gap) begin_next_round();

            Vector next = find_direction();
            const double descent = -dot(gradient_, next);
            is_level = descent <= 1e-6 * target * objective;
            const double length = search_line(next, descent);
            for (std::size_t i = 0; i < next.size(); ++i) next[i] = w_[i] + length * next[i];
            if (next == w_ && !is_level) return;
            objective = move_to(next);
            if (!std::isfinite(objective)) return;
        }
    }

private:
    double loss_at(double margin) const {
        if (loss_ == Loss::logistic)
            return std::max(-margin, 0.0) + std::log1p(std::exp(-std::abs(margin)));
        const double slack = std::max(1 - margin, 0.0);
        return loss_ == Loss::hinge ? slack : slack * slack;
    }

    Slope slope_at(std::size_t r, double margin) const {
        const double c = problem_.costs[r];
        if (loss_ == Loss::squared_hinge)
            return margin < 1 ? Slope{2 * c * (1 - margin), 2 * c} : Slope{0, 0};
        if (loss_ == Loss::logistic) {
            const double e = std::exp(-std::abs(margin)), larger = 1 / (1 + e);
            return {c * larger * (margin > 0 ? e : 1), c * e * larger * larger};
        }
        const double dual = multipliers_[r] + stiffness_ * c * (1 - margin);
        return {std::clamp(dual, 0.0, c), dual > 0 && dual < c ? stiffness_ * c : 0};
    }

    // Returns the rows' part of the gap, which only the hinge has.
    double find_gradient() {
        gradient_ = w_;
        double gap = 0;
        for (std::size_t r = 0; r < margins_.size(); ++r) {
            slopes_[r] = slope_at(r, margins_[r]);
            const double dual = slopes_[r].dual;
            if (dual != 0) problem_.add_row(r, -dual, gradient_);
            if (loss_ == Loss::hinge) gap += hinge_gap(1 - margins_[r], dual, problem_.costs[r]);
        }
        return gap;
    }

    void begin_next_round() {
        for (std::size_t r = 0; r < slopes_.size(); ++r) multipliers_[r] = slopes_[r].dual;
        stiffness_ = std::min(stiffness_ * stiffness_growth, greatest_stiffness);
        find_gradient();
    }

    Vector find_direction() const {
        const std::size_t d = w_.size();
        std::vector<std::size_t> curved;
        Vector diagonal(d, 1);
        for (std::size_t r = 0; r < slopes_.size(); ++r) {
            if (slopes_[r].curvature == 0) continue;
            curved.push_back(r);
            problem_.add_squared_row(r, diagonal_share * slopes_[r].curvature, diagonal);
        }

        Vector direction(d), residual(d), conjugate(d), product;
        for (std::size_t i = 0; i < d; ++i) {
            residual[i] = -gradient_[i];
            conjugate[i] = residual[i] / diagonal[i];
        }
        double size = dot(residual, conjugate);
        const double small_enough = residual_fall * size;
        for (std::size_t step = 0; step < most_gradient_steps; ++step) {
            problem_.count_work(d);
            product = conjugate;
            for (const std::size_t r : curved)
                problem_.add_row(r, slopes_[r].curvature * problem_.margin(r, conjugate), product);
            const double length = size / dot(conjugate, product);
            // Squares of a tiny gradient vanish, and then the Hessian is the identity.
            if (!(length > 0 && length < HUGE_VAL)) return step == 0 ? conjugate : direction;
            double next_size = 0;
            for (std::size_t i = 0; i < d; ++i) {
                direction[i] += length * conjugate[i];
                residual[i] -= length * product[i];
                next_size += residual[i] * residual[i] / diagonal[i];
            }
            if (next_size <= small_enough) break;
            const double kept = next_size / size;
            for (std::size_t i = 0; i < d; ++i)
                conjugate[i] = residual[i] / diagonal[i] + kept * conjugate[i];
            size = next_size;
        }
        return direction;
    }

    // Seeks the zero of the derivative along the line, which stays accurate when the objective's
    // own changes are lost to rounding.
    double search_line(const Vector& direction, double descent) const {
        Vector rates(margins_.size());
        for (std::size_t r = 0; r < rates.size(); ++r) rates[r] = problem_.margin(r, direction);
        const double along = dot(w_, direction), squared_length = dot(direction, direction);
        double low = 0, high = HUGE_VAL, length = 1;
        for (int step = 0; step < most_line_steps; ++step) {
            problem_.count_work(rates.size());
            double first = along + length * squared_length, second = squared_length;
            for (std::size_t r = 0; r < rates.size(); ++r) {
                const Slope slope = slope_at(r, margins_[r] + length * rates[r]);
                first -= slope.dual * rates[r];
                second += slope.curvature * rates[r] * rates[r];
            }
            if (std::abs(first) <= 0.05 * descent) return length;
            (first < 0 ? low : high) = length;
            const double guess = length - first / second;
            const double fallback = high < HUGE_VAL ? (low + high) / 2 : 2 * length;
            length = guess > low && guess < high ? guess : fallback;
        }
        return low;
    }

    const ColumnProblem& problem_;
    Loss loss_;
    Vector multipliers_;
    double stiffness_ = 1;
    Vector w_, margins_, gradient_;
    std::vector<Slope> slopes_;
};

}  // namespace

void solve_by_newton(const ColumnProblem& problem, Solution& solution) {
    Newton newton(problem, solution.duals);
    std::vector<Vector> others{Vector(problem.n_weights())};
    if (problem.job.start) others.push_back(problem.read(*problem.job.start));
    double best = newton.move_to(solution.weights);
    for (Vector& other : others) {
        const double objective = newton.move_to(other);
        if (!(objective < best) && std::isfinite(best)) continue;
        best = objective;
        solution.weights = std::move(other);
    }
    newton.run(solution);
}

}  // namespace ecoc::sparse
