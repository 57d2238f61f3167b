#include "learners/dense/coordinate_descent.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/random.hpp"

namespace ecoc::learners {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double farthest_kept = 0.2;  // of a margin
constexpr int most_passes_a_round = 16;
// Once damped, all free rows together are as stiff along the mean as this many rows are elsewhere.
constexpr double mean_stiffness = 32;

// The multipliers that the margins of `start` imply, times the factor that is best for the dual.
// For the squared hinge, that recovers those of the C at which `start` was trained.
Solution begin_from(const Column& column, Loss loss, const Vector& start) {
    const Solution zero{Vector(column.design.width()), Vector(column.size())};
    if (start.empty()) return zero;
    Solution point = zero;
    Vector margins;
    Indices pulling;
    column.find_margins(start, margins);
    double linear = 0, quadratic = 0;
    for (std::size_t r = 0; r < column.size(); ++r) {
        const double shortfall = 1 - margins[r];
        if (!(shortfall > 0)) continue;
        point.duals[r] = column.costs[r] * (loss == Loss::hinge ? 1 : 2 * shortfall);
        pulling.push_back(r);
        linear += point.duals[r];
        if (loss != Loss::hinge) quadratic += point.duals[r] * shortfall;
    }
    column.add_pulls(pulling, [&](std::size_t r) { return point.duals[r]; }, point.weights);
    double factor = linear / (quadratic + dot(point.weights, point.weights));
    if (!std::isfinite(factor) || factor == 0) return zero;
    if (loss == Loss::hinge) factor = std::min(factor, 1.0);
    for (double& value : point.weights) value *= factor;
    for (double& value : point.duals) value *= factor;
    return point;
}

// The heavier the rows, the more an error in a margin costs.
double gradient_range_for(const Goal& goal, double mass) {
    const double tolerance = goal.aimed.violation;
    return goal.loss == Loss::hinge ? tolerance * std::max(0.1, 0.5 / (1 + mass))
                                    : std::min(tolerance / 2, std::sqrt(goal.aimed.gap / mass) / 2);
}

// Newton's method would end with a pass or two and the free rows' Gram matrix, or for the hinge
// with several.
std::size_t visits_like_newton(Loss loss, std::size_t n_rows, std::size_t n_free,
                               std::size_t rank) {
    const std::size_t once = n_rows * 3 / 2 + n_free * std::min(n_free, 2 * rank) / 20;
    return loss == Loss::hinge ? 5 * once : once;
}

// What a pass found among the rows that it kept.
struct Pass {
    std::size_t n_free = 0;  // not at a bound
    double gradient_range = 0;
};

class Descent {
public:
    Descent(const DenseDesign& design, const Column& column, const Goal& goal, Solution start)
        : design_(design),
          column_(column),
          is_hinge_(goal.loss == Loss::hinge),
          corner_(is_hinge_ ? hinge_corner(goal.aimed) : 1),
          point_(std::move(start)) {
        double along = 0, all = 0;
        for (const std::size_t row : column.rows) {
            along += design.along_mean(row) * design.along_mean(row);
            all += design.squared_norms()[row];
        }
        undamped_rows_ = along > 0 ? mean_stiffness * std::max(all / along - 1, 0.01) : infinity;
        damp_for(std::min(column.size(), design.width()));
    }

