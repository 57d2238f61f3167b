// What model files need of the operating system. Failures throw std::system_error.
#pragma once

#include <cstdio>
#include <memory>
#include <string>

namespace ecoc::file {

struct CloseFile {
    void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void throw_errno(const std::string& path);

File open_file(const std::string& path, const char* mode);

struct Mapping {
    std::shared_ptr<const void> bytes;
    std::size_t size;
};
/// The whole of an open file, which isn't empty.
Mapping map_file(std::FILE* file, const std::string& path);

/// A file that takes the place of `path` once it is whole, so that no reader sees a part. It keeps
/// the permissions of the one before, and a link stays a link.
class Replacement {
public:
    explicit Replacement(const std::string& path);
    ~Replacement() { discard(); }

    /// Whether `path` itself is written: a pipe, a device or a file that is open already, such as
    /// /dev/stdout, can't be renamed over.
    bool is_direct() const { return temporary_.empty(); }
    std::FILE* open();
    /// Flushes to the disk and renames.
    void commit();
    /// Closes the file, and removes it unless it was committed.
    void discard();

private:
    std::string path_, target_, temporary_;
    File file_;
};

}  // namespace ecoc::file
