#include "ecoc/rows.hpp"

#include <algorithm>

#include "base/require.hpp"

namespace ecoc {
namespace {

template <class T>
void read_row_as(const Rows& rows, std::size_t row, T* out) {
    if (rows.is_sparse()) {
        std::fill_n(out, rows.n_features, T(0));
        rows.for_each_entry(row, [out](std::size_t i, double value) { out[i] += T(value); });
        return;
    }
    rows.visit([&](const auto* values) {
        const auto* first = values + std::ptrdiff_t(row) * rows.row_stride;
        const std::ptrdiff_t n = std::ptrdiff_t(rows.n_features), stride = rows.feature_stride;
        if (stride == 1)  // apart, so that it vectorises
            for (std::ptrdiff_t i = 0; i < n; ++i) out[i] = T(first[i]);
        else
            for (std::ptrdiff_t i = 0; i < n; ++i) out[i] = T(first[i * stride]);
    });
}

}  // namespace

void Rows::check_sparse_row(std::size_t row) const {
    const std::size_t begin = row_start(row), end = row_start(row + 1);
    if (begin > end || end > n_values)
        refuse("sparse row " + std::to_string(row) + " starts or ends outside the stored values");
    for (std::size_t position = begin; position < end; ++position)
        if (feature_at(position) >= n_features)
            refuse("sparse row " + std::to_string(row) + " has a feature index outside 0.." +
                   std::to_string(n_features - 1));
}

void Rows::read_row(std::size_t row, double* out) const { read_row_as(*this, row, out); }
void Rows::read_row(std::size_t row, float* out) const { read_row_as(*this, row, out); }

Rows Rows::slice(std::size_t first_row, std::size_t count) const {
    Rows part = *this;
    part.n_rows = count;
    if (is_sparse())
        part.row_starts = static_cast<const char*>(row_starts) + first_row * (wide_starts ? 8 : 4);
    else
        visit([&](const auto* typed) {
            part.values = typed + std::ptrdiff_t(first_row) * row_stride;
        });
    return part;
}

}  // namespace ecoc
