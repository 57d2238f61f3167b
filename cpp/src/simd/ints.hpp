// Integer vectors, as wide as Vec<float>, for the instruction set that is being compiled.
//
// Ints has lanes of 32 bits, each of which may hold two 16-bit numbers or four bytes. PairSums adds
// up products of the pairs. Where ECOC_MULTIPLIES_BYTES is defined, QuadSums does so for bytes.
#pragma once

#include <cstring>

#include "simd/vec.hpp"

#if defined(ECOC_FOR_AVX512_VNNI) || defined(ECOC_FOR_NEON_DOT)
#define ECOC_MULTIPLIES_BYTES
#endif

#if defined(ECOC_FOR_AVX512) || defined(ECOC_FOR_AVX512_VNNI)
#include "simd/ints_avx512.hpp"
#elif defined(ECOC_FOR_AVX2)
#include "simd/ints_avx2.hpp"
#elif defined(ECOC_FOR_NEON) || defined(ECOC_FOR_NEON_DOT)
#include "simd/ints_neon.hpp"
#else
#include "simd/ints_portable.hpp"
#endif
