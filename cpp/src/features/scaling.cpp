#include "features/scaling.hpp"

#include <memory>

#include "base/in_order.hpp"
#include "base/large_pages.hpp"
#include "data/csr_builder.hpp"
#include "ecoc/feature_space.hpp"

namespace ecoc {
namespace {

template <class T>
TrainingSet scaled_dense(const TrainingSet& data, const Scaling& scaling, const Control& control) {
    const std::size_t n = data.n_rows(), d = data.n_features();
    const auto out = std::make_shared<LargeVector<T>>(n * d);
    const T* values = static_cast<const T*>(data.features().values);
    find_in_parts(n, d, 0, control, [&](std::size_t first, std::size_t last) {
        const double *mean = scaling.mean.data(), *scale = scaling.scale.data();
        for (T* to = out->data() + first * d; first < last; ++first, to += d)
            for (std::size_t i = 0; i < d; ++i)
                to[i] = T((double(values[first * d + i]) - mean[i]) / scale[i]);
        return 0;
    });
    return data.with_features(Rows::dense(out->data(), n, d), out, control);
}

template <class T>
TrainingSet scaled_as(const TrainingSet& data, const Scaling& scaling, const Control& control) {
    if (!data.features().is_sparse()) return scaled_dense<T>(data, scaling, control);
    const Rows& rows = data.features();
    const std::size_t n_filled = n_centred(scaling);
    const auto csr = std::make_shared<CsrBuilder<T>>();
    csr->reserve(rows.n_values + rows.n_rows * n_filled);
    for (std::size_t row = 0; row < rows.n_rows; ++row) {
        for_each_filled_entry(rows, row, n_filled, [&](std::size_t i, double value) {
            csr->add(i, (value - scaling.mean[i]) / scaling.scale[i]);
        });
        csr->end_row();
    }
    return data.with_features(csr->rows(rows.n_features), csr, control);
}

// Calls visit(feature, weight, intercept) for each weight that is stored.
template <class Visit>
void for_each_weight(ColumnWeights& columns, Visit visit) {
    const std::size_t d = columns.n_features;
    for (std::size_t j = 0; j < columns.n_columns(); ++j) {
        SparseColumn* kept = columns.sparse.empty() ? nullptr : &columns.sparse[j];
        for (std::size_t p = 0; p < (kept ? kept->inputs.size() : d); ++p)
            visit(kept ? kept->inputs[p] : p, kept ? kept->values[p] : columns.coef[j * d + p],
                  columns.intercept[j]);
    }
}

}  // namespace

std::size_t n_centred(const Scaling& scaling) {
    std::size_t n = scaling.mean.size();
    while (n > 0 && scaling.mean[n - 1] == 0) --n;
    return n;
}

TrainingSet scaled(const TrainingSet& data, const Scaling& scaling, const Control& control) {
    return data.features().scalar == Scalar::float32 ? scaled_as<float>(data, scaling, control)
                                                     : scaled_as<double>(data, scaling, control);
}

void fold_scaling(const Scaling& scaling, ColumnWeights& columns) {
    for_each_weight(columns, [&](std::size_t i, double& weight, double& intercept) {
        fold_scaling(scaling, i, weight, intercept);
    });
}

void unfold_scaling(const Scaling& scaling, ColumnWeights& columns) {
    for_each_weight(columns, [&](std::size_t i, double& weight, double& intercept) {
        intercept += weight * scaling.mean[i];
        weight *= scaling.scale[i];
    });
}

}  // namespace ecoc
