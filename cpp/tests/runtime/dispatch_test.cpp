#include "simd/dispatch.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "ecoc/instruction_set.hpp"

namespace {

// In the order of InstructionSet, by the names that ECOC_SIMD takes.
const std::vector<std::string> sets = {"portable", "avx2",       "avx512-novnni",
                                       "avx512",   "neon-nodot", "neon"};

// Empty if it isn't known. An emulator's processor is named by whoever starts the emulator.
std::string best_set() {
    if (const char* named = std::getenv("ECOC_EXPECTED_SIMD")) return named;
// Zig, which builds for musl, lacks the library behind this built-in.
#if defined(__x86_64__) && (defined(__GLIBC__) || defined(__MINGW32__))
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return "portable";
    if (!__builtin_cpu_supports("avx512bw")) return "avx2";
    return __builtin_cpu_supports("avx512vnni") ? "avx512" : "avx512-novnni";
#else
    return "";
#endif
}

}  // namespace

TEST_CASE("the best kernels run, unless lower ones are asked for") {
    const std::string active = sets.at(std::size_t(ecoc::simd::active_instruction_set()));
    MESSAGE("kernels: ", active);
    CHECK(ecoc::instruction_set() == active.substr(0, active.find('-')));
    if (best_set().empty()) return;
    const char* asked = std::getenv("ECOC_SIMD");
    const auto best = std::find(sets.begin(), sets.end(), best_set());
    CHECK(active == *std::find(sets.begin(), best, asked ? asked : ""));
}
