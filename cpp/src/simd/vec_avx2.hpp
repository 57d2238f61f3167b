// The vector types of vec_portable.hpp, for AVX2 with FMA.
#pragma once

#include "simd/x86.hpp"

namespace ecoc::simd {
namespace {

constexpr std::size_t n_registers = 16;

inline __m256i first_words(std::size_t n) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(int(n)), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

template <>
struct Vec<float> {
    static constexpr std::size_t lanes = 8, strip = 4;
    __m256 v;

    static Vec load(const float* p) { return {_mm256_loadu_ps(p)}; }
    static Vec load(const double* p) {
        return {_mm256_set_m128(_mm256_cvtpd_ps(_mm256_loadu_pd(p + 4)),
                                _mm256_cvtpd_ps(_mm256_loadu_pd(p)))};
    }
    static Vec load_first(const float* p, std::size_t n) {
        return {_mm256_maskload_ps(p, first_words(n))};
    }
    static Vec gather(const float* p, const std::uint32_t* at) { return {gathered(p, at)}; }
    static Vec all(float value) { return {_mm256_set1_ps(value)}; }
    void store(float* p) const { _mm256_storeu_ps(p, v); }
    void store_first(float* p, std::size_t n) const { _mm256_maskstore_ps(p, first_words(n), v); }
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
    friend Vec if_equal(Vec a, Vec b, Vec yes) {
        return {_mm256_and_ps(_mm256_cmp_ps(a.v, b.v, _CMP_EQ_OQ), yes.v)};
    }
    Vec root() const { return {_mm256_sqrt_ps(v)}; }
    float total() const { return total_of(v); }
    Vec largest() const { return {largest_of(v)}; }
    Vec low_bits_as_exponent() const {
        return {_mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(v), 23))};
    }

    // Loading rows r and r + 4 into the two halves leaves only shuffles within a half.
    template <class RowAt>
    static void transpose(RowAt row_at, Vec (&columns)[strip]) {
        __m256 r[4];
        for (std::size_t i = 0; i < 4; ++i) r[i] = _mm256_loadu2_m128(row_at(i + 4), row_at(i));
        const __m256 low01 = _mm256_unpacklo_ps(r[0], r[1]),
                     high01 = _mm256_unpackhi_ps(r[0], r[1]);
        const __m256 low23 = _mm256_unpacklo_ps(r[2], r[3]),
                     high23 = _mm256_unpackhi_ps(r[2], r[3]);
        columns[0] = {_mm256_shuffle_ps(low01, low23, 0x44)};
        columns[1] = {_mm256_shuffle_ps(low01, low23, 0xee)};
        columns[2] = {_mm256_shuffle_ps(high01, high23, 0x44)};
        columns[3] = {_mm256_shuffle_ps(high01, high23, 0xee)};
    }
};

template <>
struct Vec<double> {
    static constexpr std::size_t lanes = 4, strip = 2;
    __m256d v;

    static Vec load(const double* p) { return {_mm256_loadu_pd(p)}; }
    static Vec load(const float* p) { return {_mm256_cvtps_pd(_mm_loadu_ps(p))}; }
    static Vec load_first(const double* p, std::size_t n) {
        return {_mm256_maskload_pd(p, first_words(2 * n))};
    }
    static Vec gather(const double* p, const std::uint32_t* at) { return {gathered(p, at)}; }
    static Vec all(double value) { return {_mm256_set1_pd(value)}; }
    void store(double* p) const { _mm256_storeu_pd(p, v); }
    void store_first(double* p, std::size_t n) const {
        _mm256_maskstore_pd(p, first_words(2 * n), v);
    }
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
    friend Vec if_equal(Vec a, Vec b, Vec yes) {
        return {_mm256_and_pd(_mm256_cmp_pd(a.v, b.v, _CMP_EQ_OQ), yes.v)};
    }
    double total() const { return total_of(v); }
    static Vec totals(const Vec* vectors) {
        const __m256d ab = _mm256_hadd_pd(vectors[0].v, vectors[1].v);
        const __m256d cd = _mm256_hadd_pd(vectors[2].v, vectors[3].v);
        return {_mm256_add_pd(_mm256_blend_pd(ab, cd, 0xc), _mm256_permute2f128_pd(ab, cd, 0x21))};
    }
    Vec largest() const { return {largest_of(v)}; }
    Vec low_bits_as_exponent() const {
        return {_mm256_castsi256_pd(_mm256_slli_epi64(_mm256_castpd_si256(v), 52))};
    }

    template <class RowAt>
    static void transpose(RowAt row_at, Vec (&columns)[strip]) {
        const __m256d even = _mm256_loadu2_m128d(row_at(2), row_at(0));
        const __m256d odd = _mm256_loadu2_m128d(row_at(3), row_at(1));
        columns[0] = {_mm256_unpacklo_pd(even, odd)};
        columns[1] = {_mm256_unpackhi_pd(even, odd)};
    }
};

}  // namespace
}  // namespace ecoc::simd
