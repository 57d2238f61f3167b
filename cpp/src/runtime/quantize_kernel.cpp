// A kernel model's weights cancel each other finely, so rounding each on its own would ruin it.
// Instead the landmarks are rounded first, and the weights are fitted to them again. Then each
// weight is rounded in turn, and those still to come make up for its error. Both steps minimise the
// distance between the old and the new function in the kernel's own norm, which needs no rows.
#include <algorithm>
#include <cmath>

#include "base/in_order.hpp"
#include "base/memory.hpp"
#include "runtime/landmark_factor.hpp"
#include "runtime/output_predictor.hpp"
#include "runtime/quantize.hpp"
#include "runtime/weight_storage.hpp"

namespace ecoc {
namespace {

// A ridge keeps the new weights small, and so their steps fine, but it also smooths the function.
constexpr double ridges[] = {1e-3, 4e-3, 16e-3};
constexpr double small_error = 0.05;  // in a margin
constexpr std::size_t most_checked_landmarks = 128;

double rounded_to(double step, double value) {
    return step * std::clamp(std::nearbyint(value / step), -127.0, 127.0);
}

// How much the landmarks lose of their likeness to themselves, each at most 1.
double rounding_loss(const RbfMap& rbf, double step, const Control& control) {
    const std::size_t p = rbf.n_dimensions();
    double loss = 0;
    in_order(rbf.n_landmarks(), control, [&](std::size_t m) {
        double distance = 0;
        for (std::size_t at = m * p; at < (m + 1) * p; ++at) {
            const double error = rounded_to(step, rbf.landmarks[at]) - rbf.landmarks[at];
            distance += error * error;
        }
        loss += 1 - std::exp(-distance);
    });
    return loss;
}

// A few far landmarks are pulled in, where they would leave all the others too few digits.
void round_landmarks(RbfMap& rbf, const Control& control) {
    double step = 1e-6, least_loss = HUGE_VAL;
    for (const double value : rbf.landmarks) step = std::max(step, std::abs(value) / 127);
    for (int trial = 0; trial < 20 && least_loss > 1; ++trial, step /= 2) {
        const double loss = rounding_loss(rbf, step, control);
        if (loss > 2 * least_loss) break;
        if (loss >= least_loss) continue;
        least_loss = loss;
        rbf.landmark_step = step;
    }
    for (double& value : rbf.landmarks) value = rounded_to(rbf.landmark_step, value);
}

// Points x outputs, without the bias.
std::vector<double> outputs_at(const Rows& points, Weights weights, const RbfMap& rbf,
                               const Control& control) {
    const std::size_t p = rbf.n_dimensions();
    weights.bias.assign(weights.n_outputs, 0);
    RbfMap bare{
        std::vector<double>(p), std::vector<double>(p, 1), rbf.landmarks, {}, rbf.landmark_step};
    return output_predictor(std::move(weights), std::move(bare)).outputs(points, control);
}

// Returns the step of the rounded weights. `exact` is left holding their errors.
float round_weights(const Cholesky& factor, std::vector<double>& exact, std::int8_t* rounded) {
    double largest = 0;
    for (const double weight : exact) largest = std::max(largest, std::abs(weight));
    const auto step = float(largest / 127);
    if (!(step > 0)) return 0;
    for (std::size_t i = exact.size(); i-- > 0;) {
        const double* row = factor.row(i);
        double owed = 0;
        for (std::size_t l = i + 1; l < exact.size(); ++l) owed += row[l] * exact[l];
        const double steps = std::round((exact[i] + owed * row[i]) / step);
        rounded[i] = std::int8_t(steps >= -127 ? std::min(steps, 127.0) : -127);
        exact[i] -= rounded[i] * double(step);
    }
    return step;
}

// int8 weights whose outputs at the rounded landmarks are near `targets`.
Weights fit_weights(const Weights& trained, const RbfMap& rbf, const std::vector<double>& targets,
                    double ridge, const Control& control) {
    const std::size_t m = trained.n_inputs, L = trained.n_outputs;
    const Cholesky factor = landmark_factor(rbf, ridge, control);
    // A learned map's weights were trained with such a ridge, and needn't shrink again.
    const double kept = rbf.is_projected() ? ridge : 0, *old = trained.trained_values();

    Weights weights = trained;
    weights.precision = Precision::int8;
    weights.input_offset.assign(m, 0);
    weights.input_gain.assign(m, Weights::input_limit);
    weights.output_scale.resize(L);
    std::int8_t* rounded = allocate_values<std::int8_t>(weights);
    parallel_for(L, control, [&](std::size_t j, Worker&) {
        std::vector<double> exact(m);
        for (std::size_t i = 0; i < m; ++i) exact[i] = targets[i * L + j] + kept * old[i * L + j];
        factor.solve_lower(exact.data());
        factor.solve_upper(exact.data());
        weights.output_scale[j] =
            round_weights(factor, exact, rounded + j * m) / Weights::input_limit;
    });
    return weights;
}

}  // namespace

void quantize_kernel(Model& model, const Control& control) {
    const Weights trained = model.weights;
    const std::size_t m = trained.n_inputs, L = trained.n_outputs;
    require_memory(8 * double(m) * double(m + L), "rounding a kernel model to int8",
                   "use fewer landmarks, or float32");
    RbfMap rbf = *model.kernel;
    round_landmarks(rbf, control);
    if (rbf.is_projected())
        rbf.projection = quantize(rbf.projection, *model.feature_summary, control);
    const std::size_t p = rbf.n_dimensions();
    const std::vector<double> targets =
        outputs_at(Rows::dense(rbf.landmarks.data(), m, p), trained, *model.kernel, control);

    // Rows lie farther out than the landmarks, where smoothing costs more.
    std::vector<double> probes;
    for (std::size_t l = 0; l < m; l += (m - 1) / most_checked_landmarks + 1)
        for (std::size_t i = 0; i < p; ++i)
            probes.push_back(rbf.landmarks[l * p + i] + (rbf.landmarks[(l + m / 2) % m * p + i] -
                                                         rbf.landmarks[(l + m / 3) % m * p + i]) /
                                                            4);
    const Rows points = Rows::dense(probes.data(), probes.size() / p, p);
    const std::vector<double> wanted = outputs_at(points, trained, *model.kernel, control);
    double least_error = HUGE_VAL;
    for (const double ridge : ridges) {
        Weights weights = fit_weights(trained, rbf, targets, ridge, control);
        const std::vector<double> found = outputs_at(points, weights, rbf, control);
        double squares = 0;
        for (std::size_t at = 0; at < found.size(); ++at)
            squares += std::pow(found[at] - wanted[at], 2);
        const double error = std::sqrt(squares / double(found.size()));
        if (ridge != ridges[0] && !(error < least_error)) break;
        model.weights = std::move(weights);
        if ((least_error = error) < small_error) break;
    }
    model.kernel = std::move(rbf);
}

}  // namespace ecoc
