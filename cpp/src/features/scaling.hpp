// Applies a Scaling to rows, and moves it into and out of weights.
#pragma once

#include <cstddef>

#include "ecoc/model.hpp"
#include "ecoc/training_set.hpp"

namespace ecoc {

struct ColumnWeights;

/// One more than the last feature whose mean isn't zero. Centring fills in those of a sparse row.
std::size_t n_centred(const Scaling& scaling);

/// Calls visit(feature, value) for all of the first `n_filled` features of a training row, and for
/// the stored ones after those.
template <class Visit>
void for_each_filled_entry(const Rows& rows, std::size_t row, std::size_t n_filled, Visit visit) {
    std::size_t next = 0;
    rows.for_each_entry(row, [&](std::size_t i, double value) {
        for (; next < i && next < n_filled; ++next) visit(next, 0.0);
        visit(i, value);
        next = i + 1;
    });
    for (; next < n_filled; ++next) visit(next, 0.0);
}

/// (x - mean) / scale, in the precision of `data`.
TrainingSet scaled(const TrainingSet& data, const Scaling& scaling,
                   const Control& control = host_control());

/// Turns a weight for the scaled feature i into one for the raw feature.
inline void fold_scaling(const Scaling& scaling, std::size_t i, double& weight, double& intercept) {
    weight /= scaling.scale[i];
    intercept -= weight * scaling.mean[i];
}

/// The same for every weight.
void fold_scaling(const Scaling& scaling, ColumnWeights& columns);
/// The inverse.
void unfold_scaling(const Scaling& scaling, ColumnWeights& columns);

}  // namespace ecoc
