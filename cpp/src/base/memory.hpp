#pragma once

#include <stdexcept>
#include <string>

namespace ecoc {

/// A job was refused for its size. Python sees both a ValueError and a MemoryError.
class NotEnoughMemory : public std::invalid_argument {
public:
    using std::invalid_argument::invalid_argument;
};

/// What the process may still allocate: the least that the machine's memory, its control groups
/// and its resource limits leave beside what it has now. `root` holds proc and sys.
double spare_bytes(const std::string& root = "/");

/// Throws NotEnoughMemory, "`job` needs about N GB ...; `advice`", unless `bytes` more would fit.
void require_memory(double bytes, const std::string& job, const std::string& advice);

}  // namespace ecoc
