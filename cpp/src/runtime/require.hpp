#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace ecoc {

[[noreturn]] void refuse(const std::string& reason);

inline void require(bool condition, const char* reason) {
    if (!condition) refuse(reason);
}

template <class T>
bool all_finite(const std::vector<T>& values) {
    return std::all_of(values.begin(), values.end(), [](T value) { return std::isfinite(value); });
}

/// Whether all are -1, 0 or +1. Without an early exit, the loop is vectorised.
inline bool all_ternary(const std::int8_t* entries, std::size_t count) {
    std::uint8_t largest = 0;
    for (std::size_t i = 0; i < count; ++i)
        largest = std::max(largest, std::uint8_t(entries[i] + 1));
    return largest <= 2;
}

}  // namespace ecoc
