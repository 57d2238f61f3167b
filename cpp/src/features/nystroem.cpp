#include "features/nystroem.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <string>
#include <utility>

#include "base/in_order.hpp"
#include "base/large_pages.hpp"
#include "base/memory.hpp"
#include "base/random.hpp"
#include "base/require.hpp"
#include "data/distinct_rows.hpp"
#include "features/k_means.hpp"
#include "runtime/output_predictor.hpp"

namespace ecoc {
namespace {

using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// Bounds the folded weights at |w| / sqrt(ridge), which keeps float32 prediction accurate.
constexpr double ridge = 1e-5;
constexpr std::size_t max_landmarks = 20'000;
constexpr std::size_t sample_rows_per_landmark = 20;
constexpr std::size_t landmarks_a_predictor = 96;
constexpr std::size_t rows_a_task = 4 * LowerSolver::batch;
// Smaller numbers change nothing, and their products are subnormal, which is slow.
constexpr double negligible_distance = 50;
constexpr double negligible_value = 1e-15;

// Predictors whose outputs are the kernel's values, each for the next few landmarks.
std::vector<Predictor> similarity_predictors(const RbfMap& rbf) {
    const std::size_t d = rbf.scale.size(), m = rbf.landmarks.size() / d;
    std::vector<Predictor> predictors;
    for (std::size_t first = 0; first < m; first += landmarks_a_predictor) {
        const std::size_t count = std::min(landmarks_a_predictor, m - first);
        std::vector<double> identity(count * count);
        for (std::size_t l = 0; l < count; ++l) identity[l * count + l] = 1;
        const double* points = rbf.landmarks.data() + first * d;
        predictors.push_back(output_predictor(
            Weights::from_coefficients(identity.data(), count, std::vector<double>(count)),
            RbfMap{rbf.offset, rbf.scale, {points, points + count * d}}));
    }
    return predictors;
}

// The deviation of all values together, once each feature is shifted and divided by `scaling`.
double overall_deviation(const Moments& moments, const Scaling& scaling) {
    const auto view = [](const std::vector<double>& values) {
        return Eigen::Map<const Eigen::ArrayXd>(values.data(), Eigen::Index(values.size()));
    };
    const Eigen::ArrayXd means = (view(moments.mean) - view(scaling.mean)) / view(scaling.scale);
    const Eigen::VectorXd within = view(moments.deviation) / view(scaling.scale);
    const Eigen::VectorXd between = means - means.mean();
    if (within.isZero(0)) return 0;
    return std::hypot(within.stableNorm(), between.stableNorm()) / std::sqrt(double(means.size()));
}

// Distinct rows, each with the weight of all its copies; at random if they outnumber the landmarks.
// However rare, every class has one.
std::pair<TrainingSet, std::vector<double>> sample_rows(const TrainingSet& data,
                                                        const RbfKernel& kernel) {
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

}  // namespace

void check_rbf_kernel(const TrainingSet& data, const RbfKernel& kernel) {
    require(!kernel.gamma || (std::isfinite(*kernel.gamma) && *kernel.gamma > 0),
            "gamma must be positive and finite");
    require(kernel.n_landmarks >= 1 && kernel.n_landmarks <= max_landmarks,
            "a kernel takes from 1 to 20000 landmarks (n_components)");
    const std::size_t d = data.n_features(), m = std::min(kernel.n_landmarks, data.n_rows());
    require_memory(
        double(m) * (4 * double(data.n_rows()) + 32 * double(m) + 48 * double(d)) + 400 * double(d),
        "a kernel map of " + std::to_string(data.n_rows()) + " rows of " + std::to_string(d) +
            " features on " + std::to_string(m) + " landmarks",
        "use fewer landmarks (n_components) or features, or no kernel");
}

RbfMap fit_rbf_map(const TrainingSet& data, const Moments& moments,
                   const std::optional<Scaling>& scaling, const RbfKernel& kernel,
                   const Control& control) {
    const std::size_t d = data.n_features();
    Scaling to_unit_width =
        scaling.value_or(Scaling{std::vector<double>(d), std::vector<double>(d, 1.0)});
    double width = kernel.gamma ? 1 / std::sqrt(*kernel.gamma)
                                : std::sqrt(double(d)) * overall_deviation(moments, to_unit_width);
    if (width == 0) width = 1;
    for (double& scale : to_unit_width.scale) scale *= width;

    // Centring changes no distance, and saves float32's digits. Sparse rows are left sparse.
    auto [rows, weights] = sample_rows(data, kernel);
    const bool centre = !data.features().is_sparse() && !rows.features().is_sparse();
    to_unit_width.mean = centre ? moments.mean : std::vector<double>(d);
    const TrainingSet unit_rows = scaled(rows, to_unit_width);
    require(unit_rows.largest_magnitude() < 1e15,
            "gamma is too large for the features' scale; use gamma=\"scale\" or standardize");
    const TrainingSet sample(unit_rows.features(), rows.classes(), rows.n_classes(),
                             std::move(weights));

    RbfMap rbf{to_unit_width.mean, to_unit_width.scale, choose_landmarks(sample, kernel, control)};
    for (double& scale : rbf.scale) scale = 1 / scale;
    return rbf;
}

NystroemMap::NystroemMap(RbfMap rbf, const Control& control) : rbf_(std::move(rbf)) {
    const auto d = Eigen::Index(rbf_.scale.size()), m = Eigen::Index(rbf_.landmarks.size()) / d;
    const Eigen::Map<const RowMatrix> landmarks(rbf_.landmarks.data(), m, d);
    factor_.reset(std::size_t(m));
    parallel_for(factor_.size(), control, [&](std::size_t task, Worker&) {
        for (auto a = Eigen::Index(task), b = a; b < m; ++b) {
            const double distance = (landmarks.row(a) - landmarks.row(b)).squaredNorm();
            factor_.row(task)[b] = distance < negligible_distance ? std::exp(-distance) : 0;
        }
    });
    parallel_for(1, control, [&](std::size_t, Worker& worker) { factor_.factor(ridge, worker); });
}

TrainingSet NystroemMap::transform(const TrainingSet& data, const Control& control) const {
    const std::size_t n = data.n_rows(), m = factor_.size();
    const std::vector<Predictor> predictors = similarity_predictors(rbf_);
    const LowerSolver solver(factor_);
    const auto mapped = std::make_shared<LargeVector<float>>(n * m);
    parallel_for(
        (n + rows_a_task - 1) / rows_a_task, control, [&](std::size_t task, Worker& worker) {
            LowerSolver::Batch batch(solver);
            const std::size_t step = batch.step(), end = std::min(n, (task + 1) * rows_a_task);
            for (std::size_t first = task * rows_a_task; first < end; first += solver.batch) {
                const Rows rows = data.features().slice(first, std::min(solver.batch, end - first));
                for (std::size_t p = 0; p < predictors.size(); ++p) {
                    worker.checkpoint();
                    const std::vector<double> values = predictors[p].outputs(rows);
                    const std::size_t count = values.size() / rows.n_rows;
                    for (std::size_t r = 0; r < rows.n_rows; ++r) {
                        double* out = batch.vector(r) + p * landmarks_a_predictor * step;
                        for (std::size_t l = 0; l < count; ++l)
                            out[l * step] = values[r * count + l];
                    }
                }
                batch.solve(worker);
                for (std::size_t r = 0; r < rows.n_rows; ++r) {
                    const double* solved = batch.vector(r);
                    float* out = mapped->data() + (first + r) * m;
                    for (std::size_t l = 0; l < m; ++l)
                        out[l] = std::abs(solved[l * step]) < negligible_value
                                     ? 0
                                     : float(solved[l * step]);
                }
            }
        });
    return data.with_features(Rows::dense(mapped->data(), n, m), mapped);
}

void NystroemMap::fold(std::vector<double>& coef) const {
    const std::size_t m = factor_.size();
    in_order(coef.size() / m, host_control(),
             [&](std::size_t j) { factor_.solve_upper(&coef[j * m]); });
}

void NystroemMap::unfold(std::vector<double>& coef) const {
    const std::size_t m = factor_.size();
    in_order(coef.size() / m, host_control(),
             [&](std::size_t j) { factor_.multiply_upper(&coef[j * m]); });
}

}  // namespace ecoc
