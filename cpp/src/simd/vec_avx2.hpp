// The vector types of vec_portable.hpp, for AVX2 with FMA.
#pragma once

#include <immintrin.h>
#include <math.h>

#include <cstddef>
#include <cstdint>

namespace ecoc::simd {
namespace {

template <class T>
struct Vec;

template <>
struct Vec<float> {
    static constexpr std::size_t lanes = 8;
    __m256 v;

    static Vec load(const float* p) { return {_mm256_loadu_ps(p)}; }
    // The gather instruction is slower than this on many processors.
    static Vec gather(const float* p, const std::uint32_t* at) {
        const auto one = [=](int i) { return _mm256_broadcast_ss(p + at[i]); };
        const auto two = [=](int i) { return _mm256_blend_ps(one(i), one(i + 1), 0xaa); };
        const auto four = [=](int i) { return _mm256_blend_ps(two(i), two(i + 2), 0xcc); };
        return {_mm256_blend_ps(four(0), four(4), 0xf0)};
    }
    static Vec all(float value) { return {_mm256_set1_ps(value)}; }
    void store(float* p) const { _mm256_storeu_ps(p, v); }
    void store_truncated(std::int32_t* p) const {
        _mm256_storeu_si256(reinterpret_cast<__m256i*>(p), _mm256_cvttps_epi32(v));
    }

    friend Vec operator+(Vec a, Vec b) { return {_mm256_add_ps(a.v, b.v)}; }
    friend Vec operator-(Vec a, Vec b) { return {_mm256_sub_ps(a.v, b.v)}; }
    friend Vec operator*(Vec a, Vec b) { return {_mm256_mul_ps(a.v, b.v)}; }
    friend Vec operator/(Vec a, Vec b) { return {_mm256_div_ps(a.v, b.v)}; }
    friend Vec mul_add(Vec a, Vec b, Vec c) { return {_mm256_fmadd_ps(a.v, b.v, c.v)}; }
    friend Vec min(Vec a, Vec b) { return {_mm256_min_ps(a.v, b.v)}; }
    friend Vec max(Vec a, Vec b) { return {_mm256_max_ps(a.v, b.v)}; }
    friend Vec if_at_least(Vec a, Vec b, Vec yes, Vec no) {
        return {_mm256_blendv_ps(no.v, yes.v, _mm256_cmp_ps(a.v, b.v, _CMP_GE_OQ))};
    }
    friend unsigned at_least_bits(Vec a, Vec b) {
        return unsigned(_mm256_movemask_ps(_mm256_cmp_ps(a.v, b.v, _CMP_GE_OQ)));
    }
    Vec largest() const {
        __m256 m = _mm256_max_ps(v, _mm256_permute2f128_ps(v, v, 1));
        m = _mm256_max_ps(m, _mm256_shuffle_ps(m, m, 0x4e));
        return {_mm256_max_ps(m, _mm256_shuffle_ps(m, m, 0xb1))};
    }
    Vec low_bits_as_exponent() const {
        return {_mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(v), 23))};
    }

    // Loading rows r and r + 4 into the two halves leaves only shuffles within a half.
    static void transpose(const float* in, std::ptrdiff_t in_stride, float* out,
                          std::size_t out_stride) {
        for (int half = 0; half < 2; ++half, in += 4, out += 4 * out_stride) {
            __m256 r[4];
            for (int i = 0; i < 4; ++i)
                r[i] = _mm256_loadu2_m128(in + (i + 4) * in_stride, in + i * in_stride);
            const __m256 low01 = _mm256_unpacklo_ps(r[0], r[1]),
                         high01 = _mm256_unpackhi_ps(r[0], r[1]);
            const __m256 low23 = _mm256_unpacklo_ps(r[2], r[3]),
                         high23 = _mm256_unpackhi_ps(r[2], r[3]);
            _mm256_storeu_ps(out, _mm256_shuffle_ps(low01, low23, 0x44));
            _mm256_storeu_ps(out + out_stride, _mm256_shuffle_ps(low01, low23, 0xee));
            _mm256_storeu_ps(out + 2 * out_stride, _mm256_shuffle_ps(high01, high23, 0x44));
            _mm256_storeu_ps(out + 3 * out_stride, _mm256_shuffle_ps(high01, high23, 0xee));
        }
    }
};

template <>
struct Vec<double> {
    static constexpr std::size_t lanes = 4;
    __m256d v;

    static Vec load(const double* p) { return {_mm256_loadu_pd(p)}; }
    static Vec gather(const double* p, const std::uint32_t* at) {
        return {_mm256_setr_pd(p[at[0]], p[at[1]], p[at[2]], p[at[3]])};
    }
    static Vec all(double value) { return {_mm256_set1_pd(value)}; }
    void store(double* p) const { _mm256_storeu_pd(p, v); }
    void store_truncated(std::int32_t* p) const {
        _mm_storeu_si128(reinterpret_cast<__m128i*>(p), _mm256_cvttpd_epi32(v));
    }

