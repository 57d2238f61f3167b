#pragma once

#include "ecoc/learners.hpp"

namespace ecoc::learners {

/// Applies a Pruning to columns that were trained on some rows.
class Pruner {
public:
    Pruner(const TrainingSet& data, const Pruning& pruning);
    /// From each feature's largest magnitude, and the length of a typical row.
    Pruner(std::vector<double> largest, double typical_length, std::size_t n_classes,
           const Pruning& pruning);

    /// The weights of `all` that stay, in the same order.
    SparseColumn kept(const SparseColumn& all) const;

private:
    double threshold_;
    bool has_many_classes_;
    std::vector<double> reaches_;  // if automatic, what each feature's weight is multiplied by
};

/// Throws std::invalid_argument.
void check_pruning(const Pruning& pruning);

/// Throws NotEnoughMemory if the columns would not fit, to judge by the first `n_done`.
void require_room_for_rest(const std::vector<SparseColumn>& columns, std::size_t n_done);

}  // namespace ecoc::learners
