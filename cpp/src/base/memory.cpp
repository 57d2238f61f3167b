#include "base/memory.hpp"

#include <algorithm>
#include <cstdio>
#include <fstream>

#include "base/cgroups.hpp"

#ifdef _WIN32
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>
#else
#include <sys/resource.h>
#include <unistd.h>
#endif

namespace ecoc {
namespace {

std::string gigabytes(double bytes) {
    char text[64];
    std::snprintf(text, sizeof text, "%.*f GB", bytes < 1e9 ? 2 : 1, bytes / 1e9);
    return text;
}

}  // namespace

double spare_bytes([[maybe_unused]] const std::string& root) {
#ifdef _WIN32
    MEMORYSTATUSEX status{};
    status.dwLength = sizeof status;
    GlobalMemoryStatusEx(&status);
    return double(status.ullTotalPhys);
#else
    // In pages. They stay 0 on systems without this file.
    double mapped = 0, resident = 0, of_files = 0, unused = 0, writable = 0;
    std::ifstream(root + "/proc/self/statm") >> mapped >> resident >> of_files >> unused >>
        unused >> writable;
    const double page = double(sysconf(_SC_PAGESIZE));
    const double memory = std::min(double(sysconf(_SC_PHYS_PAGES)) * page, cgroup_bytes(root));
    double spare = memory - (resident - of_files) * page;  // a file's pages give way when needed
    if (rlimit limit; getrlimit(RLIMIT_AS, &limit) == 0)
        spare = std::min(spare, double(limit.rlim_cur) - mapped * page);
    if (rlimit limit; writable > 0 && getrlimit(RLIMIT_DATA, &limit) == 0)
        spare = std::min(spare, double(limit.rlim_cur) - writable * page);
    return std::max(spare, 0.0);
#endif
}

void require_memory(double bytes, const std::string& job, const std::string& advice) {
    // Reading the limits would take a good share of a smaller job's time.
    constexpr double too_small_to_check = 16e6;
    if (bytes <= too_small_to_check) return;
    if (const double spare = spare_bytes(); bytes > spare)
        throw NotEnoughMemory(job + " needs about " + gigabytes(bytes) +
                              " of memory, and there are " + gigabytes(spare) + " left; " + advice);
}

}  // namespace ecoc
