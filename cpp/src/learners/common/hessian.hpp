// Solves H x = b for H = I + the sum over a column's rows of curvature * row row'.
#pragma once

#include <memory>

#include "learners/common/column.hpp"

namespace ecoc::learners {

/// For preconditioning. The whole diagonal would spread the many eigenvalues at 1; a little of it
/// evens out scales (Hsia, Chiang and Lin 2018).
inline constexpr double diagonal_share = 0.01;

/// By conjugate gradients, which need only the design's products.
class Hessian {
public:
    explicit Hessian(const Column& column) : column_(column) {}
    virtual ~Hessian() = default;

    /// Another of this kind, for some of the same rows.
    virtual std::unique_ptr<Hessian> for_part(const Column& part) const {
        return std::make_unique<Hessian>(part);
    }

    /// Overwrites `vector` with x.
    void solve(const Vector& curvatures, Vector& vector);

protected:
    /// The same, once `curved_` is up to date and not empty.
    virtual void solve_curved(const Vector& curvatures, Vector& vector);
    /// Counts its passes over those rows. False, with `vector` as it was, if it needs too many.
    bool solve_iteratively(double most_passes, std::size_t& n_passes, Vector& vector) const;

    const Column& column_;
    Combination curved_;  // the rows that have a curvature
    Places places_;
};

}  // namespace ecoc::learners
