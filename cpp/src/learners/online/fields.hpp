// Writes and reads the structures that list their fields in a static for_each_field().
#pragma once

#include <string_view>

#include "runtime/file/bytes.hpp"

namespace ecoc::learners {

inline auto putting(file::Writer& out) {
    return [&out](const auto&... fields) { (out.put(fields), ...); };
}

inline auto getting(file::Reader& in) {
    return [&in](auto&... fields) { (in.get(fields), ...); };
}

inline file::Reader reader_of(std::string_view bytes) {
    return {reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()};
}

inline void expect_sound(bool is_sound) {
    if (!is_sound) file::damaged("what it holds for further learning doesn't fit together");
}

}  // namespace ecoc::learners
