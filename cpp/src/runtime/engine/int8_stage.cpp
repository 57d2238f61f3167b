#include <cmath>
#include <numeric>

#include "runtime/engine/output_stage.hpp"
#include "simd/int8_kernels.hpp"

namespace ecoc::detail {
namespace {

class Int8Stage final : public OutputStage<float> {
public:
    ECOC_SETUP Int8Stage(const Model& model, Int8Weights weights, ScratchLayout& layout)
        : OutputStage(model, layout),
          n_inputs_(model.weights.n_inputs),
          offset_(padded_copy<float>(weights.input_offset)),
          gain_(padded_copy<float>(weights.input_gain)),
          scale_(padded_copy<float>(weights.output_scale)),
          bias_(padded_copy<float>(model.weights.bias)),
          quantizer_{offset_.data(), gain_.data(), nullptr, n_inputs_},
          affine_{weights.values, scale_.data(), bias_.data(), n_inputs_,
                  n_outputs_,     nullptr,       nullptr,      nullptr},
          sums_(layout.reserve<std::int64_t>(n_outputs_)),
          values_(layout.reserve<float>(n_inputs_)) {
        const std::size_t length = round_up(n_inputs_, simd::short_lanes);
        const std::size_t tile = reader_.reads_tiles() ? tile_length<float>(length) : 0;
        quantized_ = layout.reserve<std::int16_t>(std::max(length, tile));
        spare_ = layout.reserve<std::int16_t>(2 * tile);
        prepare_bytes();
        sum_weights_at_zero();
        if (simd::active_instruction_set() == simd::InstructionSet::neon_dot) sum_weights();
        if (n_inputs_ * n_outputs_ > most_copied_weights) return;
        wide_weights_.assign(weights.values, weights.values + n_inputs_ * n_outputs_ + 1);
        affine_.wide_weights = wide_weights_.data();
        if (n_inputs_ <= most_paired_inputs) pair_weights();
    }

    Cost cost(std::size_t lanes) const override {
        if (affine_.paired_weights) return Cost::of_product(n_inputs_, n_outputs_, lanes);
        const auto d = float(n_inputs_), L = float(n_outputs_);
        return {d * (3 + 0.55f * L) / float(lanes), d * (7 + 0.7f * L)};
    }

private:
    static constexpr std::size_t most_paired_inputs = 128, most_copied_weights = 65536;
    // Gathering one weight costs about as much as this many of a dense product.
    static constexpr std::size_t gather_cost = 32;

    std::int8_t weight(std::size_t output, std::size_t input) const {
        return affine_.weights[output * n_inputs_ + input];
    }

    ECOC_SETUP void prepare_bytes() {
        for (std::size_t i = 0; i < n_inputs_; ++i)
            if (offset_[i] != 0 || std::abs(gain_[i]) * 255 > Weights::input_limit ||
                gain_[i] != float(int(gain_[i])))
                return;
        byte_gain_ = padded_copy<std::int16_t>(gain_);
        quantizer_.byte_gain = byte_gain_.data();
    }

    void sum_weights_at_zero() {
        sums_at_zero_ = std::vector<std::int64_t>(n_outputs_);
        for (std::size_t i = 0; i < n_inputs_; ++i)
            if (const std::int32_t zero = quantize_value(i, 0))
                for (std::size_t j = 0; j < n_outputs_; ++j)
                    sums_at_zero_[j] += zero * weight(j, i);
    }

    ECOC_SETUP void sum_weights() {
        constexpr std::size_t run = simd::exact_inputs;
        weight_sums_ = std::vector<std::int32_t>(round_up(n_inputs_, run) / run * n_outputs_);
        for (std::size_t at = 0; at < weight_sums_.size(); ++at) {
            const std::size_t begin = at / n_outputs_ * run;
            const std::int8_t* first = affine_.weights + at % n_outputs_ * n_inputs_ + begin;
            weight_sums_[at] =
                std::accumulate(first, first + std::min(run, round_up(n_inputs_, 4) - begin), 0);
        }
        affine_.weight_sums = weight_sums_.data();
    }

