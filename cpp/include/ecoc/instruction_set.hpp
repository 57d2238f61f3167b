#pragma once

namespace ecoc {

/// "avx512", "avx2", "neon" or "portable": the best that this processor runs, unless the
/// environment variable ECOC_SIMD asks for a lower one.
const char* instruction_set();

}  // namespace ecoc
