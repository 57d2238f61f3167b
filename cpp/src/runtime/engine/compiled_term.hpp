#pragma once

#include <memory>

#include "ecoc/plan.hpp"
#include "runtime/engine/scratch.hpp"

namespace ecoc::detail {

/// One term of a plan, stored the way that sums it fastest.
template <class T>
class CompiledTerm {
public:
    static std::unique_ptr<CompiledTerm> create(const Term& term, std::size_t n_classes,
                                                std::size_t n_columns);
    virtual ~CompiledTerm() = default;

    /// `spare` has room for the margins and then for the scores.
    virtual void add_to(T* scores, const T* margins, const simd::Layout<T>& layout,
                        T* spare) const = 0;
};

}  // namespace ecoc::detail
