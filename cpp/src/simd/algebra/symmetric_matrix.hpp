// Symmetric matrices and their Cholesky factors, for the dense solver and the kernel map.
#pragma once

#include <vector>

#include "ecoc/parallel.hpp"
#include "simd/algebra/aligned_values.hpp"
#include "simd/algebra/matrix_kernels.hpp"

namespace ecoc {

/// Only the upper triangle is kept.
class SymmetricMatrix {
public:
    /// Makes this size x size zeros, with room to grow to `capacity`.
    void reset(std::size_t size, std::size_t capacity = 0);
    /// Adds rows and columns of zeros. The last strip, if it wasn't whole, becomes zeros too.
    /// Returns the first column of zeros.
    std::size_t grow(std::size_t size);

    std::size_t size() const { return size_; }
    std::size_t capacity() const { return stride_; }
    double* row(std::size_t i) { return values_.data() + i * stride_; }
    const double* row(std::size_t i) const { return values_.data() + i * stride_; }

    /// Returns room for a panel of `count` rows; see MatrixKernels.
    double* panel(std::size_t count);
    /// Adds sign * panel' panel, from a column that begins a strip on.
    void add_panel(std::size_t count, double sign, std::size_t first_column = 0);

protected:
    std::size_t padded(std::size_t size) const { return (size + strip_ - 1) / strip_ * strip_; }

    std::size_t strip_ = matrix_kernels().strip;
    std::size_t size_ = 0;
    std::size_t stride_ = 0;
    AlignedValues values_, panel_;
};

/// Is filled as a matrix A, and then becomes the upper triangle U with U' U = A + ridge.
class Cholesky : public SymmetricMatrix {
public:
    /// A is positive semidefinite, but for rounding error.
    void factor(double ridge, Worker& worker);

    /// Each overwrites `vector`: with inverse(U') vector, inverse(U) vector and U vector.
    void solve_lower(double* vector) const;
    void solve_upper(double* vector) const;
    void multiply_upper(double* vector) const;

private:
    std::vector<double> least_pivots_;
};

/// Cholesky::solve_lower for many vectors at once, which is many times as fast.
class LowerSolver {
public:
    /// As many as stay in the second-level cache, and fill whole tiles on every instruction set.
    static constexpr std::size_t batch = 48;

    explicit LowerSolver(const Cholesky& factor);

    /// One thread's `batch` vectors, which begin as zeros.
    class Batch {
    public:
        explicit Batch(const LowerSolver& solver);

        /// Entry i of the vector is at i * step() from here.
        double* vector(std::size_t v) {
            return panel_.data() + v / step() * step() * solver_.padded_size_ + v % step();
        }
        std::size_t step() const { return solver_.strip_; }
        void solve(Worker& worker);

    private:
        const LowerSolver& solver_;
        AlignedValues panel_;
    };

private:
    std::size_t strip_ = matrix_kernels().strip;
    std::size_t padded_size_;
    AlignedValues strips_;  // U, strip after strip, each down to the diagonal
};

}  // namespace ecoc
