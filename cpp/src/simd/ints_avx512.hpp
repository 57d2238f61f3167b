// The integer vectors of ints_portable.hpp, for AVX-512 with or without VNNI.
#pragma once

#include "simd/ints_x86.hpp"

namespace ecoc::simd {
namespace {

struct Ints {
    __m512i v;

    static __m256i half(const void* p) {
        return _mm256_loadu_si256(static_cast<const __m256i*>(p));
    }

    static Ints load(const void* p) { return {_mm512_loadu_si512(p)}; }
    static Ints all(std::int32_t word) { return {_mm512_set1_epi32(word)}; }
    static Ints widen(const std::int8_t* p) { return {_mm512_cvtepi8_epi16(half(p))}; }
    static Ints widen(const std::uint8_t* p) { return {_mm512_cvtepu8_epi16(half(p))}; }
    static Ints round(Vec<float> first, Vec<float> second) {
        const __m512i mixed =
            _mm512_packs_epi32(_mm512_cvtps_epi32(first.v), _mm512_cvtps_epi32(second.v));
        return {_mm512_permutexvar_epi64(_mm512_set_epi64(7, 5, 3, 1, 6, 4, 2, 0), mixed)};
    }
    static Ints round_pairs(Vec<float> first, Vec<float> second) {
        return {_mm512_mask_blend_epi16(0xaaaaaaaa, _mm512_cvtps_epi32(first.v),
                                        _mm512_slli_epi32(_mm512_cvtps_epi32(second.v), 16))};
    }
    void store(void* p) const { _mm512_storeu_si512(p, v); }
    Vec<float> real() const { return {_mm512_cvtepi32_ps(v)}; }
    friend Ints operator*(Ints a, Ints b) { return {_mm512_mullo_epi16(a.v, b.v)}; }
    friend Ints operator|(Ints a, Ints b) { return {_mm512_or_si512(a.v, b.v)}; }
    /// Whether all the 16-bit numbers are from 0 to 255.
    bool are_bytes() const { return _mm512_test_epi16_mask(v, _mm512_set1_epi16(-256)) == 0; }
};

struct WordSums {
    ECOC_WORDS(__m512i) v = {};

    __m512i lanes() const { return __m512i(v); }
    void set(__m512i sums) { v = decltype(v)(sums); }
    Ints words() const { return {lanes()}; }
};

struct PairSums : WordSums {
    void add(Ints a, Ints b) {
#ifdef ECOC_MULTIPLIES_BYTES
        set(_mm512_dpwssd_epi32(lanes(), a.v, b.v));
#else
        set(_mm512_add_epi32(lanes(), _mm512_madd_epi16(a.v, b.v)));
#endif
    }
    __m256i folded() const {
        return _mm256_add_epi32(_mm512_castsi512_si256(lanes()),
                                _mm512_extracti64x4_epi64(lanes(), 1));
    }
    static void add_totals(const PairSums (&sums)[4], float* out) {
        add_totals_of(sums[0].folded(), sums[1].folded(), sums[2].folded(), sums[3].folded(), out);
    }
};

#ifdef ECOC_MULTIPLIES_BYTES
/// Each lane gains the products of four unsigned inputs and four signed weights.
struct QuadSums : WordSums {
    /// Writes the low byte of each 16-bit number, as `add` takes it.
    static void store_low_bytes(Ints numbers, void* p) {
        _mm256_storeu_si256(static_cast<__m256i*>(p), _mm512_cvtepi16_epi8(numbers.v));
    }

    void add(Ints inputs, Ints weights) { set(_mm512_dpbusd_epi32(lanes(), inputs.v, weights.v)); }
};
#endif

}  // namespace
}  // namespace ecoc::simd
