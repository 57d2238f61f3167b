// What the integer vectors of AVX2 and AVX-512 share.
#pragma once

// Held in its own type, whose lanes are 64-bit, each sum costs GCC a register move a step.
#if defined(__GNUC__) && !defined(ECOC_EMULATES_AVX512)
#define ECOC_WORDS(Vector) std::int32_t __attribute__((vector_size(sizeof(Vector))))
#else
#define ECOC_WORDS(Vector) Vector
#endif

namespace ecoc::simd {
namespace {

inline void add_totals_of(__m256i a, __m256i b, __m256i c, __m256i d, float* out) {
    const __m256i halves = _mm256_hadd_epi32(_mm256_hadd_epi32(a, b), _mm256_hadd_epi32(c, d));
    const __m128i totals =
        _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
    _mm_storeu_ps(out, _mm_add_ps(_mm_loadu_ps(out), _mm_cvtepi32_ps(totals)));
}

}  // namespace
}  // namespace ecoc::simd
