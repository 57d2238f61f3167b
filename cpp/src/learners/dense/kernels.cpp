// The portable kernels, which compilers turn into SSE2 or NEON, and the choice of kernels.
#include <cstdint>
#include <cstring>

#include "learners/dense/kernel_table.hpp"
#include "simd/instruction_set.hpp"

namespace ecoc::dense {
namespace {

#ifdef ECOC_HAS_NEON
constexpr size_t sums_in_registers = 12;
double mul_add(double a, double b, double c) { return ::fma(a, b, c); }
#else
constexpr size_t sums_in_registers = 6;
double mul_add(double a, double b, double c) { return a * b + c; }
#endif

struct Portable {
    static constexpr size_t n_sums = sums_in_registers;
    double value[lanes];

    static Portable all(double x) { return {{x, x, x, x}}; }
    static Portable of(double a, double b, double c, double d) { return {{a, b, c, d}}; }
    template <class T>
    static Portable load(const T* from) {
        return of(from[0], from[1], from[2], from[3]);
    }
    static void prefetch(const void*) {}
    void store(double* to) const {
        for (size_t i = 0; i < lanes; ++i) to[i] = value[i];
    }
};

template <class Lane>
Portable each(Lane lane) {
    return Portable::of(lane(0), lane(1), lane(2), lane(3));
}

Portable operator+(Portable a, Portable b) {
    return each([&](size_t i) { return a.value[i] + b.value[i]; });
}
Portable operator-(Portable a, Portable b) {
    return each([&](size_t i) { return a.value[i] - b.value[i]; });
}
Portable operator*(Portable a, Portable b) {
    return each([&](size_t i) { return a.value[i] * b.value[i]; });
}
Portable operator/(Portable a, Portable b) {
    return each([&](size_t i) { return a.value[i] / b.value[i]; });
}
Portable mul_add(Portable a, Portable b, Portable c) {
    return each([&](size_t i) { return mul_add(a.value[i], b.value[i], c.value[i]); });
}
Portable lesser(Portable a, Portable b) {
    return each([&](size_t i) { return a.value[i] < b.value[i] ? a.value[i] : b.value[i]; });
}
Portable greater(Portable a, Portable b) {
    return each([&](size_t i) { return a.value[i] > b.value[i] ? a.value[i] : b.value[i]; });
}
Portable where_equal(Portable a, Portable b, Portable kept) {
    return each([&](size_t i) { return a.value[i] == b.value[i] ? kept.value[i] : 0.0; });
}
unsigned unequal_lanes(Portable a, Portable b) {
    unsigned set = 0;
    for (size_t i = 0; i < lanes; ++i) set |= unsigned(a.value[i] != b.value[i]) << i;
    return set;
}
Portable low_bits_as_exponent(Portable a) {
    std::uint64_t bits[lanes];
    std::memcpy(bits, a.value, sizeof bits);
    for (std::uint64_t& lane : bits) lane <<= 52;
    std::memcpy(a.value, bits, sizeof bits);
    return a;
}

double total(Portable a) { return (a.value[0] + a.value[2]) + (a.value[1] + a.value[3]); }
Portable totals(Portable a, Portable b, Portable c, Portable d) {
    return Portable::of(total(a), total(b), total(c), total(d));
}

constexpr Kernels portable = kernels_for<Portable>();

}  // namespace

const Kernels& kernels() {
#ifdef ECOC_HAS_AVX2
    if (simd::active_instruction_set() == simd::InstructionSet::avx2) return avx2_kernels();
#endif
    return portable;
}

}  // namespace ecoc::dense
