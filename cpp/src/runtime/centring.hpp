// A feature such as a time in seconds varies in digits that float32 doesn't have. Taking an offset
// from it first, in float64, keeps them.
#pragma once

#include "ecoc/model.hpp"

namespace ecoc {

struct FarInput {
    std::size_t input;
    double centre;
    bool is_too_fine_for_float32;
};

/// The largest weight on an input of a float64 model, or else the kernel's scale for it.
double influence(const Model& model, std::size_t input);

/// The inputs of a float64 model that lie far from zero, for their range and for their influence.
std::vector<FarInput> far_inputs(const Model& model);

/// Gives those inputs offsets, and keeps the model's outputs as they were.
void centre(Model& model, const std::vector<FarInput>& far);

}  // namespace ecoc
