// The vector types of the instruction set that a *_simd.cpp is being compiled for.
//
// Code that uses them stays in an anonymous namespace and calls no inline function or function
// template from outside it, the standard library's included. The linker keeps one copy of such a
// function, and it might be the one that only a newer processor can run.
#pragma once

#include "base/attributes.hpp"
#include "simd/dispatch.hpp"

#if defined(ECOC_FOR_AVX512) || defined(ECOC_FOR_AVX512_VNNI)
#include "simd/vec_avx512.hpp"
#elif defined(ECOC_FOR_AVX2)
#include "simd/vec_avx2.hpp"
#elif defined(ECOC_FOR_NEON) || defined(ECOC_FOR_NEON_DOT)
#include "simd/vec_neon.hpp"
#else
#include "simd/vec_portable.hpp"
#endif

#ifndef ECOC_COMPILED_SET
#define ECOC_COMPILED_SET portable
#endif

namespace ecoc::simd {
namespace {

constexpr InstructionSet compiled_set = InstructionSet::ECOC_COMPILED_SET;

constexpr std::size_t lesser(std::size_t a, std::size_t b) { return a < b ? a : b; }

template <std::size_t N>
struct Count {
    static constexpr std::size_t value = N;
};

/// Calls function(Count<n>) for 1 <= n <= Most.
template <std::size_t Most, class Function>
void with_count(std::size_t n, const Function& function) {
    if (n >= Most)
        function(Count<Most>{});
    else if constexpr (Most > 1)
        with_count<Most - 1>(n, function);
}

/// The size of the next block, of at most Most. The last two share their items evenly, since a
/// small block has too few independent sums to keep the units busy.
template <std::size_t Most>
constexpr std::size_t block_size(std::size_t n_left) {
    return n_left <= Most ? n_left : n_left < 2 * Most ? (n_left + 1) / 2 : Most;
}

/// Covers n items by function(first, Count<size>).
template <std::size_t Most, class Function>
void for_each_block(std::size_t n, const Function& function) {
    for (std::size_t first = 0, size; first < n; first += size) {
        size = block_size<Most>(n - first);
        with_count<Most>(size, [&](auto count) { function(first, count); });
    }
}

}  // namespace
}  // namespace ecoc::simd
