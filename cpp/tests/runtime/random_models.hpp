// Models of every shape that the runtime has a path for, and their scores by plain loops.
#pragma once

#include <cmath>
#include <random>
#include <vector>

#include "ecoc/model.hpp"

namespace testing {

inline std::vector<double> random_values(std::size_t n, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<double> values(n);
    for (double& value : values) value = double(random() % 2001) / 1000 - 1;
    return values;
}

inline ecoc::Model model_with(ecoc::Term term, std::size_t K, std::size_t L, std::size_t d) {
    ecoc::Model model;
    model.n_features = d;
    model.weights =
        ecoc::Weights::from_coefficients(random_values(L * d, 1).data(), d, random_values(L, 2));
    model.plan = {L, std::vector<double>(K), {std::move(term)}, {}, {}};
    model.inverse_temperature = 0.5;
    model.feature_summary = {std::vector<double>(d, -1), std::vector<double>(d, 1),
                             std::vector<double>(d), false};
    return model;
}

inline ecoc::Model dense_model(ecoc::Map map, std::size_t K, std::size_t L, std::size_t d) {
    const auto values = random_values(K * L, 3);
    const auto at = [&](std::size_t k, std::size_t j) { return values[k * L + j]; };
    return model_with(ecoc::Term::from_coefficients(map, K, L, at), K, L, d);
}

inline ecoc::Model one_vs_one_model(std::size_t K, std::size_t d) {
    std::vector<std::pair<std::size_t, std::size_t>> pairs;
    for (std::size_t a = 0; a < K; ++a)
        for (std::size_t b = a + 1; b < K; ++b) pairs.emplace_back(a, b);
    const auto at = [&](std::size_t k, std::size_t j) {
        return 0.5 * ((pairs[j].first == k) - (pairs[j].second == k));
    };
    return model_with(ecoc::Term::from_coefficients(ecoc::Map::sign, K, pairs.size(), at), K,
                      pairs.size(), d);
}

inline double plain_map(ecoc::Map map, double z) {
    switch (map) {
        case ecoc::Map::sign: return z >= 0 ? 1 : -1;
        case ecoc::Map::square: return z * z;
        case ecoc::Map::relu: return std::fmax(z, 0);
        case ecoc::Map::squared_relu: return std::fmax(z, 0) * z;
        case ecoc::Map::exp: return std::exp(z);
        case ecoc::Map::softplus: return std::log1p(std::exp(z));
        case ecoc::Map::clip: return std::fmin(1, std::fmax(-1, z));
        default: return z;
    }
}

inline std::vector<double> plain_margins(const ecoc::Model& model, const double* x) {
    const auto* weights = static_cast<const double*>(model.weights.values.get());
    std::vector<double> margins = model.weights.bias;
    for (std::size_t i = 0; i < model.n_features; ++i)
        for (std::size_t j = 0; j < margins.size(); ++j)
            margins[j] += weights[i * margins.size() + j] * x[i];
    return margins;
}

inline std::vector<double> plain_int8_margins(const ecoc::Weights& weights,
                                              const std::vector<double>& rows) {
    const auto* values = std::get<ecoc::Int8Weights>(weights.kind()).values;
    const std::size_t d = weights.n_inputs;
    std::vector<double> margins;
    for (const double* x = rows.data(); x < rows.data() + rows.size(); x += d)
        for (std::size_t j = 0; j < weights.n_outputs; ++j) {
            double sum = 0;
            for (std::size_t i = 0; i < d; ++i) {
                const float q = (float(x[i]) - weights.input_offset[i]) * weights.input_gain[i];
                sum += values[j * d + i] * std::nearbyint(std::fmin(std::fmax(q, -16383), 16383));
            }
            margins.push_back(weights.bias[j] + weights.output_scale[j] * sum);
        }
    return margins;
}

inline std::vector<double> plain_scores(const ecoc::Model& model, const double* x) {
    const ecoc::Term& term = model.plan.terms[0];
    const auto margins = plain_margins(model, x);
    std::vector<double> scores = model.plan.constant;
    for (std::size_t k = 0; k < scores.size(); ++k) {
        for (std::size_t j = 0; j < term.shared.size(); ++j)
            scores[k] += term.shared[j] * plain_map(term.map, margins[j]);
        for (std::size_t p = term.class_starts[k]; p < term.class_starts[k + 1]; ++p)
            scores[k] += term.coefficients[p] * plain_map(term.map, margins[term.columns[p]]);
    }
    return scores;
}

}  // namespace testing
