// The constants of docs/model-format.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ecoc/model.hpp"
#include "runtime/engine/plan_shapes.hpp"

namespace ecoc::file {

// The line end and the high bit show a transfer in text mode.
inline constexpr char magic[8] = {'\x89', 'E', 'C', 'O', 'C', '\r', '\n', '\x1a'};
inline constexpr std::uint32_t format_version = 1;
inline constexpr std::size_t header_bytes = 24;
inline constexpr std::size_t size_position = 16;
inline constexpr std::size_t checksum_bytes = 4;
inline constexpr std::size_t section_alignment = 8;
inline constexpr std::size_t weight_alignment = 64;

/// A reader that doesn't know a section with this flag must refuse the file.
inline constexpr std::uint32_t required_flag = 1;

constexpr std::uint32_t tag(const char (&name)[5]) {
    return std::uint32_t(name[0] | name[1] << 8 | name[2] << 16 | name[3] << 24);
}

/// Such a model counts as folded unless its file says otherwise. Only compile() drops the summary.
inline bool looks_folded(const Model& model) {
    return !model.feature_summary && detail::is_identity(model.plan);
}

/// Checks a header, of which only `available` bytes may exist, and returns the size of the file
/// that it states.
std::uint64_t check_header(const unsigned char* bytes, std::size_t available);

/// The optional section that lets a model go on learning. A Model never holds it.
inline constexpr std::uint32_t update_tag = tag("UPDT");

/// The payload of the first section of that name, in the bytes of a file that may be damaged.
std::optional<std::string_view> find_section(std::string_view file, std::uint32_t name);
/// The bytes of a file with one more optional section.
std::string with_section(std::string file, std::uint32_t name, std::string_view payload);

}  // namespace ecoc::file
