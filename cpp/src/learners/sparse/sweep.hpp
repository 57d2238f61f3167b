// The vector kernel of the sparse solver, which visits rows for a block of columns at once.
// Plain data only, since files built for other instruction sets include it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ecoc::learners {

/// A block's width, in columns, is a multiple of the first and at most the second.
constexpr std::size_t width_step = 8;
constexpr std::size_t widest_block = 48;

struct LaneEntry {
    std::int32_t slot;
    float value;
    float damped_value;  // what a step adds to the weights
};

struct alignas(32) LaneRow {  // never across two cache lines
    const LaneEntry* entries;
    std::int32_t n_entries;
    std::int32_t class_index;
    float weight;
    float stiffness;  // how far a change of 1 in a is taken to move the row's own margin
};

enum class SweepKind {
    squared_hinge,  // one step of dual coordinate descent a row
    hinge,
    logistic,
    guess_squared_hinge,  // sets the duals to those that the margins call for
    guess_logistic,
    add_duals,  // adds a y x to the weights
};

struct Sweep {
    SweepKind kind;
    std::size_t width;
    const LaneRow* rows;
    const std::size_t* order;  // n_visits places, and then `lookahead` more
    std::size_t n_visits;
    float bias_feature;        // as it is added to the intercepts
    const float* class_costs;  // K x width: the side's C, with the side's sign
    const float* moving;       // width: 1, or 0 for a column that is only measured
    float* duals;              // places x width: p
    float* weights;            // slots x width
    float* intercepts;         // width
    float* gaps;               // width, written: the visits' share of the duality gap,
    float* dual_sums;          // and of the sum of a

    static constexpr std::size_t lookahead = 16;
};

struct SweepKernel {
    void (*run)(const Sweep& sweep);
};

}  // namespace ecoc::learners
