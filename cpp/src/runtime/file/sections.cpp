// Sections that are no part of a Model.
#include "runtime/file/bytes.hpp"
#include "runtime/file/format.hpp"

namespace ecoc::file {

std::optional<std::string_view> find_section(std::string_view file, std::uint32_t name) {
    constexpr std::size_t heading_bytes = 16;
    for (std::size_t at = header_bytes; at + heading_bytes <= file.size();) {
        Reader heading(reinterpret_cast<const unsigned char*>(file.data()) + at, heading_bytes);
        const auto found = heading.get<std::uint32_t>();
        heading.get<std::uint32_t>();
        const auto length = heading.get<std::uint64_t>();
        at += heading_bytes;
        if (length > file.size() - at) break;
        if (found == name) return file.substr(at, std::size_t(length));
        at += (std::size_t(length) + section_alignment - 1) / section_alignment * section_alignment;
    }
    return std::nullopt;
}

std::string with_section(std::string file, std::uint32_t name, std::string_view payload) {
    Writer out{std::move(file)};
    out.bytes.resize(out.bytes.size() - checksum_bytes);
    out.put(name);
    out.put(std::uint32_t{0});
    out.put(payload);
    out.pad_to(section_alignment);
    out.overwrite(size_position, std::uint64_t(out.bytes.size() + checksum_bytes));
    out.put(crc32(reinterpret_cast<const unsigned char*>(out.bytes.data()), out.bytes.size()));
    return std::move(out.bytes);
}

}  // namespace ecoc::file
