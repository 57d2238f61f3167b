#include <cmath>

#include "runtime/engine/coordinates.hpp"
#include "runtime/engine/int8_product.hpp"
#include "runtime/weight_storage.hpp"

namespace ecoc::detail {
namespace {

class Int8Stage final : public OutputStage<float> {
public:
    ECOC_SETUP Int8Stage(const Weights& weights, ScratchLayout& layout)
        : OutputStage(weights.n_inputs, weights.n_outputs, layout),
          product_(weights, layout),
          sums_at_zero_(n_outputs_),
          sums_(layout.reserve<std::int64_t>(n_outputs_)),
          values_(layout.reserve<float>(weights.n_inputs)) {
        for (std::size_t i = 0; i < weights.n_inputs; ++i)
            if (const std::int32_t zero = quantize_value(i, 0)) add(i, zero, sums_at_zero_.data());
    }

    Cost cost(std::size_t lanes) const override { return product_.cost(lanes); }

private:
    // Gathering one weight costs about as much as this many of a dense product.
    static constexpr std::size_t gather_cost = 32;

    bool computes_tiles(const Rows& rows) const override {
        return reader_.reads_tiles() && !rows.is_sparse();
    }

    bool compute(const Batch<float>& batch, float* out) const override {
        const Rows& rows = batch.rows;
        if (rows.is_sparse() &&
            (rows.row_start(batch.first + 1) - rows.row_start(batch.first)) * gather_cost <
                rows.n_features)
            return sparse_row(batch, out);
        return product_.of_rows(batch, reader_, out);
    }

    std::int32_t quantize_value(std::size_t input, float value) const {
        constexpr float limit = Weights::input_limit;
        const simd::Quantizer& quantizer = product_.quantizer();
        const float scaled = (value - quantizer.offset[input]) * quantizer.gain[input];
        return std::int32_t(std::nearbyint(scaled >= -limit ? std::min(scaled, limit) : -limit));
    }

    void add(std::size_t input, std::int32_t value, std::int64_t* sums) const {
        const simd::Int8Affine affine = product_.affine();
        for (std::size_t j = 0; j < affine.n_outputs; ++j)
            sums[j] += value * affine.weights[j * affine.n_inputs + input];
    }

    bool sparse_row(const Batch<float>& row, float* out) const {
        const Rows& rows = row.rows;
        std::int64_t* sums = sums_.in(row.scratch);
        std::copy(sums_at_zero_.begin(), sums_at_zero_.end(), sums);
        // Repeated indices must add up before they are rounded.
        float* values = values_.in(row.scratch);
        const std::size_t begin = rows.row_start(row.first), end = rows.row_start(row.first + 1);
        for (std::size_t p = begin; p < end; ++p) values[rows.feature_at(p)] = 0;
        rows.add_sparse_row(row.first, values);
        for (std::size_t p = begin; p < end; ++p) {
            const std::size_t i = rows.feature_at(p);
            if (!is_finite(values[i])) return false;
            add(i, quantize_value(i, values[i]) - quantize_value(i, 0), sums);
            values[i] = 0;
        }
        const simd::Int8Affine& affine = product_.affine();
        for (std::size_t j = 0; j < padded(n_outputs_); ++j)
            out[j] = j < n_outputs_ ? float(sums[j]) * affine.scale[j] + affine.bias[j] : 0;
        return true;
    }

    Int8Product product_;
    std::vector<std::int64_t> sums_at_zero_;
    Buffer<std::int64_t> sums_;
    Buffer<float> values_;
};

// Weights whose outputs are 2 l . u - |l|^2 for each landmark l.
ECOC_SETUP Weights closeness_weights(const RbfMap& rbf) {
    // A coordinate that is clipped lies so far from every landmark that it makes no difference.
    constexpr double unseen_distance = 4;
    const double step = rbf.landmark_step;
    const auto gain = float(Weights::input_limit / (127 * step + unseen_distance));
    Weights weights;
    weights.precision = Precision::int8;
    weights.n_inputs = rbf.n_dimensions();
    weights.n_outputs = rbf.n_landmarks();
    weights.input_offset = std::vector<float>(weights.n_inputs, 0.0f);
    weights.input_gain = std::vector<float>(weights.n_inputs, gain);
    weights.output_scale = std::vector<float>(weights.n_outputs, float(2 * step / gain));
    weights.bias = std::vector<double>(weights.n_outputs);
    std::int8_t* values = allocate_values<std::int8_t>(weights);
    for (std::size_t at = 0; at < rbf.landmarks.size(); ++at) {
        values[at] = rbf.steps_of(at);
        weights.bias[at / weights.n_inputs] -= rbf.landmarks[at] * rbf.landmarks[at];
    }
    return weights;
}

class Int8KernelStage final : public OutputStage<float> {
public:
    ECOC_SETUP Int8KernelStage(const Weights& weights, const RbfMap& rbf, ScratchLayout& layout)
        : OutputStage(rbf.n_dimensions(), weights.n_outputs, layout),
          coordinates_(rbf, layout),
          landmarks_(closeness_weights(rbf)),
          closeness_(landmarks_, layout),
          product_(weights, layout),
          minus_ones_(padded(weights.n_inputs) + simd::max_lanes, -1.0f),
          has_tiles_(reader_.reads_tiles() && weights.n_inputs <= most_tiled_inputs),
          similarities_(layout.reserve<float>(has_tiles_ ? tile_length<float>(weights.n_inputs)
                                                         : padded(weights.n_inputs))) {}

    Cost cost(std::size_t lanes) const override {
        return coordinates_.cost(lanes) + closeness_.cost(lanes) + product_.cost(lanes);
    }

private:
    bool computes_tiles(const Rows&) const override { return has_tiles_; }

    bool compute(const Batch<float>& batch, float* out) const override {
        const float* u = coordinates_.of(batch, reader_);
        if (!u) return false;
        const std::size_t m = landmarks_.n_outputs;
        const float* square = u + landmarks_.n_inputs * batch.layout.width;
        float* z = similarities_.in(batch.scratch);
        closeness_.of_arranged(batch, u, z);
        batch.layout.affine({minus_ones_.data(), nullptr, 1, m, m}, square, z, {z, 0});
        batch.layout.map({Map::exp, nullptr, nullptr, m}, z, z);
        product_.of_arranged(batch, z, out);
        return true;
    }

    Coordinates<float> coordinates_;
    Weights landmarks_;
    Int8Product closeness_, product_;
    std::vector<float> minus_ones_;
    bool has_tiles_;
    Buffer<float> similarities_;
};

}  // namespace

ECOC_SETUP std::unique_ptr<OutputStage<float>> int8_stage(const Weights& weights, FeatureMap map,
                                                          ScratchLayout& layout) {
    if (const auto* rbf = std::get_if<const RbfMap*>(&map))
        return std::make_unique<Int8KernelStage>(weights, **rbf, layout);
    return std::make_unique<Int8Stage>(weights, layout);
}

}  // namespace ecoc::detail
