#pragma once

namespace ecoc {

/// "avx2", "neon" or "portable": the best that this processor runs, unless the environment
/// variable ECOC_SIMD is "portable".
const char* instruction_set();

}  // namespace ecoc
