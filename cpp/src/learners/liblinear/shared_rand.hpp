// LIBLINEAR shuffles with the C library's rand(), whose state the whole process shares.
#pragma once

#include <mutex>

#include "ecoc/parallel.hpp"

namespace ecoc::liblinear {

/// Waits for a turn at rand(), and seeds it. Don't poll during a turn: Python's poll takes the GIL,
/// which a fork holds while it waits for the turn to end.
std::unique_lock<std::mutex> take_rand(unsigned seed, Worker& worker);

}  // namespace ecoc::liblinear
