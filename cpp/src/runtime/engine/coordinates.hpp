#pragma once

#include "runtime/engine/output_stage.hpp"

namespace ecoc::detail {

/// Places rows in the space of a kernel's landmarks.
template <class T>
class Coordinates {
public:
    Coordinates(const RbfMap& rbf, ScratchLayout& layout);

    Cost cost(std::size_t lanes) const { return projection_ ? projection_->cost(lanes) : Cost{}; }

    /// Each row's u and then |u|^2, in the batch's layout; null if a row isn't finite. `reader` is
    /// for rows as long as u.
    const T* of(const Batch<T>& batch, const RowReader<T>& reader) const;

private:
    std::size_t n_dimensions_;
    std::unique_ptr<OutputStage<T>> projection_;
    std::vector<T> offset_, scale_, ones_;
    Buffer<T> spare_, arranged_;
};

}  // namespace ecoc::detail
