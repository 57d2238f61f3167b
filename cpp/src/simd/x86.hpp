// What AVX2 and AVX-512 share.
#pragma once

// GCC 12 takes the undefined vectors in its own headers for uninitialised ones.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#else
#include <immintrin.h>
#endif
#include <math.h>

#include <cstddef>
#include <cstdint>

namespace ecoc::simd {
namespace {

template <class T>
struct Vec;

inline float total_of(__m256 v) {
    __m128 sum = _mm_add_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1));
    sum = _mm_add_ps(sum, _mm_movehl_ps(sum, sum));
    return _mm_cvtss_f32(_mm_add_ss(sum, _mm_movehdup_ps(sum)));
}
inline double total_of(__m256d v) {
    const __m128d sum = _mm_add_pd(_mm256_castpd256_pd128(v), _mm256_extractf128_pd(v, 1));
    return _mm_cvtsd_f64(_mm_add_sd(sum, _mm_unpackhi_pd(sum, sum)));
}

inline __m256 largest_of(__m256 v) {
    v = _mm256_max_ps(v, _mm256_permute2f128_ps(v, v, 1));
    v = _mm256_max_ps(v, _mm256_shuffle_ps(v, v, 0x4e));
    return _mm256_max_ps(v, _mm256_shuffle_ps(v, v, 0xb1));
}
inline __m256d largest_of(__m256d v) {
    v = _mm256_max_pd(v, _mm256_permute2f128_pd(v, v, 1));
    return _mm256_max_pd(v, _mm256_shuffle_pd(v, v, 5));
}

// The gather instructions are slower than these on many processors.
inline __m256 gathered(const float* p, const std::uint32_t* at) {
    const auto one = [=](int i) { return _mm256_broadcast_ss(p + at[i]); };
    const auto two = [=](int i) { return _mm256_blend_ps(one(i), one(i + 1), 0xaa); };
    const auto four = [=](int i) { return _mm256_blend_ps(two(i), two(i + 2), 0xcc); };
    return _mm256_blend_ps(four(0), four(4), 0xf0);
}
inline __m256d gathered(const double* p, const std::uint32_t* at) {
    return _mm256_setr_pd(p[at[0]], p[at[1]], p[at[2]], p[at[3]]);
}

inline float scalar_mul_add(float a, float b, float c) { return ::fmaf(a, b, c); }
inline double scalar_mul_add(double a, double b, double c) { return ::fma(a, b, c); }
inline unsigned count_bits(std::uint64_t bits) { return unsigned(_mm_popcnt_u64(bits)); }
inline void prefetch(const void* p) { _mm_prefetch(static_cast<const char*>(p), _MM_HINT_T0); }
inline void prefetch_far(const void* p) { _mm_prefetch(static_cast<const char*>(p), _MM_HINT_T1); }

}  // namespace
}  // namespace ecoc::simd
