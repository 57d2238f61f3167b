#pragma once

#include <cstddef>
#include <memory>

namespace ecoc {

/// Doubles in the widest vector.
inline constexpr std::size_t most_lanes = 8;

/// Room for values whose vectors don't straddle cache lines.
class AlignedValues {
public:
    /// Leaves `count` doubles of unspecified value.
    void make_room(std::size_t count) {
        if (count <= capacity_) return;
        vectors_.reset();
        vectors_.reset(new Lanes[(count + most_lanes - 1) / most_lanes]);
        capacity_ = count;
    }
    double* data() const { return reinterpret_cast<double*>(vectors_.get()); }

private:
    struct alignas(most_lanes * sizeof(double)) Lanes {
        double values[most_lanes];
    };
    std::unique_ptr<Lanes[]> vectors_;
    std::size_t capacity_ = 0;
};

}  // namespace ecoc
