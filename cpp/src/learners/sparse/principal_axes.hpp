// Large features that most rows have, such as a year beside a latitude, are nearly collinear, and
// no scaling of single weights undoes that. Along their principal axes they are independent. A
// rotation keeps |w|, so the problem is the same.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ecoc/parallel.hpp"

namespace ecoc::learners {

struct Job;

class PrincipalAxes {
public:
    static constexpr std::size_t most_features = 24;

    PrincipalAxes(const Job& job, Worker& worker);

    /// The rotated features: none, or at least two.
    const std::vector<std::int32_t>& slots() const { return slots_; }
    /// Both work in place, on one value for each of slots().
    void rotate(double* values) const;
    void rotate_back(double* values) const;

private:
    std::vector<std::int32_t> slots_;
    std::vector<double> axes_;  // a row a feature, a column an axis
};

}  // namespace ecoc::learners
