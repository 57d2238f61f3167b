// Dual coordinate descent on a block of columns, one a vector lane, in float32.
#pragma once

#include <array>
#include <vector>

#include "base/random.hpp"
#include "learners/sparse/lane_rows.hpp"

namespace ecoc::learners {

class LaneBlock {
public:
    enum class State {
        moving,
        resting,    // seems to have arrived, which a measurement has yet to confirm
        converged,  // within the job's target
        near,       // as close as float32 gets
        slow,       // better left to another method
    };

    LaneBlock(const Job& job, const LaneRows& rows, std::vector<std::size_t> columns,
              Worker& worker);

    /// Leaves every lane converged, near or slow.
    void descend();

    State state(std::size_t lane) const { return lanes_[lane].state; }
    std::size_t passes(std::size_t lane) const { return lanes_[lane].passes; }
    double dual(std::size_t place, std::size_t lane) const { return duals_[place * width_ + lane]; }
    void write_weights(ColumnWeights& weights) const;

private:
    struct Lane {
        State state;
        std::size_t passes;
        Pace pace;
        double gap = 0, scale = 0;

        double relative(double amount) const { return scale > 0 ? amount / scale : HUGE_VAL; }
    };
    using LaneFlags = std::array<float, widest_block>;  // 1 or 0
    using LaneValues = std::array<double, widest_block>;
    using Floats = LargeVector<float>;

    void begin_from(const ColumnWeights& start);
    LaneValues squared_lengths(const Floats& weights) const;
    LaneValues drift_gaps();
    void run_round(std::size_t round, double target);
    bool has_few_free_rows(std::size_t lane) const;
    void recentre();
    /// The part of the gap that is due to the weights not being at their centres.
    LaneValues lag_gaps() const;
    LaneFlags moving_lanes() const;
    void reset_order();
    void shuffle_order(Random& random);
    /// Visits every row. A descent also sets each lane's gap and scale.
    void sweep(SweepKind kind, Floats& weights);
    bool any_lane_is(State state) const;

    const Job& job_;
    const LaneRows& rows_;
    std::vector<std::size_t> columns_;
    Worker& worker_;
    std::size_t width_;
    std::size_t n_slots_;
    std::vector<Lane> lanes_;
    std::vector<std::size_t> order_;
    Floats class_costs_, duals_;
    Floats centres_;  // a row a damped slot
    Floats weights_;  // a row a slot, and then the intercepts
};

}  // namespace ecoc::learners
