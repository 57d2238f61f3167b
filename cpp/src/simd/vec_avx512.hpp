// The vector types of vec_portable.hpp, for AVX-512 F, DQ, BW and VL.
#pragma once

#include "simd/x86.hpp"

namespace ecoc::simd {
namespace {

constexpr std::size_t n_registers = 32;

template <>
struct Vec<float> {
    static constexpr std::size_t lanes = 16, strip = 8;
    __m512 v;

    static __m512 join(__m256 low, __m256 high) {
        return _mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1);
    }
    static __mmask16 first(std::size_t n) { return __mmask16((1u << n) - 1); }
    __m256 low() const { return _mm512_castps512_ps256(v); }
    __m256 high() const { return _mm512_extractf32x8_ps(v, 1); }

    static Vec load(const float* p) { return {_mm512_loadu_ps(p)}; }
    static Vec load(const double* p) {
        return {join(_mm512_cvtpd_ps(_mm512_loadu_pd(p)), _mm512_cvtpd_ps(_mm512_loadu_pd(p + 8)))};
    }
    static Vec load_first(const float* p, std::size_t n) {
        return {_mm512_maskz_loadu_ps(first(n), p)};
    }
    static Vec gather(const float* p, const std::uint32_t* at) {
        return {join(gathered(p, at), gathered(p, at + 8))};
    }
    static Vec all(float value) { return {_mm512_set1_ps(value)}; }
    void store(float* p) const { _mm512_storeu_ps(p, v); }
    void store_first(float* p, std::size_t n) const { _mm512_mask_storeu_ps(p, first(n), v); }
    void store_truncated(std::int32_t* p) const { _mm512_storeu_si512(p, _mm512_cvttps_epi32(v)); }

    friend Vec operator+(Vec a, Vec b) { return {_mm512_add_ps(a.v, b.v)}; }
    friend Vec operator-(Vec a, Vec b) { return {_mm512_sub_ps(a.v, b.v)}; }
    friend Vec operator*(Vec a, Vec b) { return {_mm512_mul_ps(a.v, b.v)}; }
    friend Vec operator/(Vec a, Vec b) { return {_mm512_div_ps(a.v, b.v)}; }
    friend Vec mul_add(Vec a, Vec b, Vec c) { return {_mm512_fmadd_ps(a.v, b.v, c.v)}; }
    friend Vec min(Vec a, Vec b) { return {_mm512_min_ps(a.v, b.v)}; }
    friend Vec max(Vec a, Vec b) { return {_mm512_max_ps(a.v, b.v)}; }
    friend Vec if_at_least(Vec a, Vec b, Vec yes, Vec no) {
        return {_mm512_mask_blend_ps(_mm512_cmp_ps_mask(a.v, b.v, _CMP_GE_OQ), no.v, yes.v)};
    }
    friend unsigned at_least_bits(Vec a, Vec b) { return _mm512_cmp_ps_mask(a.v, b.v, _CMP_GE_OQ); }
    friend Vec if_equal(Vec a, Vec b, Vec yes) {
        return {_mm512_maskz_mov_ps(_mm512_cmp_ps_mask(a.v, b.v, _CMP_EQ_OQ), yes.v)};
    }
    Vec root() const { return {_mm512_sqrt_ps(v)}; }
    float total() const { return total_of(_mm256_add_ps(low(), high())); }
    Vec largest() const {
        const __m256 most = largest_of(_mm256_max_ps(low(), high()));
        return {join(most, most)};
    }
    Vec low_bits_as_exponent() const {
        return {_mm512_castsi512_ps(_mm512_slli_epi32(_mm512_castps_si512(v), 23))};
    }

    // Each quarter of four vectors is turned over as 4 x 4, and then the quarters are sorted.
    template <class RowAt>
    static void transpose(RowAt row_at, Vec (&columns)[strip]) {
        __m512 turned[2][4];
        for (std::size_t half = 0; half < 2; ++half) {
            __m512 r[4];
            for (std::size_t i = 0; i < 4; ++i)
                r[i] = join(_mm256_loadu_ps(row_at(8 * half + i)),
                            _mm256_loadu_ps(row_at(8 * half + i + 4)));
            const __m512 low01 = _mm512_unpacklo_ps(r[0], r[1]),
                         high01 = _mm512_unpackhi_ps(r[0], r[1]);
            const __m512 low23 = _mm512_unpacklo_ps(r[2], r[3]),
                         high23 = _mm512_unpackhi_ps(r[2], r[3]);
            turned[half][0] = _mm512_shuffle_ps(low01, low23, 0x44);
            turned[half][1] = _mm512_shuffle_ps(low01, low23, 0xee);
            turned[half][2] = _mm512_shuffle_ps(high01, high23, 0x44);
            turned[half][3] = _mm512_shuffle_ps(high01, high23, 0xee);
        }
        for (std::size_t c = 0; c < 4; ++c) {
            columns[c] = {_mm512_shuffle_f32x4(turned[0][c], turned[1][c], 0x88)};
            columns[c + 4] = {_mm512_shuffle_f32x4(turned[0][c], turned[1][c], 0xdd)};
        }
    }
};

template <>
struct Vec<double> {
    static constexpr std::size_t lanes = 8, strip = 4;
    __m512d v;

