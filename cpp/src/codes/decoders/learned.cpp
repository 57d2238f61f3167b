// Multinomial regression on held-out margins. With x = (f, 1) and scores = (t B + D) x:
//
//   minimise  |D|^2 / 2 + C * sum over rows r of weight[r] * -log softmax(scores[r])[class[r]]
//
// t B is the calibrated llb decoder, so with few rows the plan stays near the code itself. The
// problem is solved in the principal axes of x, where it is well scaled, and often much smaller:
// one-vs-one's margins span no more dimensions than the features do.
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <numeric>
#include <string>

#include "base/require.hpp"
#include "codes/decoders/evidence.hpp"
#include "codes/decoders/plan_parts.hpp"
#include "codes/decoders/plans.hpp"
#include "minimising/lbfgs.hpp"

namespace ecoc::decoders {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::MatrixXf;
using Eigen::VectorXd;
using Eigen::VectorXf;

constexpr std::size_t max_coefficients = 5'000'000;
constexpr Index max_rotated_size = 800;  // past this, finding the axes costs more than it saves
constexpr Index block_rows = 256;
constexpr std::size_t n_slices = 8;
constexpr double tolerance = 1e-7;
// Unless told otherwise, a large problem stops after about this many multiply-adds.
constexpr double default_work = 2e11;
constexpr double fewest_default_passes = 12, most_default_passes = 300;

// Rows are dealt to a fixed number of slices, and each slice adds up its own blocks in order, so
// sums are the same bits on any number of threads.
template <class Visit>
void for_each_block(Index n_rows, const Control& control, const Visit& visit) {
    parallel_for(n_slices, control, [&](std::size_t slice, Worker& worker) {
        constexpr Index stride = Index(n_slices) * block_rows;
        for (Index first = Index(slice) * block_rows; first < n_rows; first += stride) {
            worker.checkpoint();
            visit(slice, first, std::min(block_rows, n_rows - first));
        }
    });
}

MatrixXd sum_of(const std::vector<MatrixXd>& slices) {
    MatrixXd sum = slices.front();
    for (std::size_t slice = 1; slice < slices.size(); ++slice) sum += slices[slice];
    return sum;
}

// The x of some rows, one a column.
MatrixXd inputs_of(const Evidence& evidence, Index size, Index first, Index count) {
    MatrixXd inputs = MatrixXd::Ones(size, count);
    inputs.topRows(size - 1) =
        MatrixXd::Map(evidence.margins.data() + first * (size - 1), size - 1, count);
    return inputs;
}

// Orthonormal directions that span the inputs, and the inputs' root mean square along each.
class Axes {
public:
    Axes(const Evidence& evidence, Index size, const VectorXd& shares, const Control& control) {
        const bool rotates = size <= max_rotated_size;
        std::vector<MatrixXd> moments(n_slices, MatrixXd::Zero(size, rotates ? size : 1));
        for_each_block(shares.size(), control, [&](std::size_t slice, Index first, Index count) {
            const MatrixXd inputs = inputs_of(evidence, size, first, count) *
                                    shares.segment(first, count).cwiseSqrt().asDiagonal();
            if (rotates)
                moments[slice].selfadjointView<Eigen::Lower>().rankUpdate(inputs);
            else
                moments[slice] += inputs.rowwise().squaredNorm();
        });
        if (!rotates) {
            spreads_ = sum_of(moments).cwiseSqrt().cwiseMax(1e-12);
            return;
        }
        const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(sum_of(moments));
        const VectorXd& rising = solver.eigenvalues();
        const Index rank = (rising.array() > 1e-13 * rising(size - 1)).count();
        directions_ = solver.eigenvectors().rightCols(rank);
        spreads_ = rising.tail(rank).cwiseSqrt();
    }

    const VectorXd& spreads() const { return spreads_; }

    // Each takes vectors as columns.
    MatrixXd coordinates(const MatrixXd& vectors) const {
        return directions_.size() ? MatrixXd(directions_.transpose() * vectors) : vectors;
    }
    MatrixXd vectors(const MatrixXd& coordinates) const {
        return directions_.size() ? MatrixXd(directions_ * coordinates) : coordinates;
    }

private:
    MatrixXd directions_;  // empty for the inputs' own axes
    VectorXd spreads_;
};

// The objective over C times the total weight, as a function of D in the scaled axes (axes x K).
struct Objective {
    MatrixXf inputs;   // axes x rows, each axis scaled to a mean square of 1
    VectorXd shares;   // the rows' weights, summing to 1
    MatrixXd prior;    // t B
    VectorXd penalty;  // on each axis
    const std::vector<std::int32_t>& classes;
    const Control& control;

