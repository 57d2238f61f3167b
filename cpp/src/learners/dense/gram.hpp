// Gram matrices of rows, from which Newton steps are solved.
#pragma once

#include "learners/common/column.hpp"
#include "learners/dense/dense_design.hpp"
#include "simd/algebra/symmetric_matrix.hpp"

namespace ecoc::learners {

/// Past this size a matrix takes too much memory, and one panel too long to interrupt.
inline constexpr std::size_t largest_gram = 4096;

/// A weighted sum of row row'.
class OuterProducts : public SymmetricMatrix {
public:
    /// Adds sign * factor * row row' for each term. No factor is negative.
    void add(const DenseDesign& design, const Combination& terms, double sign, Worker& worker);
    /// The same for rows that each get a last value of `constant`.
    void add(ChosenRows rows, double constant, const double* factors, double sign, Worker& worker);

    /// The upper triangle, row by row.
    Vector triangle() const;
    void add_triangle(double factor, const Vector& triangle);
    void copy_to(Cholesky& matrix) const;
};

/// The inner products of some of a column's rows, each computed once while there is room for it.
class InnerProducts {
public:
    InnerProducts(const DenseDesign& design, const Column& column)
        : design_(design), column_(column) {}

    /// How many products copy_to() would compute.
    double n_missing(const Places& places) const;
    /// Makes entry (r, s) factors[r] * factors[s] * rows[r] . rows[s], once it has put the terms in
    /// an order of its own. They are the column's rows at `places`.
    void copy_to(const Places& places, Combination& terms, Cholesky& matrix);

private:
    static constexpr std::size_t unknown = ~std::size_t{0};

    std::size_t n_unknown(const Places& places) const;
    void learn(const Places& places);

    const DenseDesign& design_;
    const Column& column_;
    Indices rows_;          // those whose products are known
    Indices row_at_place_;  // its index in rows_, or unknown; empty at first
    SymmetricMatrix products_;
};

}  // namespace ecoc::learners
