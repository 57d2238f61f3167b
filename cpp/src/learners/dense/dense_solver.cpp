#include <algorithm>
#include <cmath>
#include <limits>

#include "learners/common/column_progress.hpp"
#include "learners/common/solvers.hpp"
#include "learners/dense/coordinate_descent.hpp"
#include "learners/dense/factored_hessian.hpp"

namespace ecoc {
namespace {

using namespace learners;

// Logistic steps from a Hessian that is nearly right gain nearly as much, and cost far less.
constexpr double logistic_slack = 0.2;

bool begins_from_class_grams(const Split& split, Loss loss) {
    return !suits_coordinate_descent(split, loss) &&
           FactoredHessian::gains_from_class_grams(split, loss);
}

// `start` may be empty, and `grams` null.
Solution solve_column(const Split& split, Loss loss, const LearnerSettings& settings,
                      const Vector& start, const ClassGrams* grams, Worker& worker) {
    if (split.n_rows == 0) return {Vector(split.design.width()), {}, 0, true};
    const Column column = split.column(worker);
    const Goal goal{loss,
                    {loss, settings.tolerance},
                    {loss, column.is_tiny() ? 0 : settings.tolerance},
                    settings.max_iterations};
    FactoredHessian hessian(split.design, column,
                            loss == Loss::logistic && !column.is_tiny() ? logistic_slack : 0);
    if (grams) hessian.start_from(*grams, split, first_curvature(loss));
    const auto solver = column_solver(column, hessian, goal);

    bool descends = suits_coordinate_descent(split, loss);
    if (!descends && !start.empty()) {
        solver->offer(start, {});
    } else if (!descends && solver->finds_few_curved_rows()) {
        descends = is_wide(split);
        if (!descends) solver->stiffen_by_degrees();
    }
    if (descends) {
        const Solution near = descend_coordinates(split.design, column, goal, settings.seed, start);
        solver->offer(near.weights, near.duals);
    }
    return solver->finish();
}

}  // namespace

ColumnWeights train_dense(const TrainingSet& data, const CodeMatrix& columns, Loss loss,
                          const LearnerSettings& settings, const ColumnWeights* start,
                          const Control& control) {
    const std::size_t d = data.n_features(), n_columns = columns.n_columns;
    const DenseDesign design(data, settings.fit_intercept, control);
    ClassGrams grams(design);
    std::vector<bool> uses_grams(n_columns);
    if (!start)
        parallel_for(1, control, [&](std::size_t, Worker& worker) {
            for (std::size_t j = 0; j < n_columns; ++j) {
                worker.checkpoint();
                const Split split(design, columns, j, settings);
                uses_grams[j] = grams.covers(split) && begins_from_class_grams(split, loss);
                if (uses_grams[j]) grams.request(split);
            }
        });
    grams.compute(control);

    ColumnWeights trained(n_columns, d);
    ColumnProgress progress(n_columns, control);
    parallel_for(n_columns, control, [&](std::size_t j, Worker& worker) {
        const Solution solution = solve_column({design, columns, j, settings}, loss, settings,
                                               starting_weights(start, j, settings.fit_intercept),
                                               uses_grams[j] ? &grams : nullptr, worker);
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
