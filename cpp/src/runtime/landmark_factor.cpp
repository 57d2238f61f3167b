#include "runtime/landmark_factor.hpp"

#include <cmath>

#include "simd/kernels.hpp"

namespace ecoc {

Cholesky landmark_factor(const RbfMap& rbf, double ridge, const Control& control) {
    // Smaller numbers change nothing, and their products are subnormal, which is slow.
    constexpr double negligible_distance = 50;
    const std::size_t p = rbf.n_dimensions(), m = rbf.n_landmarks();
    const auto dot = simd::kernels_for<double>().dot;
    Cholesky factor;
    factor.reset(m);
    parallel_for(m, control, [&](std::size_t a, Worker&) {
        std::vector<double> gap(p);
        const double* first = &rbf.landmarks[a * p];
        for (std::size_t b = a; b < m; ++b) {
            const double* second = &rbf.landmarks[b * p];
            for (std::size_t i = 0; i < p; ++i) gap[i] = first[i] - second[i];
            const double distance = dot(gap.data(), gap.data(), p);
            factor.row(a)[b] = distance < negligible_distance ? std::exp(-distance) : 0;
        }
    });
    parallel_for(1, control, [&](std::size_t, Worker& worker) { factor.factor(ridge, worker); });
    return factor;
}

}  // namespace ecoc
