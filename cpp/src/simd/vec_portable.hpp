// The vector types in plain C++, which compilers turn into the baseline's SIMD. They also define
// what every vec_*.hpp provides.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace ecoc::simd {
namespace {

template <class T>
struct Lanes {
#ifdef __GNUC__
    typedef T Type __attribute__((vector_size(16)));  // a plain array stays out of the registers
#else
    typedef T Type[16 / sizeof(T)];
#endif
};

template <class T>
struct Vec {
    static constexpr std::size_t lanes = 16 / sizeof(T);
    typename Lanes<T>::Type v;

    template <class Function>
    static Vec each(Function lane) {
        Vec result{};
        for (std::size_t i = 0; i < lanes; ++i) result.v[i] = lane(i);
        return result;
    }

    /// Applies a formula that reads the same for numbers and for the compiler's vectors.
    template <class Formula, class... Vecs>
    static Vec apply(Formula formula, Vecs... x) {
#ifdef __GNUC__
        return {formula(x.v...)};
#else
        return each([&](std::size_t i) { return formula(x.v[i]...); });
#endif
    }

    static Vec load(const T* p) {
        Vec result;
        std::memcpy(&result.v, p, sizeof v);
        return result;
    }
    static Vec gather(const T* p, const std::uint32_t* at) {
        return each([=](std::size_t i) { return p[at[i]]; });
    }
    static Vec all(T value) {
        return apply([value](auto zero) { return value - zero; }, Vec{});
    }
    void store(T* p) const { std::memcpy(p, &v, sizeof v); }
    void store_truncated(std::int32_t* p) const {
        for (std::size_t i = 0; i < lanes; ++i) p[i] = std::int32_t(v[i]);
    }

    friend Vec operator+(Vec a, Vec b) {
        return apply([](auto x, auto y) { return x + y; }, a, b);
    }
    friend Vec operator-(Vec a, Vec b) {
        return apply([](auto x, auto y) { return x - y; }, a, b);
    }
    friend Vec operator*(Vec a, Vec b) {
        return apply([](auto x, auto y) { return x * y; }, a, b);
    }
    friend Vec operator/(Vec a, Vec b) {
        return apply([](auto x, auto y) { return x / y; }, a, b);
    }
    friend Vec mul_add(Vec a, Vec b, Vec c) { return a * b + c; }
    friend Vec min(Vec a, Vec b) {
        return apply([](auto x, auto y) { return x < y ? x : y; }, a, b);
    }
    friend Vec max(Vec a, Vec b) {
        return apply([](auto x, auto y) { return x > y ? x : y; }, a, b);
    }

    /// a >= b ? yes : no
    friend Vec if_at_least(Vec a, Vec b, Vec yes, Vec no) {
        return apply([](auto x, auto y, auto u, auto w) { return x >= y ? u : w; }, a, b, yes, no);
    }
    /// Bit i is a[i] >= b[i].
    friend unsigned at_least_bits(Vec a, Vec b) {
        unsigned bits = 0;
        for (std::size_t i = 0; i < lanes; ++i) bits |= unsigned(a.v[i] >= b.v[i]) << i;
        return bits;
    }
    /// The largest lane, in every lane.
    Vec largest() const {
        T most = v[0];
        for (std::size_t i = 1; i < lanes; ++i) most = v[i] > most ? v[i] : most;
        return all(most);
    }
    /// Shifts each lane's low bits into its exponent field.
    Vec low_bits_as_exponent() const {
        Vec result = *this;
        if constexpr (sizeof(T) == 4)
            shift_left<std::uint32_t>(&result.v, 23);
        else
            shift_left<std::uint64_t>(&result.v, 52);
        return result;
    }

    /// Copies a lanes x lanes block, turned over.
    static void transpose(const T* in, std::ptrdiff_t in_stride, T* out, std::size_t out_stride) {
        for (std::size_t c = 0; c < lanes; ++c)
            each([&](std::size_t r) {
                return (in + c)[std::ptrdiff_t(r) * in_stride];
            }).store(out + c * out_stride);
    }

private:
    template <class Bits>
    static void shift_left(void* values, int places) {
        Bits bits[lanes];
        std::memcpy(bits, values, sizeof bits);
        for (Bits& lane : bits) lane <<= places;
        std::memcpy(values, bits, sizeof bits);
    }
};

/// Rounds as a lane of the vector mul_add does.
template <class T>
T scalar_mul_add(T a, T b, T c) {
    return a * b + c;
}

inline unsigned count_bits(std::uint64_t bits) {
    bits -= (bits >> 1) & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + ((bits >> 2) & 0x3333333333333333);
    return unsigned((((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101) >> 56);
}

inline void prefetch(const void*) {}

/// Sixteen 16-bit integers.
struct Shorts {
    std::int16_t v[16];

    template <class T>
    static Shorts load(const T* p) {
        Shorts result;
        for (int i = 0; i < 16; ++i) result.v[i] = p[i];
        return result;
    }
    void store(std::int16_t* p) const { std::memcpy(p, v, sizeof v); }
    friend Shorts operator*(Shorts a, Shorts b) {
        for (int i = 0; i < 16; ++i) a.v[i] = std::int16_t(a.v[i] * b.v[i]);
        return a;
    }
};

/// A running dot product of Shorts.
struct DotSum {
    std::int32_t total = 0;

    void add(Shorts a, Shorts b) {
        for (int i = 0; i < 16; ++i) total += a.v[i] * b.v[i];
    }
    /// Adds the totals of four sums to out[0..3].
    static void add_totals(DotSum a, DotSum b, DotSum c, DotSum d, float* out) {
        out[0] += float(a.total);
        out[1] += float(b.total);
        out[2] += float(c.total);
        out[3] += float(d.total);
    }
};

}  // namespace
}  // namespace ecoc::simd
