// A row's size is the most that one of its features moves a margin from where the feature's median
// would put it. Measured so, a rare word or an unused feature makes no row an outlier.
#include "features/outliers.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/centring.hpp"

namespace ecoc {
namespace {

constexpr std::size_t sample_size = 255;
constexpr double usual_share = 0.9;
constexpr double least_class_share = 0.2;
constexpr double outlier_factor = 16;  // times the size that the usual share of rows stay within

double quantile(std::vector<double>& values, double share) {
    const auto place = values.begin() + std::ptrdiff_t(share * double(values.size() - 1));
    std::nth_element(values.begin(), place, values.end());
    return *place;
}

// Each feature's; zeros for sparse rows.
std::vector<double> quantiles(const Rows& rows, double share) {
    const RowList sample = spread_rows(rows.n_rows, sample_size);
    std::vector<double> found(rows.n_features), column(sample.size());
    if (rows.is_sparse()) return found;
    rows.visit([&](const auto* values) {
        for (std::size_t i = 0; i < rows.n_features; ++i) {
            for (std::size_t r = 0; r < sample.size(); ++r)
                column[r] = double(values[sample[r] * rows.n_features + i]);
            found[i] = quantile(column, share);
        }
    });
    return found;
}

std::optional<RowList> typical_by(const std::vector<double>& weight, const TrainingSet& inputs,
                                  const FeatureSummary& all) {
    const Rows& rows = inputs.features();
    const RowList sample = spread_rows(rows.n_rows, sample_size);
    const std::vector<double> centre = quantiles(rows, 0.5);
    double largest = 0;
    for (std::size_t i = 0; i < rows.n_features; ++i) {
        largest = std::max(
            largest, weight[i] * std::max(all.maximum[i] - centre[i], centre[i] - all.minimum[i]));
    }
    const auto size_of = [&](std::size_t row) {
        double size = 0;
        rows.for_each_entry(row, [&](std::size_t i, double value) {
            size = std::max(size, weight[i] * std::abs(value - centre[i]));
        });
        return size;
    };

    std::vector<double> sizes;
    for (const std::size_t row : sample)
        if (const double size = size_of(row); size > 0) sizes.push_back(size);
    if (sizes.empty()) return std::nullopt;
    const double limit = outlier_factor * quantile(sizes, usual_share);
    if (!(largest > limit)) return std::nullopt;

    std::vector<bool> is_far(rows.n_rows);
    std::vector<std::size_t> n_rows(inputs.n_classes()), n_far(inputs.n_classes());
    const auto class_of = [&](std::size_t row) { return std::size_t(inputs.classes()[row]); };
    for (std::size_t row = 0; row < rows.n_rows; ++row) {
        is_far[row] = size_of(row) > limit;
        ++n_rows[class_of(row)];
        n_far[class_of(row)] += is_far[row];
    }
    // Where much of a class lies out there, that is no accident, and must stay within the ranges.
    RowList typical;
    for (std::size_t row = 0; row < rows.n_rows; ++row) {
        const std::size_t far = n_far[class_of(row)], all_of_class = n_rows[class_of(row)];
        if (!is_far[row] || far == all_of_class ||
            (far > 1 && double(far) >= least_class_share * double(all_of_class)))
            typical.push_back(row);
    }
    return typical;
}

}  // namespace

std::optional<RowList> typical_rows(const TrainingSet& inputs, const Model& model) {
    std::vector<double> weight(inputs.n_features());
    for (std::size_t i = 0; i < weight.size(); ++i) weight[i] = influence(model, i);
    return typical_by(weight, inputs, *model.feature_summary);
}

// A feature that is mostly one value has no usual spread, and doesn't count.
std::optional<RowList> typical_rows(const TrainingSet& inputs, const FeatureSummary& all) {
    const Rows& rows = inputs.features();
    const auto least = quantiles(rows, 0.1), low = quantiles(rows, 0.25);
    const auto high = quantiles(rows, 0.75), most = quantiles(rows, 0.9);
    std::vector<double> weight(rows.n_features);
    for (std::size_t i = 0; i < weight.size(); ++i)
        if (high[i] > low[i]) weight[i] = 1 / (most[i] - least[i]);
    return typical_by(weight, inputs, all);
}

}  // namespace ecoc
