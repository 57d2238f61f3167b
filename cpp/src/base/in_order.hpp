// Plain loops that answer Ctrl-C, and one that threads share.
#pragma once

#include <algorithm>
#include <vector>

#include "ecoc/parallel.hpp"

namespace ecoc {

/// Calls step(0) .. step(count - 1).
template <class Step>
void in_order(std::size_t count, const Control& control, Step step) {
    parallel_for(1, control, [&](std::size_t, Worker& worker) {
        for (std::size_t i = 0; i < count; ++i) {
            worker.checkpoint();
            step(i);
        }
    });
}

/// For work that has no Control. Calls step(first, last) over `count` items of `item_size` values,
/// and polls the host if there are many.
template <class Step>
void in_pieces(std::size_t count, std::size_t item_size, Step step) {
    const std::size_t piece = (std::size_t{1} << 20) / (item_size + 1) + 1;
    if (count <= piece) return step(std::size_t{0}, count);
    in_order((count + piece - 1) / piece, host_control(),
             [&](std::size_t i) { step(i * piece, std::min(count, (i + 1) * piece)); });
}

/// Returns find(first, last) for consecutive parts of `count` items of `item_size` values. A part
/// has at least `least_values`. The parts depend on sizes alone, so totals over them are the same
/// bits on any number of threads.
template <class Find>
auto find_in_parts(std::size_t count, std::size_t item_size, std::size_t least_values,
                   const Control& control, Find find) {
    const std::size_t part = std::max(least_values, std::size_t{1} << 20) / (item_size + 1) + 1;
    std::vector<decltype(find(count, count))> found((count + part - 1) / part);
    parallel_for(found.size(), control, [&](std::size_t i, Worker&) {
        found[i] = find(i * part, std::min(count, (i + 1) * part));
    });
    return found;
}

}  // namespace ecoc
