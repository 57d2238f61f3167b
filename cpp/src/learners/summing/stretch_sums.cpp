#include "learners/summing/stretch_sums.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "data/row_lists.hpp"
#include "learners/common/stopping_rule.hpp"

namespace ecoc::learners {
namespace {

// A batch stays in the cache from its margins to its pulls.
constexpr std::size_t batch_values = 16384, most_batch_rows = 512;

// Calls visit(feature, value) along a row of a TrainingSet's CSR layout.
template <class Visit>
void along_sparse_row(const Rows& rows, std::size_t row, Visit visit) {
    const auto* starts = static_cast<const std::int64_t*>(rows.row_starts);
    const auto* features = static_cast<const std::int32_t*>(rows.feature_indices);
    const auto walk = [&](const auto* values) {
        for (std::int64_t p = starts[row], end = starts[row + 1]; p < end; ++p)
            visit(std::size_t(features[p]), double(values[p]));
    };
    if (rows.scalar == Scalar::float32) return walk(static_cast<const float*>(rows.values));
    walk(static_cast<const double*>(rows.values));
}

double total(const Combination& terms) {
    return std::accumulate(terms.factors.begin(), terms.factors.end(), 0.0);
}

}  // namespace

void StretchSums::add(Span columns, std::size_t stretch, Span rows, OrderedSums* totals,
                      Worker& worker) {
    const std::size_t turn = stretch * (is_sparse() ? 2 : 1);
    if (is_sparse()) lanes_.multiply(columns, rows, worker);
    for (std::size_t j = columns.first; j < columns.last; ++j) {
        find(j, rows, worker);
        totals[j].add(turn, [&](double* sums) { add_to(sums); });
    }
    if (!is_sparse()) return;
    lanes_.sum_pulls(worker);
    for (std::size_t j = columns.first; j < columns.last; ++j)
        totals[j].add(turn + 1, [&](double* sums) { lanes_.add_resultant(j, sums + tally_size); });
}

void StretchSums::find(std::size_t column, Span rows, Worker& worker) {
    const std::size_t row_values = row_size(chunk_.features());
    const std::size_t batch =
        std::min((batch_values / (row_values + 1) / most_lanes + 1) * most_lanes, most_batch_rows);
    for (Vector* room :
         {&signs_, &costs_, &stiffness_, &margins_, &changes_, &pulls_, &curvatures_})
        room->resize(batch);
    places_.resize(batch + most_lanes);
    corners_.assign(batch, 1);
    tally_ = {};
    resultant_.assign(is_sparse() ? 1 : pass_.n_features + 1, 0);
    curved_.clear();

    list_rows(column, rows.first, rows.last);
    for (std::size_t at = 0; at < listed_.size(); at += batch) {
        worker.checkpoint();
        add_batch(column, at, std::min(batch, listed_.size() - at));
    }
    if (curved_.size() > 0) add_curvature(worker);
}

void StretchSums::sort_by_class(std::size_t first, std::size_t last) {
    if (std::exchange(sorted_stretch_, first) == first) return;
    const auto class_of = [&](std::size_t row) { return std::size_t(chunk_.classes()[row]); };
    class_starts_.assign(chunk_.n_classes() + 2, 0);
    for (std::size_t row = first; row < last; ++row) ++class_starts_[class_of(row) + 2];
    std::partial_sum(class_starts_.begin(), class_starts_.end(), class_starts_.begin());
    by_class_.resize(last - first);
    for (std::size_t row = first; row < last; ++row)
        by_class_[class_starts_[class_of(row) + 1]++] = row;
}

void StretchSums::list_rows(std::size_t column, std::size_t first, std::size_t last) {
    class_costs_.assign(chunk_.n_classes(), 0);
    std::size_t n_sides = 0;
    pass_.columns.for_each_side(column, [&](std::size_t k, int entry) {
        class_costs_[k] = entry > 0 ? pass_.settings.c_positive : -pass_.settings.c_negative;
        ++n_sides;
    });
    listed_.rows.resize(last - first + 1);
    listed_.factors.resize(last - first + 1);
    std::size_t count = 0;
    const auto list = [&](std::size_t row) {
        const double cost = class_costs_[std::size_t(chunk_.classes()[row])] * chunk_.weight(row);
        listed_.rows[count] = row;
        listed_.factors[count] = cost;
        count += cost != 0;
    };
    if (2 * n_sides > chunk_.n_classes()) {  // in the order of memory, to be prefetched
        for (std::size_t row = first; row < last; ++row) list(row);
    } else {
        sort_by_class(first, last);
        pass_.columns.for_each_side(column, [&](std::size_t k, int) {
            for (std::size_t p = class_starts_[k]; p < class_starts_[k + 1]; ++p)
                list(by_class_[p]);
        });
    }
    listed_.rows.resize(count);
    listed_.factors.resize(count);
}

ChosenRows StretchSums::choose(const std::size_t* rows, std::size_t count) const {
    const Rows& all = chunk_.features();
    return {all.values, all.scalar == Scalar::float32, all.n_features, rows, count};
}

// out[r] = sign * row . operand
void StretchSums::find_products(std::size_t column, Operand operand, std::size_t first,
                                std::size_t count, Vector& out) {
    const Vector& vector = pass_.probes[column].*operands[operand];
    const double offset = constant() * vector.back();
    if (is_sparse()) {
        for (std::size_t r = 0; r < count; ++r)
            out[r] = offset + lanes_.product(operand, column, listed_.rows[first + r]);
    } else {
        ChosenRows rows = choose(listed_.rows.data() + first, count);
        if (operand == by_weights) rows.n_fetched = listed_.size() - first;
        dense_kernels().dots(rows, vector.data(), offset, out.data());
    }
    for (std::size_t r = 0; r < count; ++r) out[r] *= signs_[r];
}

void StretchSums::add_batch(std::size_t column, std::size_t first, std::size_t count) {
    const Probe& probe = pass_.probes[column];
    const VectorKernels& kernels = vector_kernels();
    const bool is_logistic = pass_.loss == Loss::logistic;
    for (std::size_t r = 0; r < count; ++r) {
        signs_[r] = std::copysign(1.0, listed_.factors[first + r]);
        costs_[r] = std::abs(listed_.factors[first + r]);
        stiffness_[r] = probe.stiffness * costs_[r];
    }
    const Ramps ramps{stiffness_.data(), corners_.data(), probe.ramp, count};
    double *const margins = margins_.data(), *const pulls = pulls_.data();
    find_products(column, by_weights, first, count, margins_);
    if (!probe.past_weights.empty()) {
        find_products(column, by_past_weights, first, count, corners_);
        for (std::size_t r = 0; r < count; ++r)
            corners_[r] = 1 + (probe.past_stiffness - corners_[r]) * probe.ramp;
    }
    tally_.loss += is_logistic ? kernels.logistic_loss(costs_.data(), count, margins, pulls,
                                                       curvatures_.data())
                               : kernels.ramp_loss(ramps, margins, pulls, curvatures_.data());
    for (std::size_t r = 0; pass_.loss == Loss::hinge && r < count; ++r) {
        tally_.hinge_loss += costs_[r] * std::max(1 - margins[r], 0.0);
        tally_.mismatch += hinge_gap(1 - margins[r], pulls[r], costs_[r]);
    }

    if (!probe.step.empty()) find_products(column, by_step, first, count, changes_);
    for (std::size_t g = 0; !probe.step.empty() && g < n_line_lengths; ++g) {
        const double further = line_lengths[g] - 1;
        const Slope slope =
            is_logistic
                ? kernels.logistic_slope(costs_.data(), count, margins, changes_.data(), further)
                : kernels.ramp_slope(ramps, margins, changes_.data(), further);
        tally_.line[g].first += slope.first;
        tally_.line[g].second += slope.second;
    }

    const std::size_t n_pulling = kernels.find_differences(pulls, nullptr, count, places_.data());
    pulling_.rows.resize(n_pulling);
    pulling_.factors.resize(n_pulling);
    for (std::size_t p = 0; p < n_pulling; ++p) {
        pulling_.rows[p] = listed_.rows[first + places_[p]];
        pulling_.factors[p] = pulls[places_[p]] * signs_[places_[p]];
    }
    for (std::size_t p = 0; is_sparse() && p < n_pulling; ++p)
        lanes_.pull(column, pulling_.rows[p]) = pulling_.factors[p];
    if (!is_sparse())
        dense_kernels().add_rows(choose(pulling_.rows.data(), n_pulling), pulling_.factors.data(),
                                 resultant_.data());
    resultant_.back() += constant() * kernels.dot(pulls, signs_.data(), count);
    sample_curved_rows(probe, first, count);
}

// Multiples of the golden ratio spread the chosen rows evenly, and fall in step with no pattern.
void StretchSums::sample_curved_rows(const Probe& probe, std::size_t first, std::size_t count) {
    const std::size_t n_curved =
        vector_kernels().find_differences(curvatures_.data(), nullptr, count, places_.data());
    double sum = 0;
    for (std::size_t p = 0; p < n_curved; ++p) {
        const std::size_t row = listed_.rows[first + places_[p]];
        const double curvature = curvatures_[places_[p]];
        const auto ticket = std::int64_t((row * 0x9e3779b97f4a7c15 + probe.draw) >> 11);
        sum += curvature;
        if (double(ticket) * 0x1p-53 < probe.sampling_rate * curvature)
            curved_.append(row, std::max(curvature, 1 / probe.sampling_rate));
    }
    tally_.n_curved += double(n_curved);
    tally_.curvature += sum;
}

void StretchSums::add_curvature(Worker& worker) {
    const Rows& rows = chunk_.features();
    const std::size_t d = pass_.n_features;
    const ChosenRows chosen = choose(curved_.rows.data(), curved_.size());
    if (!has_whole_hessians(d)) {
        diagonal_.assign(d + 1, 0);
        for (std::size_t p = 0; is_sparse() && p < curved_.size(); ++p)
            along_sparse_row(rows, curved_.rows[p], [&](std::size_t i, double value) {
                diagonal_[i] += curved_.factors[p] * value * value;
            });
        if (!is_sparse())
            dense_kernels().add_squares(chosen, curved_.factors.data(), diagonal_.data());
        diagonal_[d] = constant() * total(curved_);
        return;
    }
    hessian_.reset(d + 1);
    if (!is_sparse()) return hessian_.add(chosen, constant(), curved_.factors.data(), 1, worker);
    for (std::size_t p = 0; p < curved_.size(); ++p) {
        worker.checkpoint();
        along_sparse_row(rows, curved_.rows[p], [&](std::size_t i, double value) {
            double* const sums = hessian_.row(i);
            const double factor = curved_.factors[p] * value;
            along_sparse_row(rows, curved_.rows[p], [&](std::size_t k, double other) {
                if (k >= i) sums[k] += factor * other;
            });
            sums[d] += factor * constant();
        });
    }
    hessian_.row(d)[d] = constant() * total(curved_);
}

void StretchSums::add_to(double* sums) const {
    const auto add = [&](const double* values, std::size_t count) {
        vector_kernels().add_multiple(values, 1, sums, count);
        sums += count;
    };
    double tally[tally_size];
    tally_.write(tally);
    add(tally, tally_size);
    const std::size_t width = pass_.n_features + 1;
    sums += width - resultant_.size();
    add(resultant_.data(), resultant_.size());
    if (curved_.size() == 0) return;
    if (!has_whole_hessians(pass_.n_features)) return add(diagonal_.data(), width);
    for (std::size_t i = 0; i < width; ++i) add(hessian_.row(i) + i, width - i);
}

}  // namespace ecoc::learners