    /// Visits the rows at `live`, and drops those whose gradient holds them at a bound by `far`.
    Pass sweep(Indices& live, double far) {
        const DenseKernels& kernel = dense_kernels();
        Vector& resultant = point_.weights;
        double highest = 0, lowest = 0;
        std::size_t n_kept = 0, n_free = 0;
        for (std::size_t visit = 0; visit < live.size(); ++visit) {
            if (visit % 16 == 0) column_.worker.checkpoint();
            const std::size_t r = live[visit], r_next = live[std::min(visit + 1, live.size() - 1)];
            const std::size_t rows[] = {column_.rows[r], column_.rows[r_next]};
            const double ridge = is_hinge_ ? 0 : 0.5 / column_.costs[r];
            const double limit = is_hinge_ ? column_.costs[r] : infinity;
            const double along = design_.along_mean(rows[0]);
            double& dual = point_.duals[r];
            const double output = kernel.dot_and_fetch(design_.choose(rows, 2), resultant.data()) +
                                  design_.constant() * resultant.back() - along * lag_;
            const double gradient = column_.signs[r] * output - corner_ + ridge * dual;
            if (dual == 0 ? gradient > far : dual == limit && gradient < -far) continue;
            live[n_kept++] = r;
            if (gradient > 0 ? dual == 0 : dual == limit) continue;
            highest = std::max(highest, gradient);
            lowest = std::min(lowest, gradient);
            const double held_back = (1 - share_) * along;
            const double stiffness = design_.squared_norms()[rows[0]] - held_back * along + ridge;
            const double next =
                gradient == 0 ? dual : std::clamp(dual - gradient / stiffness, 0.0, limit);
            const double change = (next - dual) * column_.signs[r];
            dual = next;
            n_free += dual > 0 && dual < limit;
            kernel.add_rows(design_.choose(rows, 1), &change, resultant.data());
            resultant.back() += design_.constant() * change;
            lag_ += held_back * change;
        }
        live.resize(n_kept);
        damp_for(n_free);
        lag_ -= share_ * lag_;
        return {n_free, highest - lowest};
    }

    Solution finish() {
        add_multiple(-lag_, design_.mean_direction(), point_.weights);
        return std::move(point_);
    }

private:
    void damp_for(std::size_t n_free) {
        share_ = std::min(1.0, undamped_rows_ / double(n_free + 1));
    }

    const DenseDesign& design_;
    const Column& column_;
    bool is_hinge_;
    double corner_;
    Solution point_;  // with the sum of a * sign * row in place of the weights
    // What all rows have in common would make every step short. So along the mean row the weights
    // follow only a share of each step, and lag behind that sum until they catch up between passes.
    double share_ = 1, lag_ = 0;
    double undamped_rows_;  // the number of free rows that need no such damping
};

}  // namespace

bool is_wide(const Split& split) { return split.design.is_wide() && split.n_rows > 32; }

// It needs passes in proportion to a row's cost * squared norm, or few if the rows are nearly
// independent. Newton's method needs the work of passes in proportion to the width.
bool suits_coordinate_descent(const Split& split, Loss loss) {
    const std::size_t width = split.design.width();
    if (loss == Loss::logistic || !is_wide(split)) return false;
    return 8 * split.mean_mass() < double(width) || split.n_rows <= 4 * width;
}

Solution descend_coordinates(const DenseDesign& design, const Column& column, const Goal& goal,
                             std::uint64_t seed, const Vector& start) {
    const double tolerance = gradient_range_for(goal, column.mean_mass);
    const std::size_t n = column.size(), rank = std::min(n, design.width());
    const std::size_t most_visits =
        n * std::min(rank / 16 + rank * rank / (2 * n), goal.most_steps);
    Descent descent(design, column, goal, begin_from(column, goal.loss, start));
    Random random(seed);
    Indices live;
    // A round passes once over all rows, and then over those that are left.
    for (std::size_t round = 1, n_visits = 0; n_visits < most_visits; ++round) {
        live.resize(n);
        std::iota(live.begin(), live.end(), std::size_t{0});
        const auto sweep = [&](double far) {
            n_visits += live.size();
            random.shuffle(live);
            return descent.sweep(live, std::min(far, farthest_kept));
        };
        Pass pass = sweep(infinity);
        if (pass.gradient_range <= tolerance) break;
        // Rows that were dropped may come back, so there is no use in solving the rest closely.
        const double enough = std::max(tolerance, pass.gradient_range * (round == 1 ? 0.1 : 0.002));
        for (int i = 1;
             i < most_passes_a_round && pass.gradient_range > enough && n_visits < most_visits; ++i)
            pass = sweep(pass.gradient_range / 2);
        if (round > 1 && n_visits > visits_like_newton(goal.loss, n, pass.n_free, rank)) break;
    }
    return descent.finish();
}

}  // namespace ecoc::learners
