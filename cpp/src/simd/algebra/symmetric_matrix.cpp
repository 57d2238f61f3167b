#include "simd/algebra/symmetric_matrix.hpp"

#include <algorithm>
#include <numeric>

#include "simd/dispatch.hpp"

namespace ecoc {
namespace {

// Rounding error, as a share of a diagonal entry for each row of the matrix. Where it would swamp
// the ridge, that much is added instead, so that a singular matrix can still be factored.
constexpr double rounding_share = 1e-15;
constexpr std::size_t strips_between_checkpoints = 48;

}  // namespace

const MatrixKernels& matrix_kernels() {
    static const MatrixKernels& active = simd::active_table<MatrixKernels>();
    return active;
}

void SymmetricMatrix::reset(std::size_t size, std::size_t capacity) {
    // An odd number of strips, so that a column doesn't fall in a few cache sets.
    stride_ = (padded(std::max(size, capacity)) / strip_ | 1) * strip_;
    values_.make_room(stride_ * stride_);
    size_ = 0;
    grow(size);
}

std::size_t SymmetricMatrix::grow(std::size_t size) {
    const std::size_t first = size_ / strip_ * strip_, width = padded(size);
    for (std::size_t i = 0; i < width; ++i)
        std::fill(row(i) + std::max(first, i / strip_ * strip_), row(i) + width, 0.0);
    size_ = size;
    return first;
}

double* SymmetricMatrix::panel(std::size_t count) {
    panel_.make_room(count * stride_);
    return panel_.data();
}

void SymmetricMatrix::add_panel(std::size_t count, double sign, std::size_t first_column) {
    matrix_kernels().add_products(panel_.data(), count, first_column / strip_,
                                  padded(size_) / strip_, sign, row(0), stride_);
}

void Cholesky::factor(double ridge, Worker& worker) {
    least_pivots_.resize(size_);
    for (std::size_t i = 0; i < size_; ++i) {
        least_pivots_[i] = std::max(ridge, rounding_share * double(size_) * row(i)[i]);
        row(i)[i] += least_pivots_[i];
    }

    const std::size_t width = padded(size_), block = size_ < 256 ? 16 : 56;
    double* const packed = panel(block);
    for (std::size_t first = 0; first < size_; first += block) {
        double* corner = row(first) + first;
        matrix_kernels().factor_rows(corner, stride_, width - first, std::min(block, size_ - first),
                                     least_pivots_.data() + first);
        if (first + block >= size_) break;
        const std::size_t n_strips = (width - first - block) / strip_;
        for (std::size_t s = 0; s < n_strips; ++s)
            for (std::size_t r = 0; r < block; ++r)
                for (std::size_t k = 0; k < strip_; ++k)
                    packed[(s * block + r) * strip_ + k] =
                        corner[r * stride_ + block + s * strip_ + k];
        for (std::size_t s = 0; s < n_strips; s += strips_between_checkpoints) {
            if (size_ >= 256) worker.checkpoint();
            matrix_kernels().add_products(packed, block, s,
                                          std::min(s + strips_between_checkpoints, n_strips), -1,
                                          corner + block * stride_ + block, stride_);
        }
    }
}

void Cholesky::solve_lower(double* vector) const {
    matrix_kernels().solve_lower(row(0), stride_, size_, vector);
}

void Cholesky::solve_upper(double* vector) const {
    matrix_kernels().solve_upper(row(0), stride_, size_, vector);
}

void Cholesky::multiply_upper(double* vector) const {
    for (std::size_t i = 0; i < size_; ++i)
        vector[i] = std::inner_product(row(i) + i + 1, row(i) + size_, vector + i + 1,
                                       vector[i] / row(i)[i]);
}

LowerSolver::LowerSolver(const Cholesky& factor)
    : padded_size_((factor.size() + strip_ - 1) / strip_ * strip_) {
    strips_.make_room(padded_size_ * (padded_size_ + strip_) / 2);
    double* out = strips_.data();
    for (std::size_t first = 0; first < padded_size_; first += strip_)
        for (std::size_t i = 0; i < first + strip_; ++i)
            out = std::copy_n(factor.row(i) + first, strip_, out);
}

LowerSolver::Batch::Batch(const LowerSolver& solver) : solver_(solver) {
    panel_.make_room(batch * solver.padded_size_);
    std::fill_n(panel_.data(), batch * solver.padded_size_, 0.0);
}

void LowerSolver::Batch::solve(Worker& worker) {
    const double* factor = solver_.strips_.data();
    for (std::size_t first = 0; first < solver_.padded_size_; first += step()) {
        worker.checkpoint();
        matrix_kernels().solve_panel(factor, first, panel_.data(), solver_.padded_size_,
                                     batch / step());
        factor += (first + step()) * step();
    }
}

}  // namespace ecoc
