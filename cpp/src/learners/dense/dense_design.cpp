#include "learners/dense/dense_design.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

namespace ecoc::learners {
namespace {

// A batch stays in the second-level cache between two kernels.
constexpr std::size_t batch_values = 16384;
constexpr std::size_t most_batch_rows = 1024;
// Larger data is not copied: its columns overflow the cache in any order.
constexpr std::size_t most_sorted_values = 1 << 20;
constexpr std::size_t least_summed_rows = 16;  // to a class

double sum_of(const double* values, std::size_t count) {
    constexpr std::size_t lanes = 4;
    double sums[lanes] = {};
    std::size_t r = 0;
    for (; r + lanes <= count; r += lanes)
        for (std::size_t k = 0; k < lanes; ++k) sums[k] += values[r + k];
    return std::accumulate(values + r, values + count, (sums[0] + sums[1]) + (sums[2] + sums[3]));
}

}  // namespace

const DenseKernels& dense_kernels() {
    static const DenseKernels& active = simd::active_table<DenseKernels>();
    return active;
}

DenseDesign::DenseDesign(const TrainingSet& data, bool fit_intercept, const Control& control)
    : n_features_(data.n_features()),
      is_float_(data.features().scalar == Scalar::float32),
      values_(data.features().values),
      classes_(data.classes()),
      weights_(data.weights()),
      constant_(fit_intercept ? 1 : 0),
      class_rows_(data.n_classes()),
      class_masses_(data.n_classes()) {
    const std::size_t n = data.n_rows(), d = data.n_features();
    squared_norms_.resize(n);
    const std::size_t task_rows = 64 * batch_values / d + 1;
    parallel_for((n + task_rows - 1) / task_rows, control, [&](std::size_t task, Worker&) {
        for (std::size_t row = task * task_rows; row < std::min(n, (task + 1) * task_rows); ++row) {
            squared_norms_[row] = dense_kernels().squared_norm(choose(&row, 1)) + constant_;
        }
    });
    for (std::size_t row = 0; row < n; ++row) {
        if (data.weight(row) == 0) continue;
        const auto k = std::size_t(data.classes()[row]);
        class_rows_[k].push_back(row);
        class_masses_[k] += data.weight(row) * squared_norms_[row];
    }
    if (n * d <= most_sorted_values) sort_by_class();
    if (n >= least_summed_rows * n_classes()) sum_classes(control);
    if (is_wide())
        parallel_for(1, control, [&](std::size_t, Worker& worker) { find_mean_direction(worker); });
}

void DenseDesign::find_mean_direction(Worker& worker) {
    mean_direction_.resize(width());
    for (std::size_t k = 0; k < n_classes(); ++k)
        if (has_class_sums())
            add_multiple(1, class_sums_[k], mean_direction_);
        else
            add(terms_of_class(k), mean_direction_, worker);
    const double squared_length = dot(mean_direction_, mean_direction_);
    const double scale = std::isnormal(squared_length) ? 1 / std::sqrt(squared_length) : 0;
    for (double& value : mean_direction_) value *= scale;
    Indices rows(n_rows());
    std::iota(rows.begin(), rows.end(), std::size_t{0});
    multiply(rows, mean_direction_, along_mean_, worker);
}

Combination DenseDesign::terms_of_class(std::size_t k) const {
    Combination terms;
    for (const std::size_t row : class_rows_[k]) terms.append(row, weight(row));
    return terms;
}

void DenseDesign::sum_classes(const Control& control) {
    class_sums_.assign(n_classes(), Vector(width()));
    parallel_for(n_classes(), control, [&](std::size_t k, Worker& worker) {
        add(terms_of_class(k), class_sums_[k], worker);
    });
}

// A column of few classes then reads a few runs of memory, which stay in the cache.
void DenseDesign::sort_by_class() {
    const std::size_t row_bytes = n_features_ * value_bytes();
    sorted_values_.make_room(n_rows() * row_bytes / sizeof(double) + 1);
    auto* sorted = reinterpret_cast<char*>(sorted_values_.data());
    Vector norms, weights;
    classes_.clear();
    for (std::size_t k = 0; k < n_classes(); ++k)
        for (std::size_t& row : class_rows_[k]) {
            std::memcpy(sorted + n_rows() * row_bytes,
                        static_cast<const char*>(values_) + row * row_bytes, row_bytes);
            norms.push_back(squared_norms_[row]);
            if (!weights_.empty()) weights.push_back(weights_[row]);
            row = n_rows();
            classes_.push_back(std::int32_t(k));
        }
    values_ = sorted;
    squared_norms_ = std::move(norms);
    weights_ = std::move(weights);
}

template <class Function>
void DenseDesign::in_batches(const Indices& rows, Worker& worker, Function function) const {
    const std::size_t batch =
        std::min((batch_values / width() / most_lanes + 1) * most_lanes, most_batch_rows);
    for (std::size_t first = 0; first < rows.size(); first += batch) {
        worker.checkpoint();
        ChosenRows chosen = choose(rows.data() + first, std::min(batch, rows.size() - first));
        if (chosen.n_fetched > 0) chosen.n_fetched = rows.size() - first;
        function(chosen, first);
    }
}

void DenseDesign::multiply(const Indices& rows, const Vector& vector, Vector& out,
                           Worker& worker) const {
    out.resize(rows.size());
    in_batches(rows, worker, [&](const ChosenRows& batch, std::size_t first) {
        dense_kernels().dots(batch, vector.data(), constant_ * vector.back(), out.data() + first);
    });
}

void DenseDesign::add(const Combination& terms, Vector& sum, Worker& worker) const {
    in_batches(terms.rows, worker, [&](const ChosenRows& batch, std::size_t first) {
        dense_kernels().add_rows(batch, terms.factors.data() + first, sum.data());
    });
    sum.back() += constant_ * sum_of(terms.factors.data(), terms.size());
}

void DenseDesign::add_projections(const Combination& terms, const Vector& vector, Vector& sum,
                                  Worker& worker) const {
    double factors[most_batch_rows];
    in_batches(terms.rows, worker, [&](ChosenRows batch, std::size_t first) {
        dense_kernels().dots(batch, vector.data(), constant_ * vector.back(), factors);
        batch.n_fetched = 0;
        for (std::size_t r = 0; r < batch.count; ++r) factors[r] *= terms.factors[first + r];
        dense_kernels().add_rows(batch, factors, sum.data());
        sum.back() += constant_ * sum_of(factors, batch.count);
    });
}

void DenseDesign::add_squares(const Combination& terms, Vector& sum, Worker& worker) const {
    in_batches(terms.rows, worker, [&](const ChosenRows& batch, std::size_t first) {
        dense_kernels().add_squares(batch, terms.factors.data() + first, sum.data());
    });
    sum.back() += constant_ * sum_of(terms.factors.data(), terms.size());
}

}  // namespace ecoc::learners