    ECOC_SETUP void pair_weights() {
        const std::size_t stride = padded(n_outputs_);
        std::int16_t* pairs = aligned_zeros(paired_weights_, round_up(n_inputs_, 2) * stride);
        for (std::size_t j = 0; j < n_outputs_; ++j)
            for (std::size_t i = 0; i < n_inputs_; ++i)
                pairs[(i / 2 * stride + j) * 2 + i % 2] = weight(j, i);
        affine_.paired_weights = pairs;
    }

    bool computes_tiles(const Rows& rows) const override {
        return reader_.reads_tiles() && !rows.is_sparse();
    }

    bool compute(const Batch<float>& batch, float* out) const override {
        const Rows& rows = batch.rows;
        const bool is_narrowed = batch.is_tile() && &batch.layout != &kernels_.tile;
        const simd::Int8Kernels& kernels = is_narrowed ? narrower_ : widest_;
        if (!batch.is_tile())
            std::fill_n(out + padded(n_outputs_) - simd::max_lanes, simd::max_lanes, 0.0f);
        if (rows.is_sparse() &&
            (rows.row_start(batch.first + 1) - rows.row_start(batch.first)) * gather_cost <
                n_inputs_)
            return sparse_row(batch, out);

        std::int16_t* q = quantized_.in(batch.scratch);
        simd::Upcoming upcoming = batch.is_tile() ? batch.upcoming() : simd::Upcoming{q, 0};
        if (quantizer_.byte_gain && batch.holds<std::uint8_t>()) {
            kernels.scale_bytes(quantizer_, batch.in_place<std::uint8_t>(), q);
        } else {
            const auto early = std::size_t(float(upcoming.n_bytes) * share_of_quantizing_);
            if (!kernels.quantize(quantizer_, reader_.read(batch), q, {upcoming.start, early}))
                return false;
            upcoming = {static_cast<const char*>(upcoming.start) + early, upcoming.n_bytes - early};
        }
        if (batch.is_tile())
            kernels.tile(affine_, q, batch.n, spare_.in(batch.scratch), out, upcoming);
        else
            (affine_.paired_weights ? kernels.narrow_row : kernels.row)(affine_, q, out);
        return true;
    }

    std::int32_t quantize_value(std::size_t input, float value) const {
        constexpr float limit = Weights::input_limit;
        const float scaled = (value - offset_[input]) * gain_[input];
        return std::int32_t(std::nearbyint(scaled >= -limit ? std::min(scaled, limit) : -limit));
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
            const std::int32_t change = quantize_value(i, values[i]) - quantize_value(i, 0);
            values[i] = 0;
            for (std::size_t j = 0; j < n_outputs_; ++j) sums[j] += change * weight(j, i);
        }
        for (std::size_t j = 0; j < n_outputs_; ++j) out[j] = float(sums[j]) * scale_[j] + bias_[j];
        return true;
    }

    const simd::Int8Kernels& widest_ = simd::active_table<simd::Int8Kernels, true>();
    const simd::Int8Kernels& narrower_ = simd::narrower_table<simd::Int8Kernels, true>();
    std::size_t n_inputs_;
    // Of a tile's time. Memory is fetched all along, or a model with few outputs would wait for it.
    float share_of_quantizing_ = 16 / (16 + float(n_outputs_));
    std::vector<float> offset_, gain_, scale_, bias_;
    std::vector<std::int16_t> byte_gain_, wide_weights_, paired_weights_;
    std::vector<std::int32_t> weight_sums_;
    std::vector<std::int64_t> sums_at_zero_;
    simd::Quantizer quantizer_;
    simd::Int8Affine affine_;
    Buffer<std::int64_t> sums_;
    Buffer<float> values_;
    Buffer<std::int16_t> quantized_, spare_;
};

}  // namespace

std::unique_ptr<OutputStage<float>> int8_stage(const Model& model, Int8Weights weights,
                                               ScratchLayout& layout) {
    return std::make_unique<Int8Stage>(model, weights, layout);
}

}  // namespace ecoc::detail
