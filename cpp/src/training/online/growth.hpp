#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ecoc {

/// Column j of a grown code is signs[j] times the old column sources[j], or is new if that is 0.
struct ColumnOrigins {
    std::vector<std::size_t> sources;
    std::vector<std::int8_t> signs;
};

/// For the code of that encoder, whose class k was classes[k] or is new if that is negative.
/// Throws std::invalid_argument for a code that can't grow.
ColumnOrigins column_origins(const std::string& encoder, const std::vector<std::int32_t>& classes);

}  // namespace ecoc
