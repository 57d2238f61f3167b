#include <algorithm>
#include <cmath>
#include <string>

#include "base/require.hpp"
#include "ecoc/limits.hpp"
#include "learners/common/solvers.hpp"
#include "learners/common/vectors.hpp"

namespace ecoc {
namespace {

// A Newton step multiplies up to three costs by four features, which must not overflow.
constexpr double largest_feature = 1e30;
constexpr double largest_cost = 1e30;

}  // namespace

void LearnerSettings::validate() const {
    const auto is_positive = [](double value) { return std::isfinite(value) && value > 0; };
    require(is_positive(c_positive) && is_positive(c_negative), "C must be positive and finite");
    require(is_positive(tolerance), "the tolerance must be positive and finite");
    require(max_iterations > 0, "the iteration limit must be at least 1");
}

void check_problem(const TrainingSet& data, const CodeMatrix& columns, const ColumnWeights* start,
                   const LearnerSettings& settings, bool keeps_few) {
    if (columns.n_classes != data.n_classes())
        refuse("the code has " + std::to_string(columns.n_classes) + " rows, but the data has " +
               std::to_string(data.n_classes()) + " classes");
    columns.validate();
    require(keeps_few || columns.n_columns <= limits::max_weights / data.n_features(),
            "training is limited to 4000000000 weights (features x columns); use a shorter code");
    require(data.largest_magnitude() <= largest_feature,
            "features beyond 1e30 are on too large a scale to train on; rescale or standardize "
            "them");

    const auto& weights = data.weights();
    const double heaviest = weights.empty() ? 1 : *std::max_element(weights.begin(), weights.end());
    require(std::max(settings.c_positive, settings.c_negative) * heaviest <= largest_cost,
            "C times a row's weight is beyond 1e30, too large a scale to train with");
    check_start(start, columns.n_columns, data.n_features());
}

void check_start(const ColumnWeights* start, std::size_t n_columns, std::size_t n_features) {
    if (!start) return;
    require(start->n_columns() == n_columns && start->n_features == n_features &&
                start->coef.size() == n_columns * n_features,
            "the weights to start from have another shape than the ones to train");
    require(all_finite(start->coef) && all_finite(start->intercept),
            "the weights to start from contain NaN or infinity");
}

std::vector<double> starting_weights(const ColumnWeights* start, std::size_t column,
                                     bool fit_intercept) {
    if (!start) return {};
    const auto first = start->coef.begin() + std::ptrdiff_t(column * start->n_features);
    std::vector<double> weights(first, first + std::ptrdiff_t(start->n_features));
    weights.push_back(fit_intercept ? start->intercept[column] : 0);
    const double squared_norm = learners::dot(weights, weights);
    return squared_norm > 0 && std::isfinite(squared_norm) ? weights : std::vector<double>();
}

}  // namespace ecoc
