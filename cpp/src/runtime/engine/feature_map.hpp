#pragma once

#include <memory>

#include "ecoc/model.hpp"
#include "runtime/engine/batch.hpp"

namespace ecoc::detail {

/// Turns samples into the inputs of the weights. It does so a piece at a time, so that each piece
/// is multiplied while it is still in the cache.
template <class T>
class FeatureMapStage {
public:
    struct Piece {
        const T* values;  // in the batch's layout; null for a sample that isn't finite
        std::size_t n;    // a multiple of simd::run_length, unless the piece is the last
        simd::Upcoming upcoming;
    };

    static std::unique_ptr<FeatureMapStage> create(const Model& model, ScratchLayout& layout);
    virtual ~FeatureMapStage() = default;

    virtual Cost cost(std::size_t /*lanes*/) const { return {}; }

    /// The piece that starts at input `begin`. They are asked for in order.
    virtual Piece piece(const Batch<T>& batch, const simd::Samples<T>& samples,
                        std::size_t begin) const = 0;
};

/// Whether a sum is finite, with room for others like it to be larger. A NaN or infinite input
/// reaches every sum, even through a weight of zero, so one stands for all the inputs.
template <class T>
bool is_tame(T sum) {
    return std::abs(sum) < T(sizeof(T) == 4 ? 1e30 : 1e290);
}

}  // namespace ecoc::detail
