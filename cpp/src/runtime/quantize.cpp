// A weight w[j, i] becomes output_scale[j] * int8 * input_gain[i]. The gains are in proportion to
// each feature's largest weight, so that every feature uses the whole range of int8, and as large
// as the 16-bit inputs allow. The bias takes up the error that rounding causes at the mean row.
#include "runtime/quantize.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/in_order.hpp"
#include "runtime/weight_storage.hpp"

namespace ecoc {
namespace {

// How many times the training range fits before an input saturates.
constexpr double real_headroom = 8, whole_headroom = 2;
constexpr double largest_whole_reach = 1023;
constexpr double largest_byte = 255;

// Calls visit(first, end) on runs of inputs.
template <class Visit>
void for_each_run(std::size_t n_inputs, const Control& control, const Visit& visit) {
    constexpr std::size_t run = 64;  // a cache line of each output's int8 weights
    in_order((n_inputs + run - 1) / run, control,
             [&](std::size_t task) { visit(task * run, std::min((task + 1) * run, n_inputs)); });
}

std::vector<float> choose_offsets(const FeatureSummary& features) {
    std::vector<float> offsets(features.mean.size());
    for (std::size_t i = 0; i < offsets.size(); ++i) {
        const double least = features.minimum[i], most = features.maximum[i],
                     mean = features.mean[i];
        const bool is_byte = features.whole_numbers && least >= 0 && most <= largest_byte;
        if (!is_byte && (least > 0 || most < 0))
            offsets[i] = float(features.whole_numbers ? std::round(mean) : mean);
    }
    return offsets;
}

// Some processors multiply twice as fast where the quantised inputs are still bytes. That takes
// small, coarse gains, which are used unless they would double the error of rounding the weights.
std::vector<float> byte_gains(const std::vector<float>& fine, const std::vector<double>& importance,
                              const std::vector<double>& reach) {
    std::vector<float> coarse(fine.size());
    const double widest = *std::max_element(reach.begin(), reach.end());
    for (std::size_t i = 0; i < fine.size(); ++i)
        coarse[i] = float(std::clamp(std::ceil(largest_byte * importance[i]), 1.0,
                                     std::min<double>(fine[i], std::floor(largest_byte / widest))));
    const auto error = [&](const std::vector<float>& gains) {
        double step = 0, squares = 0;
        for (std::size_t i = 0; i < gains.size(); ++i) {
            step = std::max(step, importance[i] / gains[i]);
            squares += std::pow(gains[i] * reach[i], 2);
        }
        return step * std::sqrt(squares);
    };
    return error(coarse) <= 2 * error(fine) ? coarse : fine;
}

std::vector<float> choose_gains(const Weights& weights, const FeatureSummary& features,
                                const std::vector<float>& offsets, const Control& control) {
    const std::size_t d = weights.n_inputs, L = weights.n_outputs;
    const double* values = weights.trained_values();
    std::vector<double> reach(d), largest_effect(L), importance(d);
    for_each_run(d, control, [&](std::size_t first, std::size_t end) {
        for (std::size_t i = first; i < end; ++i) {
            reach[i] = std::max(std::abs(features.minimum[i] - offsets[i]),
                                std::abs(features.maximum[i] - offsets[i]));
            for (std::size_t j = 0; j < L; ++j)
                largest_effect[j] =
                    std::max(largest_effect[j], std::abs(values[i * L + j]) * reach[i]);
        }
    });
    for_each_run(d, control, [&](std::size_t first, std::size_t end) {
        for (std::size_t j = 0; j < L; ++j) {
            const double share = largest_effect[j] > 0 ? 1 / largest_effect[j] : 0;
            for (std::size_t i = first; i < end; ++i)
                importance[i] = std::max(importance[i], std::abs(values[i * L + j]) * share);
        }
    });
    // Whole gains keep whole features exact, so that a device needs no floating point.
    const bool whole = features.whole_numbers &&
                       *std::max_element(reach.begin(), reach.end()) <= largest_whole_reach;
    const double room = Weights::input_limit / (whole ? whole_headroom : real_headroom);
    double factor = std::numeric_limits<double>::infinity();
    for (std::size_t i = 0; i < d; ++i) {
        const double span = whole ? std::max(reach[i], largest_byte / whole_headroom) : reach[i];
        if (importance[i] > 0 && span > 0)
            factor =
                std::min(factor, (whole ? std::floor(room / span) : room / span) / importance[i]);
    }
    std::vector<float> gains(d);
    for (std::size_t i = 0; i < d; ++i) {
        const double gain = importance[i] > 0 ? factor * importance[i] : 0;
        gains[i] = float(whole ? std::max(1.0, std::ceil(gain - 1e-9)) : gain);
    }
    const auto is_byte = [&](std::size_t i) {
        return features.minimum[i] >= 0 && features.maximum[i] <= largest_byte;
    };
    for (std::size_t i = 0; i < d; ++i)
        if (!whole || !is_byte(i)) return gains;
    return byte_gains(gains, importance, reach);
}

}  // namespace

Weights quantize(const Weights& weights, const FeatureSummary& features, const Control& control) {
    const std::size_t d = weights.n_inputs, L = weights.n_outputs;
    const double* values = weights.trained_values();
    Weights result = weights;
    result.precision = Precision::int8;
    result.input_offset = choose_offsets(features);
    result.input_gain = choose_gains(weights, features, result.input_offset, control);
    std::vector<double> step(d), mean_steps(d), largest(L);
    for (std::size_t i = 0; i < d; ++i) {
        step[i] = result.input_gain[i] > 0 ? 1 / double(result.input_gain[i]) : 0;
        mean_steps[i] = (features.mean[i] - result.input_offset[i]) * result.input_gain[i];
    }
    for_each_run(d, control, [&](std::size_t first, std::size_t end) {
        for (std::size_t i = first; i < end; ++i)
            for (std::size_t j = 0; j < L; ++j)
                largest[j] = std::max(largest[j], std::abs(values[i * L + j]) * step[i]);
    });
    for (const double weight : largest) result.output_scale.push_back(float(weight / 127));

    std::int8_t* rounded = allocate_values<std::int8_t>(result);
    for_each_run(d, control, [&](std::size_t first, std::size_t end) {
        for (std::size_t j = 0; j < L; ++j) {
            const double scale = result.output_scale[j], per_scale = scale > 0 ? 1 / scale : 0;
            double missed = 0;
            for (std::size_t i = first; i < end; ++i) {
                const double exact = values[i * L + j] * step[i] * per_scale;
                const double limited = exact >= -127 ? std::min(exact, 127.0) : -127;
                const auto weight = std::int8_t(limited + std::copysign(0.5, limited));
                rounded[j * d + i] = weight;
                missed += values[i * L + j] * features.mean[i] - scale * weight * mean_steps[i];
            }
            result.bias[j] += missed;
        }
    });
    return result;
}

}  // namespace ecoc
