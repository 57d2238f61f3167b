// How one column's sums lie in memory: a Tally, the resultant, and then the curvature.
#pragma once

#include <cstring>
#include <iterator>

#include "ecoc/summing.hpp"
#include "learners/common/vector_kernels.hpp"

namespace ecoc::learners {

/// The shares of a probe's step at which the loss's slope is found.
inline constexpr double line_lengths[] = {0, 1. / 256, 1. / 32, 1. / 8, 1. / 4, 1. / 2, 1, 2.5};
inline constexpr std::size_t n_line_lengths = std::size(line_lengths);

struct Tally {
    double loss;        // as the probe shapes it
    double hinge_loss;  // only under the hinge, as is the next
    double mismatch;    // the rows' terms of the duality gap
    double n_curved, curvature;
    double trace;  // of the Hessian, less the identity; set by condensing
    Slope line[n_line_lengths];

    static Tally read(const double* sums) {
        Tally tally;
        std::memcpy(&tally, sums, sizeof tally);
        return tally;
    }
    void write(double* sums) const { std::memcpy(sums, this, sizeof *this); }
};
inline constexpr std::size_t tally_size = sizeof(Tally) / sizeof(double);

/// Whether the curvature is the Hessian's upper triangle. Otherwise it is only the diagonal.
inline bool has_whole_hessians(std::size_t n_features) { return n_features <= 2048; }

inline std::size_t n_column_sums(std::size_t n_features, bool has_curvature) {
    const std::size_t width = n_features + 1;
    const std::size_t n_curvatures =
        has_whole_hessians(n_features) ? width * (width + 1) / 2 : width;
    return tally_size + width + (has_curvature ? n_curvatures : 0);
}

/// Once condensed, the curvature is the Newton step, the diagonal, or absent.
inline std::size_t n_findings(std::size_t n_features, bool has_curvature) {
    return tally_size + (n_features + 1) * (has_curvature ? 2 : 1);
}

}  // namespace ecoc::learners