    static __m512d join(__m256d low, __m256d high) {
        return _mm512_insertf64x4(_mm512_castpd256_pd512(low), high, 1);
    }
    static __mmask8 first(std::size_t n) { return __mmask8((1u << n) - 1); }
    __m256d low() const { return _mm512_castpd512_pd256(v); }
    __m256d high() const { return _mm512_extractf64x4_pd(v, 1); }

    static Vec load(const double* p) { return {_mm512_loadu_pd(p)}; }
    static Vec load(const float* p) { return {_mm512_cvtps_pd(_mm256_loadu_ps(p))}; }
    static Vec load_first(const double* p, std::size_t n) {
        return {_mm512_maskz_loadu_pd(first(n), p)};
    }
    static Vec gather(const double* p, const std::uint32_t* at) {
        return {join(gathered(p, at), gathered(p, at + 4))};
    }
    static Vec all(double value) { return {_mm512_set1_pd(value)}; }
    void store(double* p) const { _mm512_storeu_pd(p, v); }
    void store_first(double* p, std::size_t n) const { _mm512_mask_storeu_pd(p, first(n), v); }
    void store_truncated(std::int32_t* p) const {
        _mm256_storeu_si256(reinterpret_cast<__m256i*>(p), _mm512_cvttpd_epi32(v));
    }

    friend Vec operator+(Vec a, Vec b) { return {_mm512_add_pd(a.v, b.v)}; }
    friend Vec operator-(Vec a, Vec b) { return {_mm512_sub_pd(a.v, b.v)}; }
    friend Vec operator*(Vec a, Vec b) { return {_mm512_mul_pd(a.v, b.v)}; }
    friend Vec operator/(Vec a, Vec b) { return {_mm512_div_pd(a.v, b.v)}; }
    friend Vec mul_add(Vec a, Vec b, Vec c) { return {_mm512_fmadd_pd(a.v, b.v, c.v)}; }
    friend Vec min(Vec a, Vec b) { return {_mm512_min_pd(a.v, b.v)}; }
    friend Vec max(Vec a, Vec b) { return {_mm512_max_pd(a.v, b.v)}; }
    friend Vec if_at_least(Vec a, Vec b, Vec yes, Vec no) {
        return {_mm512_mask_blend_pd(_mm512_cmp_pd_mask(a.v, b.v, _CMP_GE_OQ), no.v, yes.v)};
    }
    friend unsigned at_least_bits(Vec a, Vec b) { return _mm512_cmp_pd_mask(a.v, b.v, _CMP_GE_OQ); }
    friend Vec if_equal(Vec a, Vec b, Vec yes) {
        return {_mm512_maskz_mov_pd(_mm512_cmp_pd_mask(a.v, b.v, _CMP_EQ_OQ), yes.v)};
    }
    double total() const { return total_of(_mm256_add_pd(low(), high())); }
    static Vec totals(const Vec* vectors) {
        const auto pair = [=](std::size_t i) {
            const __m512d a = vectors[i].v, b = vectors[i + 1].v;
            return _mm512_add_pd(_mm512_unpacklo_pd(a, b), _mm512_unpackhi_pd(a, b));
        };
        const auto fold = [](__m512d a, __m512d b) {
            return _mm512_add_pd(_mm512_shuffle_f64x2(a, b, 0x88),
                                 _mm512_shuffle_f64x2(a, b, 0xdd));
        };
        return {fold(fold(pair(0), pair(2)), fold(pair(4), pair(6)))};
    }
    Vec largest() const {
        const __m256d most = largest_of(_mm256_max_pd(low(), high()));
        return {join(most, most)};
    }
    Vec low_bits_as_exponent() const {
        return {_mm512_castsi512_pd(_mm512_slli_epi64(_mm512_castpd_si512(v), 52))};
    }

    template <class RowAt>
    static void transpose(RowAt row_at, Vec (&columns)[strip]) {
        const auto pair = [&](std::size_t r) {
            return join(_mm256_loadu_pd(row_at(r)), _mm256_loadu_pd(row_at(r + 2)));
        };
        const __m512d r0 = pair(0), r1 = pair(1), r4 = pair(4), r5 = pair(5);
        const __m512d turned[2][2] = {{_mm512_unpacklo_pd(r0, r1), _mm512_unpackhi_pd(r0, r1)},
                                      {_mm512_unpacklo_pd(r4, r5), _mm512_unpackhi_pd(r4, r5)}};
        for (std::size_t c = 0; c < 2; ++c) {
            columns[c] = {_mm512_shuffle_f64x2(turned[0][c], turned[1][c], 0x88)};
            columns[c + 2] = {_mm512_shuffle_f64x2(turned[0][c], turned[1][c], 0xdd)};
        }
    }
};

}  // namespace
}  // namespace ecoc::simd
