// The inner loops of SparseLanes, compiled once for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ecoc::learners {

inline constexpr std::size_t columns_together = 8;

/// Some rows of a TrainingSet's CSR layout, in rising order and at least one.
struct LaneRows {
    const void* values;
    bool is_float;  // rather than double
    const std::int32_t* features;
    const std::int64_t* starts;
    const std::size_t* rows;
    std::size_t count;
    bool is_alone;  // one lane rather than columns_together
};

/// `interleaved` has the lanes of each feature, and the others have those of each row in `starts`.
/// A lane's bits are the same alone and in company.
struct LaneKernels {
    void (*multiply)(const LaneRows& rows, const double* interleaved, double* products);
    void (*add_rows)(const LaneRows& rows, const double* factors, double* interleaved);
};

}  // namespace ecoc::learners
