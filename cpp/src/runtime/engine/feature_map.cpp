#include "runtime/engine/feature_map.hpp"

#include "base/overloaded.hpp"

namespace ecoc::detail {
namespace {

template <class T>
class IdentityStage final : public FeatureMapStage<T> {
public:
    IdentityStage(std::size_t n_features, ScratchLayout& layout)
        : n_features_(n_features), tile_(layout.reserve<T>(tile_length<T>(piece_length))) {}

    typename FeatureMapStage<T>::Piece piece(const Batch<T>& batch, const simd::Samples<T>& samples,
                                             std::size_t begin) const override {
        if (!batch.is_tile()) return {samples.values, n_features_, {}};
        const std::size_t n = std::min(piece_length, n_features_ - begin);
        T* tile = tile_.in(batch.scratch);
        batch.layout.arrange({samples.values + begin, samples.stride, samples.n}, n, tile);
        const auto [next, n_bytes] = batch.upcoming();
        const std::size_t share = n_bytes / n_features_;
        return {tile, n, {static_cast<const char*>(next) + begin * share, n * share}};
    }

private:
    static constexpr std::size_t piece_length = 8 * simd::run_length;

    std::size_t n_features_;
    Buffer<T> tile_;
};

// -|u - l|^2 = 2 l . u - |u|^2 - |l|^2 is an affine function of u with |u|^2 appended. Its weights
// are kept in panels, each of which is read in one sweep.
template <class T>
class RbfStage final : public FeatureMapStage<T> {
public:
    ECOC_SETUP RbfStage(const RbfMap& rbf, ScratchLayout& layout)
        : n_features_(rbf.scale.size()),
          n_landmarks_(rbf.landmarks.size() / n_features_),
          offset_(padded_copy<T>(rbf.offset)),
          scale_(padded_copy<T>(rbf.scale)),
          bias_(padded(n_landmarks_)),
          panels_(aligned_zeros(storage_, (n_features_ + 1) * round_up(n_landmarks_, width_))),
          scaled_(layout.reserve<T>(room())),
          arranged_(layout.reserve<T>(room())),
          similarities_(layout.reserve<T>(tile_length<T>(width_))) {
        const std::size_t d = n_features_;
        for (std::size_t l = 0; l < n_landmarks_; ++l) {
            T* weights = panel(l - l % width_) + l % width_;
            double norm = 0;
            for (std::size_t i = 0; i < d; ++i) {
                const double value = rbf.landmarks[l * d + i];
                weights[i * width_] = T(2 * value);
                norm += value * value;
            }
            weights[d * width_] = -1;
            bias_[l] = T(-norm);
        }
    }

    typename FeatureMapStage<T>::Piece piece(const Batch<T>& batch, const simd::Samples<T>& samples,
                                             std::size_t begin) const override {
        if (begin == 0 && !arrange(batch, samples)) return {};
        const std::size_t n = std::min(width_, n_landmarks_ - begin), d = n_features_ + 1;
        const T* next = panel(begin + n < n_landmarks_ ? begin + n : 0);
        T* similarities = similarities_.in(batch.scratch);
        batch.layout.affine({panel(begin), &bias_[begin], d, n, width_},
                            arranged_.in(batch.scratch), similarities,
                            {next, d * width_ * sizeof(T)});
        batch.layout.map({Map::exp, nullptr, nullptr, n}, similarities, similarities);
        return {similarities, n, {similarities, 0}};
    }

    Cost cost(std::size_t lanes) const override {
        return Cost::of_product(n_features_ + 1, n_landmarks_, lanes);
    }

private:
    std::size_t room() const {
        const std::size_t n = n_features_ + 1;
        return n_features_ <= most_tiled_inputs ? tile_length<T>(n) : padded(n);
    }
    T* panel(std::size_t first_landmark) const {
        return panels_ + first_landmark * (n_features_ + 1);
    }

    bool arrange(const Batch<T>& batch, const simd::Samples<T>& samples) const {
        const std::size_t d = n_features_, stride = padded(d + 1);
        const T *offset = offset_.data(), *scale = scale_.data();
        T* scaled = scaled_.in(batch.scratch);
        for (std::size_t r = 0; r < samples.n; ++r) {
            const T* x = samples.values + std::ptrdiff_t(r) * samples.stride;
            T* u = scaled + r * stride;
            for (std::size_t i = 0; i < d; ++i) u[i] = (x[i] - offset[i]) * scale[i];
            u[d] = kernels_.dot(u, u, d);
            if (!is_tame(u[d])) return false;
        }
        batch.layout.arrange({scaled, std::ptrdiff_t(stride), samples.n}, d + 1,
                             arranged_.in(batch.scratch));
        return true;
    }

    const simd::Kernels<T>& kernels_ = simd::kernels_for<T>();
    std::size_t n_features_, n_landmarks_;
    std::size_t width_ = std::min(6 * simd::run_length, n_landmarks_);  // of a panel
    std::vector<T> offset_, scale_, bias_, storage_;
    T* panels_;
    Buffer<T> scaled_, arranged_, similarities_;
};

}  // namespace

template <class T>
ECOC_SETUP std::unique_ptr<FeatureMapStage<T>> FeatureMapStage<T>::create(const Model& model,
                                                                          ScratchLayout& layout) {
    using Stage = FeatureMapStage<T>*;
    return std::unique_ptr<FeatureMapStage>(std::visit(
        Overloaded{
            [&](IdentityMap) -> Stage { return new IdentityStage<T>(model.n_features, layout); },
            [&](const RbfMap* rbf) -> Stage { return new RbfStage<T>(*rbf, layout); }},
        model.feature_map()));
}

template class FeatureMapStage<float>;
template class FeatureMapStage<double>;

}  // namespace ecoc::detail
