// The limits that Linux's control groups, of version 1 or 2, set on this process.
#pragma once

#include <string>

namespace ecoc {

// Each is the tightest limit of the process's group and its ancestors, or infinity if none has
// one. `root` is the folder that holds proc and sys.
double cgroup_bytes(const std::string& root = "/");
double cgroup_cores(const std::string& root = "/");

}  // namespace ecoc
