#include "learners/summing/sparse_lanes.hpp"

#include <algorithm>

namespace ecoc::learners {
namespace {

constexpr std::size_t rows_a_checkpoint = 1024;

const LaneKernels& kernels() {
    static const LaneKernels& active = simd::active_table<LaneKernels>();
    return active;
}

}  // namespace

template <class Call>
void SparseLanes::for_listed_rows(Worker& worker, Call call) const {
    const Rows& all = chunk_.features();
    for (std::size_t at = 0; at < listed_.size(); at += rows_a_checkpoint) {
        worker.checkpoint();
        call(LaneRows{all.values, all.scalar == Scalar::float32,
                      static_cast<const std::int32_t*>(all.feature_indices),
                      static_cast<const std::int64_t*>(all.row_starts) + rows_.first,
                      listed_.data() + at, std::min(rows_a_checkpoint, listed_.size() - at),
                      width_ == 1});
    }
}

void SparseLanes::multiply(Span columns, Span rows, Worker& worker) {
    columns_ = columns, rows_ = rows;
    width_ = columns.size() == 1 ? 1 : columns_together;
    interleaved_.resize(pass_.n_features * width_);
    pulls_.assign(width_ * rows.size(), 0);

    std::vector<bool> is_on_a_side(chunk_.n_classes());
    for (std::size_t j = columns.first; j < columns.last; ++j)
        pass_.columns.for_each_side(j, [&](std::size_t k, int) { is_on_a_side[k] = true; });
    listed_.clear();
    for (std::size_t r = 0; r < rows.size(); ++r)
        if (is_on_a_side[std::size_t(chunk_.classes()[rows.first + r])]) listed_.push_back(r);

    for (const Operand operand : {by_weights, by_step, by_past_weights}) {
        if (!interleave(operand)) continue;
        products_[operand].resize(width_ * rows.size());
        for_listed_rows(worker, [&](const LaneRows& some) {
            kernels().multiply(some, interleaved_.data(), products_[operand].data());
        });
    }
}

// False if no column has this operand. Lanes without it repeat another's, and are never read.
bool SparseLanes::interleave(Operand operand) {
    const double* sources[columns_together] = {};
    const double* any = nullptr;
    for (std::size_t j = columns_.first; j < columns_.last; ++j)
        if (const Vector& vector = pass_.probes[j].*operands[operand]; !vector.empty())
            any = sources[j - columns_.first] = vector.data();
    if (!any) return false;
    for (const double*& source : sources) source = source ? source : any;
    double* to = interleaved_.data();
    if (width_ == 1) return std::copy_n(any, pass_.n_features, to), true;
    for (std::size_t i = 0; i < pass_.n_features; ++i)
        for (const double* source : sources) *to++ = source[i];
    return true;
}

void SparseLanes::sum_pulls(Worker& worker) {
    std::fill(interleaved_.begin(), interleaved_.end(), 0.0);
    const auto is_idle = [&](std::size_t r) {
        const double* const own = pulls_.data() + r * width_;
        return std::all_of(own, own + width_, [](double pull) { return pull == 0; });
    };
    listed_.erase(std::remove_if(listed_.begin(), listed_.end(), is_idle), listed_.end());
    for_listed_rows(worker, [&](const LaneRows& some) {
        kernels().add_rows(some, pulls_.data(), interleaved_.data());
    });
}

void SparseLanes::add_resultant(std::size_t column, double* to) const {
    const double* const sums = interleaved_.data() + (column - columns_.first);
    for (std::size_t i = 0; i < pass_.n_features; ++i) to[i] += sums[i * width_];
}

}  // namespace ecoc::learners
