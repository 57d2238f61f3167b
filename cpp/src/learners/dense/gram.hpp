// Gram matrices of rows, and the systems (I + Gram) x = b that Newton steps solve.
#pragma once

#include "learners/dense/aligned_values.hpp"
#include "learners/dense/dense_design.hpp"

namespace ecoc::learners {

/// Past this size a matrix takes too much memory, and one panel too long to interrupt.
inline constexpr std::size_t largest_gram = 4096;

class Gram {
public:
    /// Makes this size x size zeros.
    void reset(std::size_t size);
    /// Adds sign * factor * row row' for each term. No factor is negative.
    void add_outer_products(const DenseDesign& design, const Combination& terms, double sign,
                            Worker& worker);
    /// Makes entry (r, s) factors[r] * factors[s] * rows[r] . rows[s].
    void assign_inner_products(const DenseDesign& design, const Combination& terms, Worker& worker);

    /// The upper triangle, row by row.
    Vector triangle() const;
    void add_triangle(double factor, const Vector& triangle);

    /// Prepares solve() for the matrix as it is now.
    void factor(Worker& worker);
    /// Overwrites `vector` with the x of (I + this) x = vector.
    void solve(Vector& vector) const;

private:
    double* row(std::size_t i) { return values_.data() + i * stride_; }

    const std::size_t strip_ = dense_kernels().strip;
    std::size_t size_ = 0;
    std::size_t n_strips_ = 0;
    std::size_t stride_ = 0;
    AlignedValues values_, factor_, panel_;
    Vector least_pivots_;
};

}  // namespace ecoc::learners
