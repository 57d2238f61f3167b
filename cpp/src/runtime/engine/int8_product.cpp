#include "runtime/engine/int8_product.hpp"

#include <numeric>

namespace ecoc::detail {

ECOC_SETUP Int8Product::Int8Product(const Weights& weights, ScratchLayout& layout)
    : offset_(padded_copy<float>(weights.input_offset)),
      gain_(padded_copy<float>(weights.input_gain)),
      scale_(padded_copy<float>(weights.output_scale)),
      bias_(padded_copy<float>(weights.bias)),
      quantizer_{offset_.data(), gain_.data(), nullptr, weights.n_inputs},
      affine_{std::get<Int8Weights>(weights.kind()).values,
              scale_.data(),
              bias_.data(),
              weights.n_inputs,
              weights.n_outputs,
              nullptr,
              nullptr,
              nullptr} {
    constexpr std::size_t most_paired_inputs = 128, most_copied_weights = 65536;
    const std::size_t length = round_up(weights.n_inputs, simd::short_lanes);
    const std::size_t tile = length <= most_tiled_inputs ? tile_length<float>(length) : 0;
    quantized_ = layout.reserve<std::int16_t>(std::max(length, tile));
    spare_ = layout.reserve<std::int16_t>(2 * tile);
    prepare_bytes();
    if (simd::active_instruction_set() == simd::InstructionSet::neon_dot) sum_weights();
    if (weights.n_bytes() > most_copied_weights) return;
    std::int16_t* wide = aligned_zeros(wide_weights_, weights.n_bytes() + 1);
    std::copy_n(affine_.weights, weights.n_bytes(), wide);
    affine_.wide_weights = wide;
    if (weights.n_inputs <= most_paired_inputs) pair_weights();
}

ECOC_SETUP Int8Product::~Int8Product() = default;

ECOC_SETUP void Int8Product::prepare_bytes() {
    for (std::size_t i = 0; i < quantizer_.n; ++i)
        if (offset_[i] != 0 || std::abs(gain_[i]) * 255 > Weights::input_limit ||
            gain_[i] != float(int(gain_[i])))
            return;
    byte_gain_ = padded_copy<std::int16_t>(gain_);
    quantizer_.byte_gain = byte_gain_.data();
}

ECOC_SETUP void Int8Product::sum_weights() {
    constexpr std::size_t run = simd::exact_inputs;
    const std::size_t d = affine_.n_inputs, L = affine_.n_outputs;
    weight_sums_ = std::vector<std::int32_t>(round_up(d, run) / run * L);
    for (std::size_t at = 0; at < weight_sums_.size(); ++at) {
        const std::size_t begin = at / L * run;
        const std::int8_t* first = affine_.weights + at % L * d + begin;
        weight_sums_[at] = std::accumulate(first, first + std::min(run, round_up(d, 4) - begin), 0);
    }
    affine_.weight_sums = weight_sums_.data();
}

ECOC_SETUP void Int8Product::pair_weights() {
    const std::size_t d = affine_.n_inputs, stride = padded(affine_.n_outputs);
    std::int16_t* pairs = aligned_zeros(paired_weights_, round_up(d, 2) * stride);
    for (std::size_t j = 0; j < affine_.n_outputs; ++j)
        for (std::size_t i = 0; i < d; ++i)
            pairs[(i / 2 * stride + j) * 2 + i % 2] = affine_.weights[j * d + i];
    affine_.paired_weights = pairs;
}

ECOC_SETUP Cost Int8Product::cost(std::size_t lanes) const {
    if (affine_.paired_weights) return Cost::of_product(affine_.n_inputs, affine_.n_outputs, lanes);
    const auto d = float(affine_.n_inputs), L = float(affine_.n_outputs);
    return {d * (3 + 0.55f * L) / float(lanes), d * (7 + 0.7f * L)};
}

const simd::Int8Kernels& Int8Product::kernels_for(const Batch<float>& batch) const {
    return batch.is_tile() && batch.layout.width < widest_tile_ ? narrower_ : widest_;
}

void Int8Product::multiply_row(const std::int16_t* q, float* out) const {
    std::fill_n(out + padded(affine_.n_outputs) - simd::max_lanes, simd::max_lanes, 0.0f);
    (affine_.paired_weights ? widest_.narrow_row : widest_.row)(affine_, q, out);
}

bool Int8Product::of_rows(const Batch<float>& batch, const RowReader<float>& reader,
                          float* out) const {
    const simd::Int8Kernels& kernels = kernels_for(batch);
    std::int16_t* q = quantized_.in(batch.scratch);
    simd::Upcoming upcoming = batch.is_tile() ? batch.upcoming() : simd::Upcoming{q, 0};
    if (quantizer_.byte_gain && batch.holds<std::uint8_t>()) {
        kernels.scale_bytes(quantizer_, batch.in_place<std::uint8_t>(), q);
    } else {
        // Quantising takes as long as 16 outputs do, and memory is fetched all along.
        const std::size_t early =
            upcoming.n_bytes ? upcoming.n_bytes * 16 / (16 + affine_.n_outputs) : 0;
        if (!kernels.quantize(quantizer_, reader.read(batch), q, {upcoming.start, early}))
            return false;
        upcoming = {static_cast<const char*>(upcoming.start) + early, upcoming.n_bytes - early};
    }
    if (batch.is_tile())
        kernels.tile(affine_, q, batch.n, spare_.in(batch.scratch), out, upcoming);
    else
        multiply_row(q, out);
    return true;
}

void Int8Product::of_arranged(const Batch<float>& batch, const float* in, float* out) const {
    std::int16_t* q = quantized_.in(batch.scratch);
    if (batch.is_tile()) return kernels_for(batch).arranged_tile(affine_, gain_[0], in, q, out);
    widest_.quantize(quantizer_, {in, 0, 1}, q, {q, 0});
    multiply_row(q, out);
}

}  // namespace ecoc::detail
