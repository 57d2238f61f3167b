// The kernels for int8 weights. Samples are first quantised to rows of 16-bit numbers, which are
// filled up with zeros to a multiple of short_lanes. The outputs are float, in either layout.
#pragma once

#include "simd/kernels.hpp"

namespace ecoc::simd {

inline constexpr std::size_t short_lanes = 2 * max_lanes;
/// This many products of a weight and an input can't overflow 32 bits. Longer sums go on in float.
inline constexpr std::size_t exact_inputs = 1024;

/// q[i] = round((x[i] - offset[i]) * gain[i]). The arrays are filled up with zeros, like q.
struct Quantizer {
    const float* offset;
    const float* gain;
    const std::int16_t* byte_gain;  // only where every byte quantises by one multiplication
    std::size_t n;
};

/// out[j] = bias[j] + scale[j] * (weights[j] . q)
struct Int8Affine {
    const std::int8_t* weights;  // n_outputs x n_inputs, and readable 32 bytes further
    const float* scale;          // a padded row, as is the bias
    const float* bias;
    std::size_t n_inputs, n_outputs;
    /// For Arm's `tile`: by run of exact_inputs and by output, the sum of the weights, with those
    /// that follow up to a multiple of four.
    const std::int32_t* weight_sums;
    /// For `tile`, or null: the weights as 16-bit numbers, and one more.
    const std::int16_t* wide_weights;
    /// For `narrow_row`: by pair of inputs, a padded row of the outputs' pairs of weights.
    const std::int16_t* paired_weights;
};

struct Int8Kernels {
    /// The quantised rows are as long as `tile` expects. False if a value isn't finite.
    bool (*quantize)(const Quantizer&, const Samples<float>&, std::int16_t* q, Upcoming);
    void (*scale_bytes)(const Quantizer&, const Samples<std::uint8_t>&, std::int16_t* q);

    void (*row)(const Int8Affine&, const std::int16_t* q, float* out);
    /// Faster where the inputs are too few to repay adding up the lanes.
    void (*narrow_row)(const Int8Affine&, const std::int16_t* q, float* out);
    /// `spare` holds two tiles of 16-bit numbers, with n_inputs filled up as for a row.
    void (*tile)(const Int8Affine&, const std::int16_t* q, std::size_t n_samples,
                 std::int16_t* spare, float* out, Upcoming);
    /// From a tile of finite floats, each quantised with this gain. `spare` holds one such tile.
    void (*arranged_tile)(const Int8Affine&, float gain, const float* in, std::int16_t* spare,
                          float* out);
};

}  // namespace ecoc::simd
