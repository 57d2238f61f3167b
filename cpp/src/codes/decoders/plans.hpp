// The built-in decoders, as functions to plans; docs/decoders.md defines each. Throughout, b is a
// class's code row, f the margins and s their signs. Evidence has been validated,
// and the code has passed the decoder's check.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "ecoc/decoder.hpp"

namespace ecoc::decoders {

// distances.cpp
Plan hamming_plan(const Codebook& codebook, bool break_ties, const Control& control);
Plan euclidean_plan(const Codebook& codebook, const Control& control);
Plan attenuated_euclidean_plan(const Codebook& codebook, const Control& control);
Plan linear_loss_plan(const Codebook& codebook, const Control& control);
/// Each class's own margin; nothing unless the code is one-vs-rest, in any order and orientation.
std::optional<Plan> own_margin_plan(const Codebook& codebook, const Control& control);

// inverse_hamming.cpp
void check_inverse_hamming(const Codebook& codebook);
Plan inverse_hamming_plan(const Codebook& codebook, const Control& control);

// losses.cpp
enum class MarginLoss {
    hamming,
    linear,
    hinge,
    squared_hinge,
    exponential,
    logit,
    binodeviance,
    quadratic,
};
Plan loss_based_plan(const Codebook& codebook, MarginLoss loss, const Control& control);
Plan loss_weighted_plan(const Codebook& codebook, MarginLoss loss, const Control& control);
Plan accuracy_weighted_plan(const Codebook& codebook, MarginLoss loss, const Evidence& training,
                            const Control& control);

// match_counts.cpp
Plan laplacian_plan(const Codebook& codebook, const Control& control);
void check_beta_density(const Codebook& codebook);
Plan beta_density_plan(const Codebook& codebook, const Control& control);

// probabilistic.cpp
Plan probabilistic_plan(const Codebook& codebook, const Evidence& held_out, const Control& control);

// learned.cpp
void check_learned(const Codebook& codebook);
Plan learned_plan(const Codebook& codebook, const Evidence& held_out, double c,
                  std::optional<std::size_t> max_iterations, const Control& control);

}  // namespace ecoc::decoders
