// Files named *_avx2.cpp and *_neon.cpp are built only for their processors, which define
// ECOC_HAS_AVX2 or ECOC_HAS_NEON for the files that choose between them.
#pragma once

namespace ecoc::simd {

enum class InstructionSet { portable, avx2, neon };

/// Decided once a process.
InstructionSet active_instruction_set();

}  // namespace ecoc::simd
