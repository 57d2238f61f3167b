// The inner loops over plain vectors, compiled once for each instruction set.
#pragma once

#include <cstddef>

namespace ecoc::learners {

/// The first two derivatives of a function of one variable.
struct Slope {
    double first;
    double second;
};

/// Row r pulls with stiffness[r] * clamp(targets[r] - margins[r], 0, width).
struct Ramps {
    const double* stiffness;
    const double* targets;
    double width;
    std::size_t count;
};

struct VectorKernels {
    double (*dot)(const double* a, const double* b, std::size_t count);
    /// sum += factor * values
    void (*add_multiple)(const double* values, double factor, double* sum, std::size_t count);
    /// Lists the places where `values` differ from `others`, or from zero if that is null, and
    /// returns their number. `places` has room for count + most_lanes.
    std::size_t (*find_differences)(const double* values, const double* others, std::size_t count,
                                    std::size_t* places);
    /// Returns the loss whose derivatives are minus `pulls`, and `curvatures`.
    double (*ramp_loss)(const Ramps& ramps, const double* margins, double* pulls,
                        double* curvatures);
    /// Of the ramps' loss at margins + step * changes, with respect to the step.
    Slope (*ramp_slope)(const Ramps& ramps, const double* margins, const double* changes,
                        double step);
    /// The same two for the sum over r of costs[r] * log(1 + exp(-margins[r])).
    double (*logistic_loss)(const double* costs, std::size_t count, const double* margins,
                            double* pulls, double* curvatures);
    Slope (*logistic_slope)(const double* costs, std::size_t count, const double* margins,
                            const double* changes, double step);
};

}  // namespace ecoc::learners
