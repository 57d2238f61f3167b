#include "ecoc/model_file.hpp"

#include <algorithm>

#include "runtime/file/format.hpp"
#include "runtime/file/system_file.hpp"

namespace ecoc {
namespace {

using Bytes = std::vector<unsigned char>;

// Grows with what arrives, so that a false size in a header costs no memory.
void read_up_to(std::uint64_t size, std::FILE* stream, const std::string& path, Bytes& bytes) {
    constexpr std::uint64_t first_step = 1 << 20;
    while (bytes.size() < size && !std::feof(stream)) {
        const std::size_t held = bytes.size();
        const auto wanted =
            std::size_t(std::min(size, std::max<std::uint64_t>(first_step, 8 * held)));
        bytes.reserve(wanted);
        bytes.resize(wanted);
        bytes.resize(held + std::fread(bytes.data() + held, 1, wanted - held, stream));
        if (std::ferror(stream)) file::throw_errno(path);
    }
}

std::uint64_t read_header(std::FILE* stream, const std::string& path, Bytes& bytes) {
    read_up_to(file::header_bytes, stream, path, bytes);
    return file::check_header(bytes.data(), bytes.size());
}

}  // namespace

void save_model(const Model& model, const std::string& path) {
    const std::string bytes = serialize(model);
    file::Replacement replacement(path);
    if (std::fwrite(bytes.data(), 1, bytes.size(), replacement.open()) != bytes.size())
        file::throw_errno(path);
    replacement.commit();
}

Model load_model(const std::string& path) { return open_model(path, false, false); }

Model map_model(const std::string& path) { return open_model(path, true, false); }

Model open_model(const std::string& path, bool in_place, bool keeps_code_sparse) {
    const file::File stream = file::open_file(path, "rb");
    const auto bytes = std::make_shared<Bytes>();
    const std::uint64_t size = read_header(stream.get(), path, *bytes);
    if (in_place) {
        const file::Mapping mapping = file::map_file(stream.get(), path);
        return deserialize(mapping.bytes.get(), mapping.size, mapping.bytes, keeps_code_sparse);
    }
    // One byte more than stated shows anything that follows the end.
    read_up_to(size + 1, stream.get(), path, *bytes);
    // Weights that were used in place would keep in memory a section that no model reads.
    const bool has_more =
        file::find_section({reinterpret_cast<const char*>(bytes->data()), bytes->size()},
                           file::update_tag)
            .has_value();
    return deserialize(bytes->data(), bytes->size(), has_more ? nullptr : bytes, keeps_code_sparse);
}

}  // namespace ecoc
