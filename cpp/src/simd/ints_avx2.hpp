// The integer vectors of ints_portable.hpp, for AVX2.
#pragma once

#include "simd/ints_x86.hpp"

namespace ecoc::simd {
namespace {

struct Ints {
    __m256i v;

    static __m128i half(const void* p) { return _mm_loadu_si128(static_cast<const __m128i*>(p)); }

    static Ints load(const void* p) { return {_mm256_loadu_si256(static_cast<const __m256i*>(p))}; }
    static Ints all(std::int32_t word) { return {_mm256_set1_epi32(word)}; }
    static Ints widen(const std::int8_t* p) { return {_mm256_cvtepi8_epi16(half(p))}; }
    static Ints widen(const std::uint8_t* p) { return {_mm256_cvtepu8_epi16(half(p))}; }
    static Ints round(Vec<float> first, Vec<float> second) {
        const __m256i mixed =
            _mm256_packs_epi32(_mm256_cvtps_epi32(first.v), _mm256_cvtps_epi32(second.v));
        return {_mm256_permute4x64_epi64(mixed, 0xd8)};
    }
    static Ints round_pairs(Vec<float> first, Vec<float> second) {
        return {_mm256_blend_epi16(_mm256_cvtps_epi32(first.v),
                                   _mm256_slli_epi32(_mm256_cvtps_epi32(second.v), 16), 0xaa)};
    }
    void store(void* p) const { _mm256_storeu_si256(static_cast<__m256i*>(p), v); }
    Vec<float> real() const { return {_mm256_cvtepi32_ps(v)}; }
    friend Ints operator*(Ints a, Ints b) { return {_mm256_mullo_epi16(a.v, b.v)}; }
};

struct PairSums {
    ECOC_WORDS(__m256i) v = {};

    __m256i lanes() const { return __m256i(v); }
    void add(Ints a, Ints b) {
        v = decltype(v)(_mm256_add_epi32(lanes(), _mm256_madd_epi16(a.v, b.v)));
    }
    Ints words() const { return {lanes()}; }
    static void add_totals(const PairSums (&sums)[4], float* out) {
        add_totals_of(sums[0].lanes(), sums[1].lanes(), sums[2].lanes(), sums[3].lanes(), out);
    }
};

}  // namespace
}  // namespace ecoc::simd
