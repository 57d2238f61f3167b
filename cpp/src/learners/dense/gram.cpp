#include "learners/dense/gram.hpp"

#include <algorithm>
#include <cmath>

namespace ecoc::learners {
namespace {

// Not a power of two, which would put all of a panel's strips in the same cache sets.
constexpr std::size_t panel_rows = 126;
// Rounding error, as a share of a diagonal entry for each row of the matrix. Where it would swamp
// the identity, that much is added instead, so that a singular matrix can still be factored.
constexpr double rounding_share = 1e-15;

}  // namespace

void Gram::reset(std::size_t size) {
    size_ = size;
    n_strips_ = (size + strip_ - 1) / strip_;
    stride_ = (n_strips_ | 1) * strip_;  // odd, for the cache sets again
    values_.make_room(n_strips_ * strip_ * stride_);
    std::fill_n(values_.data(), n_strips_ * strip_ * stride_, 0.0);
    panel_.make_room(panel_rows * n_strips_ * strip_);
}

void Gram::add_outer_products(const DenseDesign& design, const Combination& terms, double sign,
                              Worker& worker) {
    double roots[panel_rows];
    for (std::size_t first = 0; first < terms.size(); first += panel_rows) {
        worker.checkpoint();
        const std::size_t count = std::min(panel_rows, terms.size() - first);
        for (std::size_t r = 0; r < count; ++r) roots[r] = std::sqrt(terms.factors[first + r]);
        dense_kernels().pack(design.choose(terms.rows.data() + first, count), roots, design.constant(),
                       panel_.data());
        dense_kernels().add_products(panel_.data(), count, n_strips_, sign, values_.data(), stride_);
    }
}

void Gram::assign_inner_products(const DenseDesign& design, const Combination& terms, Worker& worker) {
    reset(terms.size());
    for (std::size_t first = 0; first < design.width(); first += panel_rows) {
        worker.checkpoint();
        const std::size_t count = std::min(panel_rows, design.width() - first);
        dense_kernels().pack_transposed(design.choose(terms.rows.data(), size_), terms.factors.data(),
                                  design.constant(), first, count, panel_.data());
        dense_kernels().add_products(panel_.data(), count, n_strips_, 1, values_.data(), stride_);
    }
}

Vector Gram::triangle() const {
    Vector entries;
    entries.reserve(size_ * (size_ + 1) / 2);
    for (std::size_t i = 0; i < size_; ++i) {
        const double* first = values_.data() + i * stride_;
        entries.insert(entries.end(), first + i, first + size_);
    }
    return entries;
}

void Gram::add_triangle(double factor, const Vector& triangle) {
    const double* entry = triangle.data();
    for (std::size_t i = 0; i < size_; ++i)
        for (std::size_t j = i; j < size_; ++j) row(i)[j] += factor * *entry++;
}

void Gram::factor(Worker& worker) {
    const std::size_t width = n_strips_ * strip_;
    factor_.make_room(width * stride_);
    least_pivots_.resize(size_);
    for (std::size_t i = 0; i < width; ++i) {
        const std::size_t first = i / strip_ * strip_;
        std::copy(row(i) + first, row(i) + width, factor_.data() + i * stride_ + first);
    }
    for (std::size_t i = 0; i < size_; ++i) {
        const double ridge = std::max(1.0, rounding_share * double(size_) * row(i)[i]);
        factor_.data()[i * stride_ + i] += ridge;
        least_pivots_[i] = ridge;
    }

    const std::size_t block = size_ < 256 ? 16 : 56;
    for (std::size_t first = 0; first < size_; first += block) {
        if (size_ >= 256) worker.checkpoint();
        double* corner = factor_.data() + first * stride_ + first;
        dense_kernels().factor_rows(corner, stride_, width - first, std::min(block, size_ - first),
                              least_pivots_.data() + first);
        if (first + block >= size_) break;
        const std::size_t n_strips = (width - first - block) / strip_;
        for (std::size_t s = 0; s < n_strips; ++s)
            for (std::size_t r = 0; r < block; ++r)
                for (std::size_t k = 0; k < strip_; ++k)
                    panel_.data()[(s * block + r) * strip_ + k] =
                        corner[r * stride_ + block + s * strip_ + k];
        dense_kernels().add_products(panel_.data(), block, n_strips, -1, corner + block * stride_ + block,
                               stride_);
    }
}

void Gram::solve(Vector& vector) const {
    dense_kernels().solve(factor_.data(), stride_, size_, vector.data());
}

}  // namespace ecoc::learners
