#pragma once

#include <utility>

#include "ecoc/predictor.hpp"

namespace ecoc {

/// A model to run for its outputs alone, so that it needs no plan.
inline Model outputs_only(const Model& trained) {
    Model model;
    model.n_features = trained.n_features;
    model.input = trained.input;
    model.kernel = trained.kernel;
    model.weights = trained.weights;
    model.plan.n_columns = trained.weights.n_outputs;
    model.plan.constant.resize(2);
    return model;
}

inline Predictor output_predictor(Weights weights, std::optional<RbfMap> kernel = {}) {
    Model model;
    model.n_features = kernel ? kernel->n_features() : weights.n_inputs;
    model.weights = std::move(weights);
    model.kernel = std::move(kernel);
    return Predictor(outputs_only(model));
}

}  // namespace ecoc
