// The vector types in plain C++, which compilers turn into the baseline's SIMD. They also define
// what every vec_*.hpp provides.
#pragma once

#include <math.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace ecoc::simd {
namespace {

constexpr std::size_t n_registers = 16;

template <class T>
struct Lanes {
#ifdef __GNUC__
    typedef T Type __attribute__((vector_size(16)));  // a plain array stays out of the registers
#else
    typedef T Type[16 / sizeof(T)];
#endif
};

/// Of float or double.
template <class T>
struct Vec {
    static constexpr std::size_t lanes = 16 / sizeof(T);
    /// How many columns `transpose` takes.
    static constexpr std::size_t strip = lanes;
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
    /// From another type of number.
    template <class Other>
    static Vec load(const Other* p) {
        return each([=](std::size_t i) { return T(p[i]); });
    }
    /// Reads n <= lanes values, and fills up with zeros.
    static Vec load_first(const T* p, std::size_t n) {
        return each([=](std::size_t i) { return i < n ? p[i] : T(0); });
    }
    static Vec gather(const T* p, const std::uint32_t* at) {
        return each([=](std::size_t i) { return p[at[i]]; });
    }
    static Vec all(T value) {
        return apply([value](auto zero) { return value - zero; }, Vec{});
    }
    void store(T* p) const { std::memcpy(p, &v, sizeof v); }
    void store_first(T* p, std::size_t n) const {
        for (std::size_t i = 0; i < lanes; ++i)
            if (i < n) p[i] = v[i];
    }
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
    /// a == b ? yes : 0
    friend Vec if_equal(Vec a, Vec b, Vec yes) {
        return apply([](auto x, auto y, auto u, auto w) { return x == y ? u : w; }, a, b, yes,
                     Vec{});
    }
    /// For floats only.
    Vec root() const {
        return each([this](std::size_t i) { return ::sqrtf(v[i]); });
    }
    T total() const {
        T sum = v[0];
        for (std::size_t i = 1; i < lanes; ++i) sum += v[i];
        return sum;
    }
    /// Lane i is the total of vectors[i]. For doubles only.
    static Vec totals(const Vec* vectors) {
        return each([=](std::size_t i) { return vectors[i].total(); });
    }
    /// The largest lane, in every lane.
    Vec largest() const {
        T most = v[0];
        for (std::size_t i = 1; i < lanes; ++i) most = v[i] > most ? v[i] : most;
        return all(most);
    }
    /// Shifts each lane's low bits into its exponent field.
    Vec low_bits_as_exponent() const {
        Vec result;
        Bits bits[lanes];
        std::memcpy(bits, &v, sizeof bits);
        for (Bits& lane : bits) lane <<= sizeof(T) == 4 ? 23 : 52;
        std::memcpy(&result.v, bits, sizeof bits);
        return result;
    }

    /// Lane r of columns[c] becomes row_at(r)[c]. The bits are moved, whatever they mean.
    template <class RowAt>
    static void transpose(RowAt row_at, Vec (&columns)[strip]) {
        using Words = typename Lanes<Bits>::Type;
        Words rows[lanes];
        for (std::size_t r = 0; r < lanes; ++r) std::memcpy(&rows[r], row_at(r), sizeof(Words));
        // Interleaving the two halves log2(lanes) times turns the square over.
        for (std::size_t round = 1; round < lanes; round *= 2) {
            Words mixed[lanes];
            for (std::size_t r = 0; r < lanes; ++r) {
                const Words &first = rows[r / 2], &second = rows[r / 2 + lanes / 2];
                const std::size_t at = r % 2 * lanes / 2;
                if constexpr (lanes == 4) {
                    const Words both = {first[at], second[at], first[at + 1], second[at + 1]};
                    std::memcpy(&mixed[r], &both, sizeof both);
                } else {
                    const Words both = {first[at], second[at]};
                    std::memcpy(&mixed[r], &both, sizeof both);
                }
            }
            for (std::size_t r = 0; r < lanes; ++r) std::memcpy(&rows[r], &mixed[r], sizeof(Words));
        }
        for (std::size_t c = 0; c < strip; ++c) std::memcpy(&columns[c].v, &rows[c], sizeof(Words));
    }

private:
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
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

/// Into the first cache, or only the second.
inline void prefetch(const void*) {}
inline void prefetch_far(const void*) {}

}  // namespace
}  // namespace ecoc::simd
