// The integer vectors in plain C++. They also define what every ints_*.hpp provides.
#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace ecoc::simd {
namespace {

struct Ints {
    Lanes<std::int16_t>::Type v;

    static Ints load(const void* p) {
        Ints result;
        std::memcpy(&result.v, p, sizeof v);
        return result;
    }
    static Ints all(std::int32_t word) {
        const std::int32_t words[] = {word, word, word, word};
        return load(words);
    }
    /// Signed or unsigned bytes, as 16-bit numbers.
    template <class Byte>
    static Ints widen(const Byte* p) {
        std::int16_t wide[8];
        for (int i = 0; i < 8; ++i) wide[i] = p[i];
        return load(wide);
    }
    /// Rounds to the nearest 16-bit numbers, ties going to the even one.
    static Ints round(Vec<float> first, Vec<float> second) {
        const Vec<float> rounder = Vec<float>::all(0x1.8p23f);
        std::int32_t whole[8];
        (first + rounder - rounder).store_truncated(whole);
        (second + rounder - rounder).store_truncated(whole + 4);
        return widen(whole);
    }
    /// The same, with a number from each in every word.
    static Ints round_pairs(Vec<float> first, Vec<float> second) {
        const Ints apart = round(first, second);
        std::int16_t pairs[8];
        for (int i = 0; i < 8; ++i) pairs[i] = apart.v[i % 2 * 4 + i / 2];
        return load(pairs);
    }
    void store(void* p) const { std::memcpy(p, &v, sizeof v); }
    /// Of the 32-bit words.
    Vec<float> real() const {
        std::int32_t words[4];
        store(words);
        return Vec<float>::load(words);
    }
    /// Of 16-bit numbers.
    friend Ints operator*(Ints a, Ints b) {
        for (int i = 0; i < 8; ++i) a.v[i] = std::int16_t(a.v[i] * b.v[i]);
        return a;
    }
};

struct PairSums {
    Lanes<std::int32_t>::Type v = {};

    /// Each lane gains the products of its two pairs of numbers.
    void add(Ints a, Ints b) {
#ifdef __SSE2__  // compilers don't find this instruction
        v += decltype(v)(_mm_madd_epi16(__m128i(a.v), __m128i(b.v)));
#else
        for (int i = 0; i < 4; ++i)
            v[i] += a.v[2 * i] * b.v[2 * i] + a.v[2 * i + 1] * b.v[2 * i + 1];
#endif
    }
    Ints words() const { return Ints::load(&v); }
    /// Adds the totals of four sums to out[0..3].
    static void add_totals(const PairSums (&sums)[4], float* out) {
        for (int j = 0; j < 4; ++j)
            out[j] += float(sums[j].v[0] + sums[j].v[1] + sums[j].v[2] + sums[j].v[3]);
    }
};

}  // namespace
}  // namespace ecoc::simd
