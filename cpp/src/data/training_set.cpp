#include "ecoc/training_set.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/in_order.hpp"
#include "base/require.hpp"
#include "data/csr_builder.hpp"
#include "data/row_kernels.hpp"
#include "data/row_lists.hpp"
#include "ecoc/limits.hpp"

namespace ecoc {
namespace {

constexpr std::size_t always_dense_features = 32;
constexpr double least_dense_share = 0.1;

using Entries = std::vector<std::pair<std::size_t, double>>;

// Whether a row's features rise, as they usually do. Its entries can then be taken as they come.
bool is_in_order(const Rows& rows, std::size_t row) {
    std::size_t least = 0;
    bool rises = true;
    rows.for_each_entry(row, [&](std::size_t i, double) { rises &= i >= least, least = i + 1; });
    return rises;
}

// Calls visit(feature, value) for a row's non-zero entries, in order of feature.
template <class Visit>
void for_each_nonzero(const Rows& rows, std::size_t row, Entries& entries, Visit visit) {
    if (!rows.is_sparse() || is_in_order(rows, row))
        return rows.for_each_entry(row, [&](std::size_t i, double value) {
            if (value != 0) visit(i, value);
        });
    entries.clear();
    rows.for_each_entry(row, [&](std::size_t i, double value) {
        if (value != 0) entries.emplace_back(i, value);
    });
    std::sort(entries.begin(), entries.end());
    for (std::size_t p = 0; p < entries.size();) {
        auto sum = entries[p];
        while (++p < entries.size() && entries[p].first == sum.first)
            sum.second += entries[p].second;
        if (sum.second != 0) visit(sum.first, sum.second);
    }
}

// Calls step(0) .. step(count - 1) for rows like those of `source`, and answers Ctrl-C.
template <class Step>
void for_each_row(const Rows& source, std::size_t count, Step step) {
    in_pieces(count, row_size(source), [&](std::size_t first, std::size_t last) {
        for (std::size_t r = first; r < last; ++r) step(r);
    });
}

bool is_contiguous_real(const Rows& rows) {
    return !rows.is_sparse() && rows.feature_stride == 1 &&
           rows.row_stride == std::ptrdiff_t(rows.n_features) &&
           (rows.scalar == Scalar::float32 || rows.scalar == Scalar::float64);
}

struct Survey {
    std::size_t n_nonzeros = 0;
    double largest_magnitude = 0;
};

// The magnitude isn't finite if any value isn't.
Survey survey_contiguous(const Rows& rows, std::size_t first, std::size_t last) {
    const std::size_t d = rows.n_features, count = (last - first) * d;
    static const RowKernels& kernels = simd::active_table<RowKernels>();
    const Magnitudes found =
        rows.scalar == Scalar::float32
            ? kernels.measure_floats(static_cast<const float*>(rows.values) + first * d, count)
            : kernels.measure_doubles(static_cast<const double*>(rows.values) + first * d, count);
    return {found.n_nonzeros, found.largest};
}

Survey survey_each(const Rows& rows, std::size_t first, std::size_t last) {
    Survey found;
    Entries entries;
    for (std::size_t row = first; row < last; ++row) {
        bool finite = true;
        Survey so_far = found;
        const auto count = [&](std::size_t, double value) {
            so_far.n_nonzeros += value != 0;
            so_far.largest_magnitude = std::max(so_far.largest_magnitude, std::abs(value));
            finite &= is_finite(value);
        };
        if (rows.is_sparse()) rows.check_sparse_row(row);
        for_each_nonzero(rows, row, entries, count);
        if (!finite) refuse("training row " + std::to_string(row) + " contains NaN or infinity");
        found = so_far;
    }
    return found;
}

Survey survey(const Rows& rows, const Control& control) {
    const auto survey_part = [&](std::size_t first, std::size_t last) {
        if (is_contiguous_real(rows))
            if (const Survey found = survey_contiguous(rows, first, last);
                is_finite(found.largest_magnitude))
                return found;
        return survey_each(rows, first, last);
    };
    Survey all;
    for (const Survey& part : find_in_parts(rows.n_rows, row_size(rows), 0, control, survey_part)) {
        all.n_nonzeros += part.n_nonzeros;
        all.largest_magnitude = std::max(all.largest_magnitude, part.largest_magnitude);
    }
    return all;
}

struct Stored {
    Rows rows;
    std::shared_ptr<const void> owner;
};

template <class T>
Stored store_dense(const Rows& source, const std::vector<std::size_t>& rows) {
    const std::size_t d = source.n_features;
    auto values = std::make_shared<std::vector<T>>();
    values->reserve(rows.size() * d);
    for_each_row(source, rows.size(), [&](std::size_t r) {
        values->resize((r + 1) * d);
        source.read_row(rows[r], values->data() + r * d);
    });
    return {Rows::dense(values->data(), rows.size(), d), values};
}

template <class T>
Stored store_sparse(const Rows& source, const std::vector<std::size_t>& rows,
                    std::size_t expected_values) {
    const auto csr = std::make_shared<CsrBuilder<T>>();
    csr->reserve(expected_values);
    Entries entries;
    for_each_row(source, rows.size(), [&](std::size_t r) {
        for_each_nonzero(source, rows[r], entries,
                         [&](std::size_t i, double value) { csr->add(i, value); });
        csr->end_row();
    });
    return {csr->rows(source.n_features), csr};
}

Stored store(const Rows& source, const std::vector<std::size_t>& rows, bool dense,
             std::size_t expected_values) {
    bool narrow = source.scalar == Scalar::float32;
    source.visit([&](const auto* values) { narrow |= sizeof(*values) < 4; });
    if (dense) return narrow ? store_dense<float>(source, rows) : store_dense<double>(source, rows);
    return narrow ? store_sparse<float>(source, rows, expected_values)
                  : store_sparse<double>(source, rows, expected_values);
}

}  // namespace

TrainingSet::TrainingSet(const Rows& features, std::vector<std::int32_t> classes,
                         std::size_t n_classes, std::vector<double> weights, bool stays_dense,
                         const Control& control)
    : features_(features),
      classes_(std::move(classes)),
      n_classes_(n_classes),
      weights_(std::move(weights)),
      stays_dense_(stays_dense) {
    const std::size_t n = features.n_rows, d = features.n_features;
    require(n > 0 && d > 0, "training needs at least one row and one feature");
    require(d <= limits::max_features, "training is limited to 1000000000 features");
    require(n_classes >= 2, "training needs at least 2 classes, but the labels hold only 1 class");
    require(n_classes <= limits::max_classes, "training is limited to 1000000 classes");
    if (classes_.size() != n)
        refuse(std::to_string(n) + " rows came with " + std::to_string(classes_.size()) +
               " labels");
    if (!weights_.empty() && weights_.size() != n)
        refuse(std::to_string(n) + " rows came with " + std::to_string(weights_.size()) +
               " weights");
    for (std::size_t row = 0; row < n; ++row) {
        if (std::size_t(classes_[row]) >= n_classes)
            refuse("the class of training row " + std::to_string(row) + " is outside 0.." +
                   std::to_string(n_classes - 1));
        if (!is_finite(weight(row)) || weight(row) < 0)
            refuse("the weight of training row " + std::to_string(row) +
                   " is negative, NaN or infinite");
    }
    if (std::all_of(weights_.begin(), weights_.end(), [](double w) { return w == 1; }))
        weights_.clear();

    const Survey found = survey(features, control);
    largest_magnitude_ = found.largest_magnitude;
    n_nonzeros_ = found.n_nonzeros;
    const bool dense = stays_dense || suits_dense_layout(n, d, found.n_nonzeros);
    if (dense && is_contiguous_real(features)) return;
    Stored stored = store(features, every_row(n), dense, found.n_nonzeros);
    features_ = stored.rows;
    owner_ = std::move(stored.owner);
}

TrainingSet TrainingSet::subset(const std::vector<std::size_t>& rows) const {
    std::vector<std::int32_t> classes;
    std::vector<double> weights;
    for (const std::size_t row : rows) {
        require(row < n_rows(), "a subset names a row outside the training set");
        classes.push_back(classes_[row]);
        weights.push_back(weight(row));
    }
    Stored stored = store(features_, rows, !features_.is_sparse(), 0);
    TrainingSet part(stored.rows, std::move(classes), n_classes_, std::move(weights), stays_dense_);
    if (!part.owner_) part.owner_ = std::move(stored.owner);
    return part;
}

TrainingSet TrainingSet::with_features(const Rows& features, std::shared_ptr<const void> owner,
                                       const Control& control) const {
    TrainingSet other(features, classes_, n_classes_, weights_, stays_dense_, control);
    if (!other.owner_) other.owner_ = std::move(owner);
    return other;
}

bool suits_dense_layout(std::size_t n_rows, std::size_t n_features, std::size_t n_nonzeros) {
    return n_features <= always_dense_features ||
           double(n_nonzeros) >= least_dense_share * double(n_rows) * double(n_features);
}

}  // namespace ecoc
