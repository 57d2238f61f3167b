#pragma once

#include <map>
#include <mutex>

#include "learners/common/vectors.hpp"

namespace ecoc::learners {

/// Adds terms to some sums in the order of their turns, whichever thread finishes first. A term
/// that comes early is put by, so that its thread needn't wait.
class OrderedSums {
public:
    void point_at(double* sums, std::size_t size) { sums_ = sums, size_ = size; }

    /// add_to(sums) adds the term. Turns count from 0, and none may be left out.
    template <class AddTo>
    void add(std::size_t turn, AddTo add_to) {
        const std::lock_guard lock(mutex_);
        if (turn != next_) return add_to(early_.try_emplace(turn, size_).first->second.data());
        add_to(sums_);
        while (const auto term = early_.extract(++next_))
            vector_kernels().add_multiple(term.mapped().data(), 1, sums_, size_);
    }

private:
    double* sums_ = nullptr;
    std::size_t size_ = 0, next_ = 0;
    std::map<std::size_t, Vector> early_;
    std::mutex mutex_;
};

}  // namespace ecoc::learners
