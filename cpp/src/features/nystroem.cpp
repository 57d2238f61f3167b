#include "features/nystroem.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <string>
#include <utility>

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
constexpr Eigen::Index panel_width = 128;
// Smaller numbers change nothing, and their products are subnormal, which is slow.
constexpr double negligible_distance = 50;
constexpr float negligible_value = 1e-15F;

// Calls `visit(first, count)` on panels that cover the columns from `begin` to `end`.
template <class Visit>
void for_each_panel(Eigen::Index begin, Eigen::Index end, const Control& control, Visit&& visit) {
    const auto n_panels = std::size_t((end - begin + panel_width - 1) / panel_width);
    parallel_for(n_panels, control, [&](std::size_t panel, Worker&) {
        const Eigen::Index first = begin + Eigen::Index(panel) * panel_width;
        visit(first, std::min(panel_width, end - first));
    });
}

// Cholesky's factor of the lower triangle, by panels, so that it can be threaded and interrupted.
void factorize(Eigen::MatrixXd& matrix, const Control& control) {
    const Eigen::Index m = matrix.rows();
    for (Eigen::Index done = 0; done < m; done += panel_width) {
        const Eigen::Index width = std::min(panel_width, m - done), next = done + width;
        const Eigen::LLT<Eigen::MatrixXd> corner(matrix.block(done, done, width, width));
        require(corner.info() == Eigen::Success, "the landmarks' kernel matrix is singular");
        matrix.block(done, done, width, width) = corner.matrixL();
        if (next == m) break;
        auto below = matrix.block(next, done, m - next, width);
        corner.matrixL().solveInPlace(below.transpose());
        for_each_panel(next, m, control, [&](Eigen::Index first, Eigen::Index count) {
            matrix.block(first, first, m - first, count).noalias() -=
                below.bottomRows(m - first) * below.middleRows(first - next, count).transpose();
        });
    }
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
    factor_.setZero(m, m);
    parallel_for(std::size_t(m), control, [&](std::size_t task, Worker&) {
        const auto a = Eigen::Index(task);
        factor_(a, a) = 1 + ridge;
        for (Eigen::Index b = a + 1; b < m; ++b) {
            const double distance = (landmarks.row(a) - landmarks.row(b)).squaredNorm();
            factor_(b, a) = distance < negligible_distance ? std::exp(-distance) : 0;
        }
    });
    factorize(factor_, control);
}

TrainingSet NystroemMap::transform(const TrainingSet& data, const Control& control) const {
    const Eigen::Index m = factor_.rows();
    RowMatrix inverse = RowMatrix::Identity(m, m);
    for_each_panel(0, m, control, [&](Eigen::Index first, Eigen::Index count) {
        const Eigen::Index rest = m - first;
        factor_.bottomRightCorner(rest, rest)
            .triangularView<Eigen::Lower>()
            .solveInPlace(inverse.block(first, first, rest, count));
    });

    const auto width = std::size_t(m);
    auto values = std::make_shared<std::vector<float>>(data.n_rows() * width);
    Results results;
    results.outputs = values->data();
    output_predictor(Weights::from_coefficients(inverse.data(), width, std::vector<double>(width)),
                     rbf_)
        .run(data.features(), results, control);
    for (float& value : *values)
        if (std::abs(value) < negligible_value) value = 0;
    return data.with_features(Rows::dense(values->data(), data.n_rows(), width), values);
}

void NystroemMap::fold(std::vector<double>& coef) const {
    const Eigen::Index m = factor_.rows();
    Eigen::Map<Eigen::MatrixXd> columns(coef.data(), m, Eigen::Index(coef.size()) / m);
    factor_.triangularView<Eigen::Lower>().transpose().solveInPlace(columns);
}

void NystroemMap::unfold(std::vector<double>& coef) const {
    const Eigen::Index m = factor_.rows();
    Eigen::Map<Eigen::MatrixXd> columns(coef.data(), m, Eigen::Index(coef.size()) / m);
    columns = (factor_.triangularView<Eigen::Lower>().transpose() * columns).eval();
}

}  // namespace ecoc
