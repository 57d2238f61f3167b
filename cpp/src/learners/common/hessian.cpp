#include "learners/common/hessian.hpp"

#include <cmath>

namespace ecoc::learners {
namespace {

constexpr std::size_t most_iterations = 400;

}  // namespace

void Hessian::solve(const Vector& curvatures, Vector& vector) {
    places_.find_nonzeros(curvatures);
    column_.select(places_, [&](std::size_t r) { return curvatures[r]; }, curved_);
    if (curved_.size() > 0) solve_curved(curvatures, vector);
}

void Hessian::solve_curved(const Vector&, Vector& vector) {
    std::size_t n_passes = 0;
    solve_iteratively(HUGE_VAL, n_passes, vector);
}

bool Hessian::solve_iteratively(double most_passes, std::size_t& n_passes, Vector& vector) const {
    const Design& design = column_.design;
    const std::size_t width = design.width();
    Vector scales(width);
    design.add_squares(curved_, scales, column_.worker);
    for (double& scale : scales) scale = 1 / (1 + diagonal_share * scale);

    // In rows, with the vectors' own work.
    const std::size_t iteration_work = curved_.size() + 4 * width / design.row_length();
    Vector solution(width), residual = vector, scaled(width), direction(width), product;
    double first_error = 0, last_error = 0;
    for (std::size_t iteration = 0; iteration < most_iterations; ++iteration) {
        for (std::size_t i = 0; i < width; ++i) scaled[i] = scales[i] * residual[i];
        const double error = dot(scaled, residual);
        // Squares of a tiny gradient vanish, and then the Hessian is the identity.
        if (iteration == 0 && error == 0) return true;
        if (iteration == 0) first_error = last_error = error;
        // A closer solve is worth its cost while that is less than a Newton step's own.
        const bool is_cheap = iteration * iteration_work < column_.size();
        if (!(error > (is_cheap ? 1e-8 : 1e-2) * first_error)) break;
        if (double(++n_passes) > most_passes) return false;

        for (std::size_t i = 0; i < width; ++i)
            direction[i] = scaled[i] + error / last_error * direction[i];
        last_error = error;
        product = direction;
        design.add_projections(curved_, direction, product, column_.worker);
        const double step = error / dot(direction, product);
        if (!std::isfinite(step)) break;
        add_multiple(step, direction, solution);
        add_multiple(-step, product, residual);
    }
    vector.swap(solution);
    return true;
}

}  // namespace ecoc::learners
