// With z(x) the kernel between x and the landmarks, and G G' their own kernel matrix plus a ridge,
// learners see inverse(G) z(x), whose dot products approximate the kernel. Their weights w then
// become inverse(G') w, so that prediction pays for z(x) alone.
#pragma once

#include <optional>
#include <vector>

#include "ecoc/feature_space.hpp"
#include "features/moments.hpp"
#include "simd/algebra/symmetric_matrix.hpp"

namespace ecoc {

/// Refuses settings that are out of range, or that would need too much memory for these rows.
void check_rbf_kernel(const TrainingSet& data, const RbfKernel& kernel);

RbfMap fit_rbf_map(const TrainingSet& data, const Moments& moments,
                   const std::optional<Scaling>& scaling, const RbfKernel& kernel,
                   const Control& control);

class NystroemMap {
public:
    NystroemMap(RbfMap rbf, const Control& control);

    const RbfMap& rbf() const { return rbf_; }
    TrainingSet transform(const TrainingSet& data, const Control& control) const;

    // `coef` is columns x landmarks.
    void fold(std::vector<double>& coef) const;
    void unfold(std::vector<double>& coef) const;

private:
    RbfMap rbf_;
    Cholesky factor_;  // G'
    double gain_;      // multiplies the mapped rows
};

}  // namespace ecoc
