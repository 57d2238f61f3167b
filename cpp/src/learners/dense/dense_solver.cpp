#include "learners/dense/dense_solver.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/require.hpp"
#include "learners/common/column_progress.hpp"
#include "learners/dense/coordinate_descent.hpp"
#include "learners/dense/hessian.hpp"
#include "learners/dense/methods.hpp"

namespace ecoc {
namespace {

using namespace dense;

bool begins_from_class_grams(const Design& design, const Split& split, Loss loss) {
    return !suits_coordinate_descent(design, split, loss) &&
           Hessian::gains_from_class_grams(design, split);
}

Solution solve_column(const Column& column, Loss loss, LearnerSettings settings,
                      const Start& start) {
    settings.tolerance = std::min(settings.tolerance, loosest_tolerance);
    if (column.size() == 0) return {Vector(column.design.width()), true, 0};
    switch (loss) {
        case Loss::hinge: return solve_hinge(column, settings, start);
        case Loss::logistic: return solve_logistic(column, settings, start);
        default: return solve_squared_hinge(column, settings, start);
    }
}

Vector starting_weights(const ColumnWeights* start, std::size_t column, bool fit_intercept) {
    if (!start) return {};
    const auto first = start->coef.begin() + std::ptrdiff_t(column * start->n_features);
    Vector weights(first, first + std::ptrdiff_t(start->n_features));
    weights.push_back(fit_intercept ? start->intercept[column] : 0);
    const double squared_norm = dot(weights, weights);
    return squared_norm > 0 && std::isfinite(squared_norm) ? weights : Vector();
}

}  // namespace

bool suits_dense_solver(const TrainingSet& data) { return !data.features().is_sparse(); }

ColumnWeights train_dense(const TrainingSet& data, const CodeMatrix& columns, Loss loss,
                          const LearnerSettings& settings, const ColumnWeights* start,
                          const Control& control) {
    const std::size_t d = data.n_features(), n_columns = columns.n_columns;
    require(suits_dense_solver(data), "the dense solver needs dense rows");

    const Design design(data, settings.fit_intercept, control);
    ClassGrams grams(design);
    std::vector<bool> uses_grams(n_columns);
    if (!start)
        parallel_for(1, control, [&](std::size_t, Worker& worker) {
            for (std::size_t j = 0; j < n_columns; ++j) {
                worker.checkpoint();
                const Split split(design, columns, j, settings);
                uses_grams[j] = grams.covers(split) && begins_from_class_grams(design, split, loss);
                if (uses_grams[j]) grams.request(split);
            }
        });
    grams.compute(control);

    ColumnWeights trained(n_columns, d);
    ColumnProgress progress(n_columns, control);
    parallel_for(n_columns, control, [&](std::size_t j, Worker& worker) {
        const Split split(design, columns, j, settings);
        const Solution solution = solve_column(
            Column(design, split, worker), loss, settings,
            {starting_weights(start, j, settings.fit_intercept), uses_grams[j] ? &grams : nullptr});
        std::copy_n(solution.weights.data(), d, trained.coef.data() + j * d);
        trained.intercept[j] = solution.weights.back();
        trained.converged[j] = solution.converged;
        trained.iterations[j] = std::uint32_t(std::clamp<std::size_t>(
            solution.iterations, 1, std::numeric_limits<std::uint32_t>::max()));
        progress.add(1, worker);
    });
    progress.report();
    return trained;
}

}  // namespace ecoc
