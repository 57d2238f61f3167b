// The Control to hand to one part of a longer job.
#pragma once

#include <cstddef>

#include "ecoc/parallel.hpp"

namespace ecoc {

inline Control without_progress(Control control) {
    control.progress = {};
    return control;
}

/// Reports progress as a part of `total` steps, of which `done` came before.
inline Control after(Control control, std::size_t done, std::size_t total) {
    if (control.progress)
        control.progress = [=, report = control.progress](std::size_t more, std::size_t) {
            report(done + more, total);
        };
    return control;
}

/// Reports the work as the first or the second half of the whole.
inline Control half_of(Control control, std::size_t half) {
    constexpr std::size_t n_parts = 500;
    if (control.progress)
        control.progress = [half, report = control.progress](std::size_t done, std::size_t total) {
            report(half * n_parts + done * n_parts / total, 2 * n_parts);
        };
    return control;
}

}  // namespace ecoc
