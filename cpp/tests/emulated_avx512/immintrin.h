// Stands in for the compiler's header, so that the AVX-512 kernels can be tested on AVX2.
#pragma once

#include_next <immintrin.h>
#include <math.h>
#include <string.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

// What SIMDe 0.7 lacks, misnames or rounds twice.
namespace emulated {
namespace {

template <class Vector, class Lane, class Function>
Vector each(Function lane) {
    Lane lanes[sizeof(Vector) / sizeof(Lane)];
    for (unsigned i = 0; i < sizeof(Vector) / sizeof(Lane); ++i) lanes[i] = Lane(lane(i));
    Vector vector;
    memcpy(&vector, lanes, sizeof vector);
    return vector;
}

// As the processor does, for NaN and for what is out of range.
inline int whole(double value) { return fabs(value) < 0x1p31 ? int(value) : -0x7fffffff - 1; }

template <class Lane, class Vector>
void store_some(Lane* p, unsigned mask, Vector values) {
    for (unsigned i = 0; i < sizeof values / sizeof *p; ++i)
        if (mask >> i & 1) p[i] = values[i];
}

inline __m512 fused(__m512 a, __m512 b, __m512 c) {
    return each<__m512, float>([&](unsigned i) { return fmaf(a[i], b[i], c[i]); });
}
inline __m512d fused(__m512d a, __m512d b, __m512d c) {
    return each<__m512d, double>([&](unsigned i) { return fma(a[i], b[i], c[i]); });
}

}  // namespace
}  // namespace emulated

#define EMULATED(Vector, Lane, lane) emulated::each<Vector, Lane>([&](unsigned i) { return lane; })

#undef _mm512_fmadd_ps
#undef _mm512_fmadd_pd
#undef _mm512_extractf32x8_ps
#undef _mm512_madd_epi16
#undef _mm512_shuffle_f32x4
#undef _mm512_shuffle_f64x2
#define _mm512_madd_epi16 simde_mm512_madd_epi16
#define _mm512_shuffle_f32x4 simde_mm512_shuffle_f32x4
#define _mm512_shuffle_f64x2 simde_mm512_shuffle_f64x2
#define _mm512_fmadd_ps emulated::fused
#define _mm512_fmadd_pd emulated::fused
#define _mm512_mask_storeu_ps emulated::store_some
#define _mm512_mask_storeu_pd emulated::store_some
#define _mm512_maskz_loadu_ps(mask, p) EMULATED(__m512, float, (mask) >> i & 1 ? (p)[i] : 0)
#define _mm512_maskz_loadu_pd(mask, p) EMULATED(__m512d, double, (mask) >> i & 1 ? (p)[i] : 0)
#define _mm512_extractf32x8_ps(a, half) EMULATED(__m256, float, (a)[8 * (half) + i])
#define _mm512_cvtpd_ps(a) EMULATED(__m256, float, (a)[i])
#define _mm512_cvtps_pd(a) EMULATED(__m512d, double, (a)[i])
#define _mm512_cvtepi32_ps(a) EMULATED(__m512, float, __v16si(a)[i])
#define _mm512_cvtepu8_epi16(a) EMULATED(__m512i, short, __v32qu(a)[i])
#define _mm512_cvtps_epi32(a) EMULATED(__m512i, int, emulated::whole(nearbyintf((a)[i])))
#define _mm512_cvttps_epi32(a) EMULATED(__m512i, int, emulated::whole((a)[i]))
#define _mm512_cvttpd_epi32(a) EMULATED(__m256i, int, emulated::whole((a)[i]))
