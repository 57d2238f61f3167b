#pragma once

#include <atomic>
#include <cstddef>

#include "ecoc/parallel.hpp"

namespace ecoc {

/// Counts the columns that any thread finishes, and reports them from the calling thread.
class ColumnProgress {
public:
    ColumnProgress(std::size_t n_columns, const Control& control)
        : n_columns_(n_columns), control_(control) {}

    void add(std::size_t n_finished, const Worker& worker) {
        n_done_ += n_finished;
        if (worker.index() == 0) report();
    }

    /// Call once more after the threads have ended.
    void report() {
        const std::size_t n_done = n_done_;
        if (!control_.progress || n_done == n_reported_) return;
        n_reported_ = n_done;
        control_.progress(n_done, n_columns_);
    }

private:
    std::size_t n_columns_;
    const Control& control_;
    std::atomic<std::size_t> n_done_{0};
    std::size_t n_reported_ = 0;
};

}  // namespace ecoc
