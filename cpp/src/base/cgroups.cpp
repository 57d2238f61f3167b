#include "base/cgroups.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>
#include <vector>

namespace ecoc {
namespace {

// The folders of the process's group and its ancestors. Some may not exist, since a container can
// have its own group mounted at the top.
std::vector<std::string> group_folders(const std::string& root, const std::string& controller) {
    std::vector<std::string> folders;
    std::ifstream groups(root + "/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        std::istringstream fields(line);
        std::string number, controllers, path;
        std::getline(std::getline(std::getline(fields, number, ':'), controllers, ':'), path);
        const bool is_version_2 = controllers.empty();
        if (!is_version_2 && ("," + controllers + ",").find("," + controller + ",") == line.npos)
            continue;
        const std::string mount = root + "/sys/fs/cgroup/" + (is_version_2 ? "" : controller);
        path += '/';
        for (std::size_t end = 0; end < path.size(); ++end)
            if (path[end] == '/') folders.push_back(mount + path.substr(0, end + 1));
    }
    return folders;
}

// No limit is written as "max", as -1, or by leaving the file out.
double read_limit(std::istream&& file) {
    double limit = 0;
    return file >> limit && limit > 0 ? limit : HUGE_VAL;
}

// Version 1 also tells the limit of ancestors that a container can't see.
double inherited_bytes(const std::string& folder) {
    std::ifstream statistics(folder + "memory.stat");
    for (std::string word; statistics >> word;)
        if (word == "hierarchical_memory_limit") return read_limit(std::move(statistics));
    return HUGE_VAL;
}

double share_of_period(std::istream& quota_file, std::istream& period_file) {
    double quota = 0, period = 0;
    const bool is_limited = quota_file >> quota && period_file >> period && quota > 0 && period > 0;
    return is_limited ? quota / period : HUGE_VAL;
}

}  // namespace

double cgroup_bytes(const std::string& root) {
    double bytes = HUGE_VAL;
    for (const std::string& folder : group_folders(root, "memory"))
        bytes = std::min({bytes, read_limit(std::ifstream(folder + "memory.max")),
                          read_limit(std::ifstream(folder + "memory.limit_in_bytes")),
                          inherited_bytes(folder)});
    return bytes;
}

double cgroup_cores(const std::string& root) {
    double cores = HUGE_VAL;
    for (const std::string& folder : group_folders(root, "cpu")) {
        std::ifstream both(folder + "cpu.max"), quota(folder + "cpu.cfs_quota_us"),
            period(folder + "cpu.cfs_period_us");
        cores = std::min({cores, share_of_period(both, both), share_of_period(quota, period)});
    }
    return cores;
}

}  // namespace ecoc
