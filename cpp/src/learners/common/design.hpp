// What Newton's method needs of the training rows, dense or sparse: products with some of them.
#pragma once

#include "ecoc/parallel.hpp"
#include "learners/common/vectors.hpp"

namespace ecoc::learners {

/// Rows of a design, each with a factor.
struct Combination {
    Indices rows;
    Vector factors;

    std::size_t size() const { return rows.size(); }
    void clear() {
        rows.clear();
        factors.clear();
    }
    void append(std::size_t row, double factor) {
        rows.push_back(row);
        factors.push_back(factor);
    }
};

/// A row includes the intercept's constant feature. Every product answers Ctrl-C.
class Design {
public:
    /// The number of weights.
    virtual std::size_t width() const = 0;
    /// The mean number of values that a row stores.
    virtual std::size_t row_length() const = 0;
    const Vector& squared_norms() const { return squared_norms_; }

    /// out[r] = rows[r] . vector
    virtual void multiply(const Indices& rows, const Vector& vector, Vector& out,
                          Worker& worker) const = 0;
    /// sum += the sum over terms of factor * row
    virtual void add(const Combination& terms, Vector& sum, Worker& worker) const = 0;
    /// sum += the sum over terms of factor * (row . vector) * row
    virtual void add_projections(const Combination& terms, const Vector& vector, Vector& sum,
                                 Worker& worker) const = 0;
    /// sum[i] += the sum over terms of factor * row[i]^2
    virtual void add_squares(const Combination& terms, Vector& sum, Worker& worker) const = 0;

protected:
    ~Design() = default;

    Vector squared_norms_;
};

}  // namespace ecoc::learners
