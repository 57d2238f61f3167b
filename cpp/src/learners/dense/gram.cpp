#include "learners/dense/gram.hpp"

#include <algorithm>
#include <cmath>

namespace ecoc::learners {
namespace {

// Not a power of two, which would put all of a panel's strips in the same cache sets.
constexpr std::size_t panel_rows = 126;

}  // namespace

void OuterProducts::add(const DenseDesign& design, const Combination& terms, double sign,
                        Worker& worker) {
    add(design.choose(terms.rows.data(), terms.size()), design.constant(), terms.factors.data(),
        sign, worker);
}

void OuterProducts::add(ChosenRows rows, double constant, const double* factors, double sign,
                        Worker& worker) {
    double roots[panel_rows];
    for (std::size_t n_left = rows.count; n_left > 0; n_left -= rows.count) {
        worker.checkpoint();
        rows.count = std::min(panel_rows, n_left);
        if (rows.n_fetched > 0) rows.n_fetched = rows.count;
        for (std::size_t r = 0; r < rows.count; ++r) roots[r] = std::sqrt(*factors++);
        dense_kernels().pack(rows, roots, constant, panel(panel_rows));
        add_panel(rows.count, sign);
        rows.rows += rows.count;
    }
}

Vector OuterProducts::triangle() const {
    Vector entries;
    entries.reserve(size_ * (size_ + 1) / 2);
    for (std::size_t i = 0; i < size_; ++i)
        entries.insert(entries.end(), row(i) + i, row(i) + size_);
    return entries;
}

void OuterProducts::add_triangle(double factor, const Vector& triangle) {
    const double* entries = triangle.data();
    for (std::size_t i = 0; i < size_; entries += size_ - i++)
        vector_kernels().add_multiple(entries, factor, row(i) + i, size_ - i);
}

void OuterProducts::copy_to(Cholesky& matrix) const {
    if (matrix.size() != size_) matrix.reset(size_);
    const std::size_t width = padded(size_);
    for (std::size_t first = 0; first < width; first += strip_)
        for (std::size_t i = first; i < first + strip_; ++i)
            std::copy(row(i) + first, row(i) + width, matrix.row(i) + first);
}

std::size_t InnerProducts::n_unknown(const Places& places) const {
    if (rows_.empty()) return places.size();
    return std::size_t(std::count_if(places.begin(), places.end(),
                                     [&](std::size_t r) { return row_at_place_[r] == unknown; }));
}

double InnerProducts::n_missing(const Places& places) const {
    const auto known = double(rows_.size()), all = known + double(n_unknown(places));
    const double afresh = double(places.size()) * double(places.size()) / 2;
    return all > double(products_.capacity()) ? afresh
                                              : std::min(afresh, (all * all - known * known) / 2);
}

void InnerProducts::learn(const Places& places) {
    if (n_unknown(places) == 0) return;
    const std::size_t n = places.size();
    if (n_missing(places) >= double(n) * double(n) / 2) {
        products_.reset(0, std::min(n + n / 2 + 16, largest_gram));
        rows_.clear();
        row_at_place_.assign(column_.size(), unknown);
    }
    for (const std::size_t r : places) {
        if (row_at_place_[r] != unknown) continue;
        row_at_place_[r] = rows_.size();
        rows_.push_back(column_.rows[r]);
    }
    const std::size_t first_column = products_.grow(rows_.size());
    for (std::size_t first = 0; first < design_.width(); first += panel_rows) {
        column_.worker.checkpoint();
        const std::size_t count = std::min(panel_rows, design_.width() - first);
        dense_kernels().pack_transposed(design_.choose(rows_.data(), rows_.size()),
                                        design_.constant(), first, count,
                                        products_.panel(panel_rows));
        products_.add_panel(count, 1, first_column);
    }
}

void InnerProducts::copy_to(const Places& places, Combination& terms, Cholesky& matrix) {
    learn(places);
    Vector factors(rows_.size());
    for (std::size_t t = 0; t < places.size(); ++t)
        factors[row_at_place_[places.begin()[t]]] = terms.factors[t];
    Places chosen;
    chosen.find_nonzeros(factors);
    const std::size_t* at = chosen.begin();
    terms.clear();
    for (const std::size_t known : chosen) terms.append(rows_[known], factors[known]);

    matrix.reset(terms.size());
    for (std::size_t r = 0; r < terms.size(); ++r) {
        const double *from = products_.row(at[r]), factor = terms.factors[r];
        double* to = matrix.row(r);
        for (std::size_t s = r; s < terms.size(); ++s)
            to[s] = factor * terms.factors[s] * from[at[s]];
    }
}

}  // namespace ecoc::learners
