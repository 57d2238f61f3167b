#include "simd/dispatch.hpp"

#include <cstdlib>
#include <cstring>

#include "ecoc/instruction_set.hpp"

#if defined(ECOC_FAMILY_X86) && defined(_MSC_VER)
#include <immintrin.h>
#include <intrin.h>
#elif defined(ECOC_FAMILY_X86)
#include <cpuid.h>
#elif defined(ECOC_FAMILY_ARM) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace ecoc {
namespace simd {
namespace {

using Set = InstructionSet;

// An extension goes by the name of its set, unless ECOC_SIMD turns it off.
constexpr struct {
    const char *name, *request;
} names[] = {{"portable", "portable"}, {"avx2", "avx2"},       {"avx512", "avx512-novnni"},
             {"avx512", "avx512"},     {"neon", "neon-nodot"}, {"neon", "neon"}};

#if defined(ECOC_FAMILY_X86)

constexpr Set lowest_of_family = Set::avx2;

struct Registers {
    unsigned eax, ebx, ecx, edx;
};

Registers cpuid(int leaf) {
    Registers r{};
#ifdef _MSC_VER
    __cpuidex(reinterpret_cast<int*>(&r), leaf, 0);
#else
    __cpuid_count(leaf, 0, r.eax, r.ebx, r.ecx, r.edx);
#endif
    return r;
}

// The registers that the operating system saves.
unsigned saved_state() {
#ifdef _MSC_VER
    return unsigned(_xgetbv(0));
#else
    unsigned low, high;
    __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
#endif
}

Set best_supported() {
    const auto has = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
    constexpr unsigned fma_osxsave_avx = 1 << 12 | 1 << 27 | 1 << 28, avx2 = 1 << 5;
    constexpr unsigned avx512_f_dq_bw_vl = 1 << 16 | 1 << 17 | 1 << 30 | 1u << 31, vnni = 1 << 11;
    if (cpuid(0).eax < 7 || !has(cpuid(1).ecx, fma_osxsave_avx)) return Set::portable;
    const Registers extended = cpuid(7);
    if (!has(extended.ebx, avx2) || !has(saved_state(), 0x06)) return Set::portable;
#ifdef ECOC_EMULATES_AVX512
    return Set::avx512_vnni;
#endif
    if (!has(extended.ebx, avx512_f_dq_bw_vl) || !has(saved_state(), 0xe6)) return Set::avx2;
    return has(extended.ecx, vnni) ? Set::avx512_vnni : Set::avx512;
}

#elif defined(ECOC_FAMILY_ARM)

constexpr Set lowest_of_family = Set::neon;

Set best_supported() {
#if defined(__linux__)
    constexpr unsigned long dot_product = 1 << 20;
    return getauxval(AT_HWCAP) & dot_product ? Set::neon_dot : Set::neon;
#elif defined(__ARM_FEATURE_DOTPROD)  // as on every Mac
    return Set::neon_dot;
#else
    return Set::neon;
#endif
}

#else

constexpr Set lowest_of_family = Set::portable;

Set best_supported() { return Set::portable; }

#endif

// A request for a set that the processor lacks is ignored.
Set choose() {
    const Set best = best_supported();
    const char* request = std::getenv("ECOC_SIMD");
    for (int set = 0; request && set < int(best); ++set)
        if (std::strcmp(request, names[set].request) == 0 &&
            (Set(set) == Set::portable || Set(set) >= lowest_of_family))
            return Set(set);
    return best;
}

}  // namespace

InstructionSet active_instruction_set() {
    static const Set active = choose();
    return active;
}

}  // namespace simd

const char* instruction_set() { return simd::names[int(simd::active_instruction_set())].name; }

}  // namespace ecoc
