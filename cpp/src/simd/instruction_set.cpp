#include "simd/instruction_set.hpp"

#include <cstdlib>
#include <cstring>

#include "ecoc/instruction_set.hpp"
#include "simd/kernels.hpp"

#if defined(ECOC_HAS_AVX2) && defined(_MSC_VER)
#include <immintrin.h>
#include <intrin.h>
#endif

namespace ecoc {
namespace simd {
namespace {

InstructionSet best_supported() {
#if defined(ECOC_HAS_NEON)
    return InstructionSet::neon;
#elif defined(ECOC_HAS_AVX2) && defined(_MSC_VER)
    int basic[4], extended[4];
    __cpuid(basic, 1);
    __cpuidex(extended, 7, 0);
    constexpr int fma_osxsave_avx = (1 << 12) | (1 << 27) | (1 << 28);
    const bool supported = (basic[2] & fma_osxsave_avx) == fma_osxsave_avx &&
                           (extended[1] & (1 << 5)) && (_xgetbv(0) & 6) == 6;
    return supported ? InstructionSet::avx2 : InstructionSet::portable;
#elif defined(ECOC_HAS_AVX2)
    __builtin_cpu_init();
    const bool supported = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    return supported ? InstructionSet::avx2 : InstructionSet::portable;
#else
    return InstructionSet::portable;
#endif
}

}  // namespace

InstructionSet active_instruction_set() {
    static const InstructionSet active = [] {
        const char* asked = std::getenv("ECOC_SIMD");
        return asked && std::strcmp(asked, "portable") == 0 ? InstructionSet::portable
                                                            : best_supported();
    }();
    return active;
}

const KernelTable& active_kernels() {
#if defined(ECOC_HAS_AVX2)
    if (active_instruction_set() == InstructionSet::avx2) return avx2_kernels;
#elif defined(ECOC_HAS_NEON)
    if (active_instruction_set() == InstructionSet::neon) return neon_kernels;
#endif
    return portable_kernels;
}

}  // namespace simd

const char* instruction_set() {
    constexpr const char* names[] = {"portable", "avx2", "neon"};
    return names[int(simd::active_instruction_set())];
}

}  // namespace ecoc
