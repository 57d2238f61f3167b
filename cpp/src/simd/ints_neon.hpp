// The integer vectors of ints_portable.hpp, for AArch64 with or without the dot product.
#pragma once

namespace ecoc::simd {
namespace {

struct Ints {
    int16x8_t v;

    static Ints load(const void* p) {
        return {vreinterpretq_s16_s8(vld1q_s8(static_cast<const std::int8_t*>(p)))};
    }
    static Ints all(std::int32_t word) { return {vreinterpretq_s16_s32(vdupq_n_s32(word))}; }
    static Ints widen(const std::int8_t* p) { return {vmovl_s8(vld1_s8(p))}; }
    static Ints widen(const std::uint8_t* p) {
        return {vreinterpretq_s16_u16(vmovl_u8(vld1_u8(p)))};
    }
    static Ints round(Vec<float> first, Vec<float> second) {
        return {vmovn_high_s32(vmovn_s32(vcvtnq_s32_f32(first.v)), vcvtnq_s32_f32(second.v))};
    }
    static Ints round_pairs(Vec<float> first, Vec<float> second) {
        return {vtrn1q_s16(vreinterpretq_s16_s32(vcvtnq_s32_f32(first.v)),
                           vreinterpretq_s16_s32(vcvtnq_s32_f32(second.v)))};
    }
    int8x16_t bytes() const { return vreinterpretq_s8_s16(v); }
    void store(void* p) const { vst1q_s8(static_cast<std::int8_t*>(p), bytes()); }
    Vec<float> real() const { return {vcvtq_f32_s32(vreinterpretq_s32_s16(v))}; }
    friend Ints operator*(Ints a, Ints b) { return {vmulq_s16(a.v, b.v)}; }
    friend Ints operator|(Ints a, Ints b) { return {vorrq_s16(a.v, b.v)}; }
    bool are_bytes() const { return vmaxvq_u16(vreinterpretq_u16_s16(v)) < 256; }
};

// The two products of a pair are kept apart until the end.
struct PairSums {
    int32x4_t low = vdupq_n_s32(0), high = vdupq_n_s32(0);

    int32x4_t lanes() const { return vpaddq_s32(low, high); }
    void add(Ints a, Ints b) {
        low = vmlal_s16(low, vget_low_s16(a.v), vget_low_s16(b.v));
        high = vmlal_high_s16(high, a.v, b.v);
    }
    Ints words() const { return {vreinterpretq_s16_s32(lanes())}; }
    static void add_totals(const PairSums (&sums)[4], float* out) {
        const int32x4_t totals = vpaddq_s32(vpaddq_s32(sums[0].lanes(), sums[1].lanes()),
                                            vpaddq_s32(sums[2].lanes(), sums[3].lanes()));
        vst1q_f32(out, vaddq_f32(vld1q_f32(out), vcvtq_f32_s32(totals)));
    }
};

#ifdef ECOC_MULTIPLIES_BYTES
/// As in ints_avx512.hpp, but the inputs are signed too.
struct QuadSums {
    int32x4_t v = vdupq_n_s32(0);

    /// Each less 128.
    static void store_low_bytes(Ints numbers, void* p) {
        vst1_s8(static_cast<std::int8_t*>(p), veor_s8(vmovn_s16(numbers.v), vdup_n_s8(-128)));
    }
    static void store_high_bytes(Ints numbers, void* p) {
        vst1_s8(static_cast<std::int8_t*>(p), vshrn_n_s16(numbers.v, 8));
    }
    /// 256 * high + low + rest. The parts may wrap round, so long as the whole doesn't.
    static Ints joined(Ints high, Ints low, std::int32_t rest) {
        const uint32x4_t both =
            vmlaq_n_u32(vreinterpretq_u32_s16(low.v), vreinterpretq_u32_s16(high.v), 256);
        return {vreinterpretq_s16_u32(vaddq_u32(both, vdupq_n_u32(std::uint32_t(rest))))};
    }

    void add(Ints inputs, Ints weights) { v = vdotq_s32(v, inputs.bytes(), weights.bytes()); }
    Ints words() const { return {vreinterpretq_s16_s32(v)}; }
};
#endif

}  // namespace
}  // namespace ecoc::simd
