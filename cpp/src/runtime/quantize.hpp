#pragma once

#include "ecoc/model.hpp"

namespace ecoc {

/// The int8 form of float64 weights, for inputs like those summarised.
Weights quantize(const Weights& weights, const FeatureSummary& features, const Control& control);

/// Makes a float64 model with a kernel int8: its weights, landmarks and any projection.
void quantize_kernel(Model& model, const Control& control);

}  // namespace ecoc
