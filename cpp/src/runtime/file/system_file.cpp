#include "runtime/file/system_file.hpp"

#include <cerrno>
#include <filesystem>
#include <random>
#include <system_error>

#include "base/require.hpp"

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#include <windows.h>
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace ecoc::file {
namespace {

namespace fs = std::filesystem;

#ifdef _WIN32

constexpr DWORD share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

// Unlike _wfopen, this lets the file be renamed while it is open or mapped.
std::FILE* open_path(const fs::path& path, const std::string& mode) {
    const bool reads = mode == "rb";
    const DWORD creation = reads ? OPEN_EXISTING : mode == "wbx" ? CREATE_NEW : CREATE_ALWAYS;
    const HANDLE handle = CreateFileW(path.c_str(), reads ? GENERIC_READ : GENERIC_WRITE, share_all,
                                      nullptr, creation, FILE_ATTRIBUTE_NORMAL, nullptr);
    if (handle == INVALID_HANDLE_VALUE) {
        errno = std::system_category().default_error_condition(int(GetLastError())).value();
        return nullptr;
    }
    const int descriptor = _open_osfhandle(reinterpret_cast<std::intptr_t>(handle), _O_BINARY);
    if (descriptor < 0) {
        CloseHandle(handle);
        return nullptr;
    }
    std::FILE* file = _fdopen(descriptor, reads ? "rb" : "wb");
    if (!file) _close(descriptor);
    return file;
}

// Windows won't replace a mapped file, but will rename it, and delete it after its last use.
void replace(const fs::path& target, const fs::path& source) {
    const auto move = [](const fs::path& from, const fs::path& to) {
        return MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING) != 0;
    };
    if (move(source, target)) return;
    const std::system_error refusal(int(GetLastError()), std::system_category(), target.u8string());
    const fs::path aside = fs::path(source).replace_extension(".old");
    if (!move(target, aside)) throw refusal;
    if (!move(source, target)) {
        move(aside, target);
        throw refusal;
    }
    SetFileAttributesW(aside.c_str(), FILE_ATTRIBUTE_NORMAL);  // a read-only file can't be deleted
    const HANDLE doomed = CreateFileW(aside.c_str(), DELETE, share_all, nullptr, OPEN_EXISTING,
                                      FILE_FLAG_DELETE_ON_CLOSE, nullptr);
    if (doomed != INVALID_HANDLE_VALUE) CloseHandle(doomed);
}

bool flush_to_disk(std::FILE* file) { return _commit(_fileno(file)) == 0; }

std::shared_ptr<const void> map_bytes(std::FILE* file, std::size_t, const std::string& path) {
    const auto handle = reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(file)));
    const HANDLE mapping = CreateFileMappingW(handle, nullptr, PAGE_READONLY, 0, 0, nullptr);
    const void* view = mapping ? MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, 0) : nullptr;
    const int error = int(GetLastError());
    if (mapping) CloseHandle(mapping);
    if (!view) throw std::system_error(error, std::system_category(), path);
    return {view, [](const void* bytes) { UnmapViewOfFile(bytes); }};
}

#else

std::FILE* open_path(const fs::path& path, const char* mode) {
    return std::fopen(path.c_str(), mode);
}

void replace(const fs::path& target, const fs::path& source) { fs::rename(source, target); }

bool flush_to_disk(std::FILE* file) { return fsync(fileno(file)) == 0; }

std::shared_ptr<const void> map_bytes(std::FILE* file, std::size_t size, const std::string& path) {
    void* view = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    if (view == MAP_FAILED) throw_errno(path);
    return {view, [size](void* bytes) { munmap(bytes, size); }};
}

#endif

// Such as /dev/fd/1, where /dev/stdout leads. Replacing it would cut off whoever holds it.
bool names_open_file(const std::string& path) {
    const std::size_t end = path.rfind('/');
    return (path.rfind("/dev/", 0) == 0 || path.rfind("/proc/", 0) == 0) &&
           path.compare(end - 3, 3, "/fd") == 0;
}

}  // namespace

void throw_errno(const std::string& path) {
    throw std::system_error(errno, std::generic_category(), path);
}

File open_file(const std::string& path, const char* mode) {
    File file(open_path(fs::u8path(path), mode));
    if (!file) throw_errno(path);
    return file;
}

Mapping map_file(std::FILE* file, const std::string& path) {
#ifdef _WIN32
    const auto size = _filelengthi64(_fileno(file));
#else
    const auto size = lseek(fileno(file), 0, SEEK_END);
#endif
    if (size < 0) throw_errno(path);
    return {map_bytes(file, std::size_t(size), path), std::size_t(size)};
}

ECOC_SETUP Replacement::Replacement(const std::string& path) : path_(path) {
    fs::path target = fs::u8path(path);
#ifdef _WIN32
    // A device, such as NUL, or a pipe, which have no status to ask for.
    if (target.has_filename() && fs::absolute(target).native().rfind(LR"(\\.\)", 0) == 0) return;
#endif
    const fs::file_status status = fs::status(target);  // which refuses a loop of links
    if ((fs::exists(status) && !fs::is_regular_file(status)) || !target.has_filename()) return;
    for (target = fs::absolute(target); fs::is_symlink(target);) {
        if (names_open_file(target.u8string())) return;
        target.replace_filename(fs::read_symlink(target));
    }
    target_ = target.u8string();
    if (names_open_file(target_)) return;
    std::random_device random;
    target.replace_filename(".ecoc-" + std::to_string(random()) + std::to_string(random()) +
                            ".tmp");
    temporary_ = target.u8string();
}

ECOC_SETUP std::FILE* Replacement::open() {
    if (is_direct()) return (file_ = open_file(path_, "wb")).get();
    const fs::path temporary = fs::u8path(temporary_);
    file_.reset(open_path(temporary, "wbx"));
    if (!file_) throw_errno(path_);
    std::error_code ignored;
    const fs::file_status status = fs::status(fs::u8path(target_), ignored);
    if (fs::exists(status)) fs::permissions(temporary, status.permissions(), ignored);
    return file_.get();
}

ECOC_SETUP void Replacement::commit() {
    if (std::fflush(file_.get()) != 0 || (!is_direct() && !flush_to_disk(file_.get())) ||
        std::fclose(file_.release()) != 0)
        throw_errno(path_);
    if (!is_direct()) replace(fs::u8path(target_), fs::u8path(temporary_));
    temporary_.clear();
}

ECOC_SETUP void Replacement::discard() {
    file_.reset();
    std::error_code ignored;
    if (!is_direct()) fs::remove(fs::u8path(temporary_), ignored);
}

}  // namespace ecoc::file
