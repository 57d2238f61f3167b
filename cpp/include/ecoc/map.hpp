// The elementwise functions that a plan's terms apply to margins.
#pragma once

#include <cstdint>

namespace ecoc {

/// The numbers are those of the model file.
enum class Map : std::uint32_t {
    identity = 0,
    sign = 1,          // +1 where z >= 0, else -1
    square = 2,        // z^2
    relu = 3,          // max(0, z)
    squared_relu = 4,  // max(0, z)^2
    exp = 5,           // saturates at z = 60 in float32 and z = 600 in float64
    softplus = 6,      // log(1 + exp(z))
    clip = 7,          // z limited to [-1, 1]
};

}  // namespace ecoc
