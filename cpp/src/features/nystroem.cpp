#include "features/nystroem.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <utility>

#include "base/in_order.hpp"
#include "base/large_pages.hpp"
#include "base/memory.hpp"
#include "base/require.hpp"
#include "features/landmarks.hpp"
#include "features/scaling.hpp"
#include "runtime/landmark_factor.hpp"
#include "runtime/output_predictor.hpp"

namespace ecoc {
namespace {

// Bounds the folded weights at |w| / sqrt(ridge), which keeps float32 prediction accurate.
constexpr double ridge = 1e-5;
// A learned map is meant for int8, and for C = 1, which the gain turns into an SVM's 16.
constexpr double learned_ridge = 1e-3, learned_gain = 4;
constexpr std::size_t max_landmarks = 20'000;
constexpr std::size_t landmarks_a_predictor = 96;
constexpr std::size_t rows_a_task = 4 * LowerSolver::batch;
// Smaller numbers change nothing, and their products are subnormal, which is slow.
constexpr double negligible_value = 1e-15;

// Predictors whose outputs are the kernel's values, each for the next few landmarks. They read a
// learned map's projected rows.
std::vector<Predictor> similarity_predictors(const RbfMap& rbf) {
    const std::size_t d = rbf.n_dimensions(), m = rbf.n_landmarks();
    RbfMap part{rbf.offset, rbf.scale, {}};
    part.offset.resize(d, 0);
    part.scale.resize(d, 1);
    std::vector<Predictor> predictors;
    for (std::size_t first = 0; first < m; first += landmarks_a_predictor) {
        const std::size_t count = std::min(landmarks_a_predictor, m - first);
        std::vector<double> identity(count * count);
        for (std::size_t l = 0; l < count; ++l) identity[l * count + l] = 1;
        const double* points = rbf.landmarks.data() + first * d;
        part.landmarks.assign(points, points + count * d);
        predictors.push_back(output_predictor(
            Weights::from_coefficients(identity.data(), count, std::vector<double>(count)), part));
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

}  // namespace

void check_rbf_kernel(const TrainingSet& data, const RbfKernel& kernel) {
    require(!kernel.gamma || (std::isfinite(*kernel.gamma) && *kernel.gamma > 0),
            "gamma must be positive and finite");
    require(kernel.n_landmarks >= 1 && kernel.n_landmarks <= max_landmarks,
            "a kernel takes from 1 to 20000 landmarks (n_components)");
    const std::size_t d = data.n_features(), m = std::min(kernel.n_landmarks, data.n_rows());
    // Landmarks have all the features or, with a projection, its dimensions.
    const auto p = double(kernel.n_projections);
    const double map_bytes = kernel.is_learned ? (48 * p + 1024) * double(d) + 400 * p * double(m)
                                               : 48 * double(d) * double(m);
    require_memory(
        double(m) * (4 * double(data.n_rows()) + 32 * double(m)) + map_bytes + 400 * double(d),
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
    if (centre)
        to_unit_width.mean = moments.mean;
    else if (!data.features().is_sparse())
        to_unit_width.mean.assign(d, 0);
    const TrainingSet unit_rows = scaled(rows, to_unit_width);
    require(unit_rows.largest_magnitude() < 1e15,
            "gamma is too large for the features' scale; use gamma=\"scale\" or standardize");
    const TrainingSet sample(unit_rows.features(), rows.classes(), rows.n_classes(),
                             std::move(weights));

    RbfMap rbf{to_unit_width.mean, to_unit_width.scale, choose_landmarks(sample, kernel, control)};
    for (double& scale : rbf.scale) scale = 1 / scale;
    return rbf;
}

NystroemMap::NystroemMap(RbfMap rbf, const Control& control)
    : rbf_(std::move(rbf)),
      factor_(landmark_factor(rbf_, rbf_.is_projected() ? learned_ridge : ridge, control)),
      gain_(rbf_.is_projected() ? learned_gain : 1) {}

TrainingSet NystroemMap::transform(const TrainingSet& data, const Control& control) const {
    const std::size_t n = data.n_rows(), m = factor_.size();
    const std::vector<Predictor> predictors = similarity_predictors(rbf_);
    std::optional<Predictor> projector;
    if (rbf_.is_projected()) projector = output_predictor(rbf_.projection);
    const LowerSolver solver(factor_);
    const auto mapped = std::make_shared<LargeVector<float>>(n * m);
    parallel_for(
        (n + rows_a_task - 1) / rows_a_task, control, [&](std::size_t task, Worker& worker) {
            LowerSolver::Batch batch(solver);
            const std::size_t step = batch.step(), end = std::min(n, (task + 1) * rows_a_task);
            for (std::size_t first = task * rows_a_task; first < end; first += solver.batch) {
                Rows rows = data.features().slice(first, std::min(solver.batch, end - first));
                std::vector<double> projected;
                if (projector) {
                    projected = projector->outputs(rows);
                    rows = Rows::dense(projected.data(), rows.n_rows, rbf_.n_dimensions());
                }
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
                                     : float(gain_ * solved[l * step]);
                }
            }
        });
    return data.with_features(Rows::dense(mapped->data(), n, m), mapped);
}

void NystroemMap::fold(std::vector<double>& coef) const {
    const std::size_t m = factor_.size();
    in_order(coef.size() / m, host_control(),
             [&](std::size_t j) { factor_.solve_upper(&coef[j * m]); });
    for (double& weight : coef) weight *= gain_;
}

void NystroemMap::unfold(std::vector<double>& coef) const {
    const std::size_t m = factor_.size();
    in_order(coef.size() / m, host_control(),
             [&](std::size_t j) { factor_.multiply_upper(&coef[j * m]); });
    for (double& weight : coef) weight /= gain_;
}

}  // namespace ecoc