    Evaluation operator()(const VectorXd& point) const {
        const Index n_axes = prior.rows(), n_classes = prior.cols(), n_rows = inputs.cols();
        const auto change = point.reshaped(n_axes, n_classes);
        const MatrixXf coefficients = (prior + change).transpose().cast<float>();

        std::vector<double> losses(n_slices);
        std::vector<MatrixXd> gradients(n_slices, MatrixXd::Zero(n_axes, n_classes));
        std::vector<MatrixXd> variances(n_slices, MatrixXd::Zero(n_classes, 1));
        for_each_block(n_rows, control, [&](std::size_t slice, Index first, Index count) {
            const auto block = inputs.middleCols(first, count);
            MatrixXf residuals = coefficients * block;
            VectorXf variance = VectorXf::Zero(n_classes);
            for (Index r = 0; r < count; ++r) {
                auto row = residuals.col(r).array();
                const Index k = classes[std::size_t(first + r)];
                const double share = shares(first + r);
                const float weight = float(share * double(n_rows));
                row -= row.maxCoeff();
                const double true_gap = row(k);
                row = row.max(-30.0f).exp();  // the limit keeps slow subnormal numbers away
                const double total = row.cast<double>().sum();
                losses[slice] += share * (std::log(total) - true_gap);
                row *= float(1 / total);
                variance.array() += weight * row * (1 - row);
                row(k) -= 1;
                row *= weight;
            }
            gradients[slice] += MatrixXf(block * residuals.transpose()).cast<double>();
            variances[slice] += variance.cast<double>();
        });

        const MatrixXd pull = penalty.asDiagonal() * change;
        const MatrixXd gradient = sum_of(gradients) / double(n_rows) + pull;
        const MatrixXd curvature =
            (sum_of(variances).transpose() / double(n_rows)).replicate(n_axes, 1) +
            penalty.replicate(1, n_classes);
        return {std::accumulate(losses.begin(), losses.end(), pull.cwiseProduct(change).sum() / 2),
                gradient.reshaped(), curvature.reshaped()};
    }
};

// (L + 1) x K.
MatrixXd calibrated_code(const Codebook& codebook, const Evidence& held_out,
                         const Control& control) {
    const double t =
        fit_inverse_temperature(linear_loss_plan(codebook, control), held_out, control);
    MatrixXd code = MatrixXd::Zero(Index(codebook.n_columns()) + 1, Index(codebook.n_classes()));
    for (std::size_t k = 0; k < codebook.n_classes(); ++k)
        for (std::size_t j = 0; j < codebook.n_columns(); ++j)
            code(Index(j), Index(k)) = t * codebook(k, j);
    return code;
}

MatrixXf scaled_inputs(const Evidence& evidence, Index size, const VectorXd& shares,
                       const Axes& axes, const Control& control) {
    MatrixXf scaled(axes.spreads().size(), shares.size());
    for_each_block(shares.size(), control, [&](std::size_t, Index first, Index count) {
        const MatrixXd coordinates = axes.coordinates(inputs_of(evidence, size, first, count));
        // A row without weight had no say in the scale, and might overflow it.
        for (Index r = 0; r < count; ++r)
            scaled.col(first + r) =
                (coordinates.col(r).cwiseQuotient(axes.spreads()) * double(shares(first + r) > 0))
                    .cast<float>();
    });
    return scaled;
}

}  // namespace

void check_learned(const Codebook& codebook) {
    const std::size_t n_classes = codebook.n_classes(), n_columns = codebook.n_columns();
    if (n_classes * n_columns > max_coefficients)
        refuse("the learned decoder fits at most " + std::to_string(max_coefficients) +
               " coefficients, not " + std::to_string(n_classes) + " classes x " +
               std::to_string(n_columns) + " columns; use a shorter code, or probabilistic");
}

Plan learned_plan(const Codebook& codebook, const Evidence& held_out, double c,
                  std::optional<std::size_t> max_iterations, const Control& control) {
    const std::size_t n_classes = codebook.n_classes(), n_columns = codebook.n_columns();
    const std::vector<double> counts = row_counts(held_out);
    const double total_weight = std::accumulate(counts.begin(), counts.end(), 0.0);
    const VectorXd shares = VectorXd::Map(counts.data(), Index(counts.size())) / total_weight;
    const Index size = Index(n_columns) + 1;
    MatrixXd coefficients = calibrated_code(codebook, held_out, control);

    const Axes axes(held_out, size, shares, control);
    const VectorXd& spreads = axes.spreads();
    const Objective objective{scaled_inputs(held_out, size, shares, axes, control),
                              shares,
                              spreads.asDiagonal() * axes.coordinates(coefficients),
                              (c * total_weight * spreads.array().square()).inverse(),
                              held_out.classes,
                              control};

    const double pass_work = 2 * double(objective.inputs.size()) * double(n_classes);
    const double default_passes =
        std::clamp(default_work / pass_work, fewest_default_passes, most_default_passes);
    const std::size_t passes = max_iterations.value_or(std::size_t(default_passes));
    const VectorXd start = VectorXd::Zero(objective.prior.size());
    MatrixXd change = minimise_lbfgs(std::cref(objective), start, passes, tolerance)
                          .reshaped(spreads.size(), Index(n_classes));
    // What all classes share only adds to the penalty, too weakly for the solver to remove it.
    change.colwise() -= VectorXd(change.rowwise().mean());
    coefficients += axes.vectors(spreads.cwiseInverse().asDiagonal() * change);

    Plan plan = empty_plan(codebook);
    for (std::size_t k = 0; k < n_classes; ++k) plan.constant[k] = coefficients(size - 1, Index(k));
    add_term(plan, control, Map::identity,
             [&](std::size_t k, std::size_t j) { return coefficients(Index(j), Index(k)); });
    return plan;
}

}  // namespace ecoc::decoders
