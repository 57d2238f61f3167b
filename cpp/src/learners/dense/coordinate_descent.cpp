#include "learners/dense/coordinate_descent.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/random.hpp"

namespace ecoc::learners {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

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
                                    : std::min(tolerance, std::sqrt(goal.aimed.gap) / (4 * mass));
}

}  // namespace

bool is_wide(const Split& split) {
    return split.design.width() > 128 && split.n_rows > 32;
}

// It needs passes in proportion to a row's cost * squared norm, or few if the rows are nearly
// independent. Newton's method needs the work of passes in proportion to the width.
bool suits_coordinate_descent(const Split& split, Loss loss) {
    const std::size_t width = split.design.width();
    if (loss == Loss::logistic || !is_wide(split)) return false;
    return 8 * split.mean_mass() < double(width) || split.n_rows <= 4 * width;
}

Solution descend_coordinates(const DenseDesign& design, const Column& column, const Goal& goal,
                             std::uint64_t seed, const Vector& start) {
    const Loss loss = goal.loss;
    const double corner = loss == Loss::hinge ? hinge_corner(goal.aimed) : 1;
    const double tolerance = gradient_range_for(goal, column.mean_mass);
    const std::size_t rank = std::min(column.size(), column.design.width());
    const std::size_t most_passes =
        std::min(rank / 16 + rank * rank / (2 * column.size()), goal.most_steps);
    const DenseKernels& kernel = dense_kernels();
    Solution point = begin_from(column, loss, start);
    Vector& weights = point.weights;
    Random random(seed);
    Indices live;
    // A row at a bound is set aside if its gradient is beyond all those of the pass before.
    double drop_above = infinity, drop_below = -infinity;
    for (std::size_t n_visits = 0; n_visits < most_passes * column.size();) {
        if (live.empty()) {
            live.resize(column.size());
            std::iota(live.begin(), live.end(), std::size_t{0});
            drop_above = infinity;
            drop_below = -infinity;
        }
        random.shuffle(live);
        const bool is_whole = live.size() == column.size();
        double highest = 0, lowest = 0;
        std::size_t n_kept = 0, n_free = 0;
        for (std::size_t visit = 0; visit < live.size(); ++visit) {
            const std::size_t r = live[visit], r_next = live[std::min(visit + 1, live.size() - 1)];
            if (n_visits++ % 16 == 0) column.worker.checkpoint();
            const std::size_t rows[] = {column.rows[r], column.rows[r_next]};
            const double ridge = loss == Loss::hinge ? 0 : 0.5 / column.costs[r];
            const double limit = loss == Loss::hinge ? column.costs[r] : infinity;
            double& multiplier = point.duals[r];
            const double output = kernel.dot_and_fetch(design.choose(rows, 2), weights.data()) +
                                  design.constant() * weights.back();
            const double gradient = column.signs[r] * output - corner + ridge * multiplier;
            if (multiplier == 0 ? gradient > drop_above
                                : multiplier == limit && gradient < drop_below)
                continue;
            live[n_kept++] = r;
            n_free += multiplier > 0 && multiplier < limit;
            if (gradient > 0 ? multiplier == 0 : gradient == 0 || multiplier == limit) continue;
            highest = std::max(highest, gradient);
            lowest = std::min(lowest, gradient);
            const double curvature = design.squared_norms()[column.rows[r]] + ridge;
            const double next = std::clamp(multiplier - gradient / curvature, 0.0, limit);
            const double change = (next - multiplier) * column.signs[r];
            multiplier = next;
            kernel.add_rows(design.choose(rows, 1), &change, weights.data());
            weights.back() += design.constant() * change;
        }
        live.resize(n_kept);
        drop_above = highest > 0 ? highest : infinity;
        drop_below = lowest < 0 ? lowest : -infinity;
        // Newton's method would finish in a few passes and a few factorisations over the free rows.
        if (n_visits > 12 * column.size() + n_free * n_free) break;
        if (highest - lowest > tolerance) continue;
        if (is_whole) break;
        live.clear();
    }
    return point;
}

}  // namespace ecoc::learners
