#include "runtime/engine/output_stage.hpp"

#include "runtime/engine/feature_map.hpp"

namespace ecoc::detail {
namespace {

// Of a model that only decodes.
template <class T>
class MarginStage final : public OutputStage<T> {
public:
    MarginStage(std::size_t n, ScratchLayout& layout) : OutputStage<T>(0, n, layout) {}

private:
    bool computes_tiles(const Rows&) const override { return false; }

    bool compute(const Batch<T>& row, T* out) const override {
        const std::size_t n = this->n_outputs_;
        row.rows.read_row(row.first, out);
        std::fill(out + n, out + padded(n), T(0));
        return std::all_of(out, out + n, [](T value) { return is_finite(value); });
    }
};

template <class T>
class RealStage final : public OutputStage<T> {
public:
    ECOC_SETUP RealStage(const Weights& weights, const T* values, FeatureMap map,
                         ScratchLayout& layout)
        : OutputStage<T>(n_read(weights, map), weights.n_outputs, layout),
          map_(FeatureMapStage<T>::create(map, weights.n_inputs, layout)),
          is_plain_(std::holds_alternative<IdentityMap>(map)),
          bias_(padded_copy<T>(weights.bias)),
          affine_{values, bias_.data(), weights.n_inputs, weights.n_outputs, weights.n_outputs} {
        const std::size_t stride = round_up(affine_.n_outputs, this->kernels_.lanes());
        if (affine_.n_inputs * stride > most_copied_weights) return;
        T* copy = aligned_zeros(aligned_weights_, affine_.n_inputs * stride);
        for (std::size_t i = 0; i < affine_.n_inputs; ++i)
            std::copy_n(values + i * affine_.stride, affine_.n_outputs, copy + i * stride);
        affine_.weights = copy;
        affine_.stride = stride;
    }

    const simd::Affine<T>* plain() const override { return is_plain_ ? &affine_ : nullptr; }

    Cost cost(std::size_t lanes) const override {
        return map_->cost(lanes) + Cost::of_product(affine_.n_inputs, affine_.n_outputs, lanes);
    }

private:
    static constexpr std::size_t most_copied_weights = 65536;
    // Up to this width, CSR rows are faster written out in full.
    static constexpr std::size_t most_densified_features = 128;

    static std::size_t n_read(const Weights& weights, FeatureMap map) {
        const auto* rbf = std::get_if<const RbfMap*>(&map);
        return rbf ? (*rbf)->n_dimensions() : weights.n_inputs;
    }

    bool stays_sparse(const Rows& rows) const {
        return rows.is_sparse() && is_plain_ && rows.n_features > most_densified_features;
    }

    bool computes_tiles(const Rows& rows) const override {
        return this->reader_.reads_tiles() && !stays_sparse(rows);
    }

    bool compute(const Batch<T>& batch, T* out) const override {
        if (stays_sparse(batch.rows)) return sparse_row(batch.rows, batch.first, out);
        const simd::Samples<T> samples = map_->start(batch, this->reader_);
        if (!samples.values) return false;
        simd::Affine<T> part = affine_;
        for (std::size_t begin = 0; begin < affine_.n_inputs; begin += part.n_inputs) {
            const auto piece = map_->piece(batch, samples, begin);
            part.n_inputs = piece.n;
            batch.layout.affine(part, piece.values, out, piece.upcoming);
            part.weights += piece.n * part.stride;
            part.bias = nullptr;
        }
        return are_tame(out, batch.n);
    }

    bool sparse_row(const Rows& rows, std::size_t row, T* out) const {
        constexpr std::size_t capacity = 64;
        std::size_t inputs[capacity];
        T values[capacity];
        std::copy_n(bias_.data(), padded(affine_.n_outputs), out);
        for (std::size_t p = rows.row_start(row), end = rows.row_start(row + 1); p < end;) {
            const std::size_t n = std::min(capacity, end - p);
            for (std::size_t i = 0; i < n; ++i) inputs[i] = rows.feature_at(p + i);
            rows.read_values(std::ptrdiff_t(p), 1, n, values);
            this->kernels_.add_sparse_row(affine_, inputs, values, n, out);
            p += n;
        }
        return is_tame(out[0]);
    }

    std::unique_ptr<FeatureMapStage<T>> map_;
    bool is_plain_;
    std::vector<T> bias_, aligned_weights_;
    simd::Affine<T> affine_;
};

}  // namespace

template <class T>
ECOC_SETUP std::unique_ptr<OutputStage<T>> OutputStage<T>::create(const Weights& weights,
                                                                  FeatureMap map,
                                                                  ScratchLayout& layout) {
    const WeightKind kind = weights.kind();
    if (const auto* real = std::get_if<RealWeights<T>>(&kind))
        return std::make_unique<RealStage<T>>(weights, real->values, map, layout);
    if constexpr (std::is_same_v<T, float>)
        if (std::holds_alternative<Int8Weights>(kind)) return int8_stage(weights, map, layout);
    require(std::holds_alternative<NoWeights>(kind), "no stage reads the model's weights");
    return std::make_unique<MarginStage<T>>(weights.n_outputs, layout);
}

template <class T>
bool OutputStage<T>::run(const Batch<T>& batch, T* out) const {
    if (!batch.is_tile() || computes_tiles(batch.rows)) return compute(batch, out);
    T* rows = rows_.in(batch.scratch);
    const std::size_t stride = padded(n_outputs_);
    for (std::size_t r = 0; r < batch.n; ++r)
        if (!compute({batch.rows, batch.first + r, 1, kernels_.row, batch.scratch},
                     rows + r * stride))
            return false;
    batch.layout.arrange({rows, std::ptrdiff_t(stride), batch.n}, n_outputs_, out);
    return true;
}

template class OutputStage<float>;
template class OutputStage<double>;

}  // namespace ecoc::detail
