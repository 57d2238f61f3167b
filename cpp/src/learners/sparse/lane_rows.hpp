// The rows as the vector kernel reads them, and how its steps are damped.
//
// Coordinate descent is slow when rows overlap, as they do in the bias and in common features. So
// each pass works on a proximal problem, which adds damping * (w[i] - centre[i])^2 / 2 for such
// features, with the centre where the last pass ended. There
//
//   w[i] = (sum of a y x[i] + damping * centre[i]) / (1 + damping),
//
// so a step moves the shared weights less and can be longer. The optimum is the same.
#pragma once

#include <vector>

#include "base/large_pages.hpp"
#include "learners/sparse/job.hpp"
#include "learners/sparse/sweep.hpp"

namespace ecoc::learners {

struct DampedSlot {
    std::size_t slot;  // the bias comes after the features
    float damping;
};

class LaneRows {
public:
    LaneRows(const Job& job, Worker& worker);
    LaneRows(const LaneRows&) = delete;

    /// Whether the scales leave float32 its range, and the damping is enough for them. If not, the
    /// rest is incomplete.
    bool suit_lanes = false;
    LargeVector<LaneEntry> entries;
    LargeVector<LaneRow> rows;  // by place
    std::vector<DampedSlot> damped;
    float damped_bias = 0;  // 0 for no intercept

private:
    bool copy_rows(const Job& job, Worker& worker);
    bool choose_damping(const Job& job, Worker& worker);
    void apply_damping(const Job& job, Worker& worker);

    double relaxation_ = 1;  // a step's length, against the one that is best for its row
};

}  // namespace ecoc::learners
