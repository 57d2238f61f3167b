#pragma once

#include <cstddef>
#include <cstdint>

namespace ecoc {

/// Compilers turn this into one instruction where the target has it.
constexpr std::size_t count_bits(std::uint64_t x) {
    x -= (x >> 1) & 0x5555555555555555;
    x = (x & 0x3333333333333333) + ((x >> 2) & 0x3333333333333333);
    x = (x + (x >> 4)) & 0x0f0f0f0f0f0f0f0f;
    return std::size_t((x * 0x0101010101010101) >> 56);
}

constexpr std::size_t words_for(std::size_t n_bits) { return (n_bits + 63) / 64; }

/// The bit that stands for `index` in word `index / 64`.
constexpr std::uint64_t bit_of(std::size_t index) { return std::uint64_t{1} << (index % 64); }

/// The least n with 2^n >= count.
constexpr std::size_t bits_to_number(std::size_t count) {
    std::size_t n = 0;
    while ((std::uint64_t{1} << n) < count) ++n;
    return n;
}

}  // namespace ecoc
