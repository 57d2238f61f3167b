#pragma once

#include "ecoc/model.hpp"
#include "runtime/engine/batch.hpp"
#include "simd/int8_kernels.hpp"

namespace ecoc::detail {

/// int8 weights, laid out for the kernels. It points into them.
class Int8Product {
public:
    Int8Product(const Weights& weights, ScratchLayout& layout);
    Int8Product(const Int8Product&) = delete;
    Int8Product& operator=(const Int8Product&) = delete;
    ~Int8Product();

    const simd::Quantizer& quantizer() const { return quantizer_; }
    const simd::Int8Affine& affine() const { return affine_; }
    Cost cost(std::size_t lanes) const;

    /// The outputs for a batch's own rows. False if one isn't finite.
    bool of_rows(const Batch<float>& batch, const RowReader<float>& reader, float* out) const;
    /// For finite inputs in the batch's layout. They must have one gain, and no offset.
    void of_arranged(const Batch<float>& batch, const float* in, float* out) const;

private:
    void prepare_bytes();
    void sum_weights();
    void pair_weights();
    const simd::Int8Kernels& kernels_for(const Batch<float>& batch) const;
    void multiply_row(const std::int16_t* q, float* out) const;

    const simd::Int8Kernels& widest_ = simd::active_table<simd::Int8Kernels, true>();
    const simd::Int8Kernels& narrower_ = simd::narrower_table<simd::Int8Kernels, true>();
    std::size_t widest_tile_ = simd::kernels_for<float>().tile.width;
    std::vector<float> offset_, gain_, scale_, bias_;
    std::vector<std::int16_t> byte_gain_, wide_weights_, paired_weights_;
    std::vector<std::int32_t> weight_sums_;
    simd::Quantizer quantizer_;
    simd::Int8Affine affine_;
    Buffer<std::int16_t> quantized_, spare_;
};

}  // namespace ecoc::detail
