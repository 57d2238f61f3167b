#include "features/landmarks.hpp"

#include <algorithm>
#include <numeric>

#include "base/random.hpp"
#include "base/require.hpp"
#include "data/distinct_rows.hpp"
#include "features/k_means.hpp"

namespace ecoc {

std::pair<TrainingSet, std::vector<double>> sample_rows(const TrainingSet& data,
                                                        const RbfKernel& kernel) {
    constexpr std::size_t sample_rows_per_landmark = 20;
    const DistinctRows distinct(data);
    std::vector<std::size_t> groups(distinct.first.size());
    std::iota(groups.begin(), groups.end(), std::size_t{0});
    if (groups.size() > kernel.n_landmarks) Random(kernel.seed).shuffle(groups);
    std::vector<std::size_t> rows;
    std::vector<double> weights;
    std::vector<bool> has_row(data.n_classes());
    for (const std::size_t group : groups) {
        const std::size_t row = distinct.first[group], k = std::size_t(data.classes()[row]);
        if (rows.size() >= sample_rows_per_landmark * kernel.n_landmarks && has_row[k]) continue;
        has_row[k] = true;
        rows.push_back(row);
        weights.push_back(distinct.weights[group]);
    }
    return {data.subset(rows), std::move(weights)};
}

std::vector<double> choose_landmarks(const TrainingSet& sample, const RbfKernel& kernel,
                                     const Control& control) {
    const std::size_t d = sample.n_features(), m = std::min(kernel.n_landmarks, sample.n_rows());
    if (m < sample.n_rows()) {
        if (!kernel.choose_landmarks) return cluster_centres(sample, m, kernel.seed, control);
        std::vector<double> chosen = kernel.choose_landmarks(sample, m);
        require(chosen.size() == m * d && all_finite(chosen),
                "the chosen landmarks must be n_landmarks x n_features finite numbers");
        return chosen;
    }
    std::vector<double> rows(m * d);
    for (std::size_t row = 0; row < m; ++row) sample.features().read_row(row, &rows[row * d]);
    return rows;
}

}  // namespace ecoc