    friend Vec operator+(Vec a, Vec b) { return {_mm256_add_pd(a.v, b.v)}; }
    friend Vec operator-(Vec a, Vec b) { return {_mm256_sub_pd(a.v, b.v)}; }
    friend Vec operator*(Vec a, Vec b) { return {_mm256_mul_pd(a.v, b.v)}; }
    friend Vec operator/(Vec a, Vec b) { return {_mm256_div_pd(a.v, b.v)}; }
    friend Vec mul_add(Vec a, Vec b, Vec c) { return {_mm256_fmadd_pd(a.v, b.v, c.v)}; }
    friend Vec min(Vec a, Vec b) { return {_mm256_min_pd(a.v, b.v)}; }
    friend Vec max(Vec a, Vec b) { return {_mm256_max_pd(a.v, b.v)}; }
    friend Vec if_at_least(Vec a, Vec b, Vec yes, Vec no) {
        return {_mm256_blendv_pd(no.v, yes.v, _mm256_cmp_pd(a.v, b.v, _CMP_GE_OQ))};
    }
    friend unsigned at_least_bits(Vec a, Vec b) {
        return unsigned(_mm256_movemask_pd(_mm256_cmp_pd(a.v, b.v, _CMP_GE_OQ)));
    }
    Vec largest() const {
        const __m256d m = _mm256_max_pd(v, _mm256_permute2f128_pd(v, v, 1));
        return {_mm256_max_pd(m, _mm256_shuffle_pd(m, m, 5))};
    }
    Vec low_bits_as_exponent() const {
        return {_mm256_castsi256_pd(_mm256_slli_epi64(_mm256_castpd_si256(v), 52))};
    }

    static void transpose(const double* in, std::ptrdiff_t in_stride, double* out,
                          std::size_t out_stride) {
        for (int half = 0; half < 2; ++half, in += 2, out += 2 * out_stride) {
            const __m256d even = _mm256_loadu2_m128d(in + 2 * in_stride, in);
            const __m256d odd = _mm256_loadu2_m128d(in + 3 * in_stride, in + in_stride);
            _mm256_storeu_pd(out, _mm256_unpacklo_pd(even, odd));
            _mm256_storeu_pd(out + out_stride, _mm256_unpackhi_pd(even, odd));
        }
    }
};

inline float scalar_mul_add(float a, float b, float c) { return ::fmaf(a, b, c); }
inline double scalar_mul_add(double a, double b, double c) { return ::fma(a, b, c); }
inline unsigned count_bits(std::uint64_t bits) { return unsigned(_mm_popcnt_u64(bits)); }
inline void prefetch(const void* p) { _mm_prefetch(static_cast<const char*>(p), _MM_HINT_T0); }

/// Sixteen rows' counts in 16 bits each. Unpacking undoes the order that packing leaves them in.
struct PackedTally {
    static constexpr std::size_t size = 8;
    __m256i v = _mm256_setzero_si256();

    static PackedTally of_signs(Vec<float> first, Vec<float> second) {
        const auto mask = [](Vec<float> x) {
            return _mm256_castps_si256(_mm256_cmp_ps(x.v, _mm256_setzero_ps(), _CMP_GE_OQ));
        };
        return {_mm256_packs_epi32(mask(first), mask(second))};
    }
    static PackedTally load(const float* p) {
        return {_mm256_loadu_si256(reinterpret_cast<const __m256i*>(p))};
    }
    void store(float* p) const { _mm256_storeu_si256(reinterpret_cast<__m256i*>(p), v); }
    PackedTally operator+(PackedTally other) const { return {_mm256_add_epi16(v, other.v)}; }
    PackedTally operator-(PackedTally other) const { return {_mm256_sub_epi16(v, other.v)}; }
    Vec<float> first() const {
        return {_mm256_cvtepi32_ps(_mm256_srai_epi32(_mm256_unpacklo_epi16(v, v), 16))};
    }
    Vec<float> second() const {
        return {_mm256_cvtepi32_ps(_mm256_srai_epi32(_mm256_unpackhi_epi16(v, v), 16))};
    }
};

inline PackedTally tally_for(Vec<float>) { return {}; }

struct Shorts {
    __m256i v;

    static Shorts load(const std::int16_t* p) {
        return {_mm256_loadu_si256(reinterpret_cast<const __m256i*>(p))};
    }
    static Shorts load(const std::int8_t* p) {
        return {_mm256_cvtepi8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(p)))};
    }
    static Shorts load(const std::uint8_t* p) {
        return {_mm256_cvtepu8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(p)))};
    }
    void store(std::int16_t* p) const { _mm256_storeu_si256(reinterpret_cast<__m256i*>(p), v); }
    friend Shorts operator*(Shorts a, Shorts b) { return {_mm256_mullo_epi16(a.v, b.v)}; }
};

struct DotSum {
#ifdef __GNUC__
    // Held as __m256i, whose lanes are 64-bit, each sum costs GCC a register move a step.
    typedef std::int32_t Ints __attribute__((vector_size(32)));
#else
    using Ints = __m256i;
#endif
    Ints v = {};

    __m256i lanes() const { return __m256i(v); }
    void add(Shorts a, Shorts b) {
        v = Ints(_mm256_add_epi32(lanes(), _mm256_madd_epi16(a.v, b.v)));
    }
    static void add_totals(DotSum a, DotSum b, DotSum c, DotSum d, float* out) {
        const __m256i halves = _mm256_hadd_epi32(_mm256_hadd_epi32(a.lanes(), b.lanes()),
                                                 _mm256_hadd_epi32(c.lanes(), d.lanes()));
        const __m128i totals =
            _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
        _mm_storeu_ps(out, _mm_add_ps(_mm_loadu_ps(out), _mm_cvtepi32_ps(totals)));
    }
};

}  // namespace
}  // namespace ecoc::simd
