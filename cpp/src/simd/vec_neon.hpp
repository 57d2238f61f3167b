// The vector types of vec_portable.hpp, for AArch64.
#pragma once

#include <arm_neon.h>
#include <math.h>

#include <cstddef>
#include <cstdint>

namespace ecoc::simd {
namespace {

template <class T>
struct Vec;

template <>
struct Vec<float> {
    static constexpr std::size_t lanes = 4;
    float32x4_t v;

    static Vec load(const float* p) { return {vld1q_f32(p)}; }
    static Vec gather(const float* p, const std::uint32_t* at) {
        const float values[] = {p[at[0]], p[at[1]], p[at[2]], p[at[3]]};
        return load(values);
    }
    static Vec all(float value) { return {vdupq_n_f32(value)}; }
    void store(float* p) const { vst1q_f32(p, v); }
    void store_truncated(std::int32_t* p) const { vst1q_s32(p, vcvtq_s32_f32(v)); }

    friend Vec operator+(Vec a, Vec b) { return {vaddq_f32(a.v, b.v)}; }
    friend Vec operator-(Vec a, Vec b) { return {vsubq_f32(a.v, b.v)}; }
    friend Vec operator*(Vec a, Vec b) { return {vmulq_f32(a.v, b.v)}; }
    friend Vec operator/(Vec a, Vec b) { return {vdivq_f32(a.v, b.v)}; }
    friend Vec mul_add(Vec a, Vec b, Vec c) { return {vfmaq_f32(c.v, a.v, b.v)}; }
    friend Vec min(Vec a, Vec b) { return {vminq_f32(a.v, b.v)}; }
    friend Vec max(Vec a, Vec b) { return {vmaxq_f32(a.v, b.v)}; }
    friend Vec if_at_least(Vec a, Vec b, Vec yes, Vec no) {
        return {vbslq_f32(vcgeq_f32(a.v, b.v), yes.v, no.v)};
    }
    friend unsigned at_least_bits(Vec a, Vec b) {
        const std::uint32_t places[] = {1, 2, 4, 8};
        return vaddvq_u32(vandq_u32(vcgeq_f32(a.v, b.v), vld1q_u32(places)));
    }
    Vec largest() const { return all(vmaxvq_f32(v)); }
    Vec low_bits_as_exponent() const {
        return {vreinterpretq_f32_u32(vshlq_n_u32(vreinterpretq_u32_f32(v), 23))};
    }

    static void transpose(const float* in, std::ptrdiff_t in_stride, float* out,
                          std::size_t out_stride) {
        const float32x4x2_t even = vzipq_f32(vld1q_f32(in), vld1q_f32(in + 2 * in_stride));
        const float32x4x2_t odd =
            vzipq_f32(vld1q_f32(in + in_stride), vld1q_f32(in + 3 * in_stride));
        for (int half = 0; half < 2; ++half, out += 2 * out_stride) {
            vst1q_f32(out, vzip1q_f32(even.val[half], odd.val[half]));
            vst1q_f32(out + out_stride, vzip2q_f32(even.val[half], odd.val[half]));
        }
    }
};

template <>
struct Vec<double> {
    static constexpr std::size_t lanes = 2;
    float64x2_t v;

    static Vec load(const double* p) { return {vld1q_f64(p)}; }
    static Vec gather(const double* p, const std::uint32_t* at) {
        const double values[] = {p[at[0]], p[at[1]]};
        return load(values);
    }
    static Vec all(double value) { return {vdupq_n_f64(value)}; }
    void store(double* p) const { vst1q_f64(p, v); }
    void store_truncated(std::int32_t* p) const { vst1_s32(p, vmovn_s64(vcvtq_s64_f64(v))); }

    friend Vec operator+(Vec a, Vec b) { return {vaddq_f64(a.v, b.v)}; }
    friend Vec operator-(Vec a, Vec b) { return {vsubq_f64(a.v, b.v)}; }
    friend Vec operator*(Vec a, Vec b) { return {vmulq_f64(a.v, b.v)}; }
    friend Vec operator/(Vec a, Vec b) { return {vdivq_f64(a.v, b.v)}; }
    friend Vec mul_add(Vec a, Vec b, Vec c) { return {vfmaq_f64(c.v, a.v, b.v)}; }
    friend Vec min(Vec a, Vec b) { return {vminq_f64(a.v, b.v)}; }
    friend Vec max(Vec a, Vec b) { return {vmaxq_f64(a.v, b.v)}; }
    friend Vec if_at_least(Vec a, Vec b, Vec yes, Vec no) {
        return {vbslq_f64(vcgeq_f64(a.v, b.v), yes.v, no.v)};
    }
    friend unsigned at_least_bits(Vec a, Vec b) {
        const std::uint64_t places[] = {1, 2};
        return unsigned(vaddvq_u64(vandq_u64(vcgeq_f64(a.v, b.v), vld1q_u64(places))));
    }
    Vec largest() const { return all(vmaxvq_f64(v)); }
    Vec low_bits_as_exponent() const {
        return {vreinterpretq_f64_u64(vshlq_n_u64(vreinterpretq_u64_f64(v), 52))};
    }

    static void transpose(const double* in, std::ptrdiff_t in_stride, double* out,
                          std::size_t out_stride) {
        const float64x2_t first = vld1q_f64(in), second = vld1q_f64(in + in_stride);
        vst1q_f64(out, vzip1q_f64(first, second));
        vst1q_f64(out + out_stride, vzip2q_f64(first, second));
    }
};

inline float scalar_mul_add(float a, float b, float c) { return ::fmaf(a, b, c); }
inline double scalar_mul_add(double a, double b, double c) { return ::fma(a, b, c); }
inline unsigned count_bits(std::uint64_t bits) { return vaddv_u8(vcnt_u8(vcreate_u8(bits))); }
inline void prefetch(const void*) {}

struct Shorts {
    int16x8_t low, high;

    static Shorts load(const std::int16_t* p) { return {vld1q_s16(p), vld1q_s16(p + 8)}; }
    static Shorts load(const std::int8_t* p) {
        return {vmovl_s8(vld1_s8(p)), vmovl_s8(vld1_s8(p + 8))};
    }
    static Shorts load(const std::uint8_t* p) {
        return {vreinterpretq_s16_u16(vmovl_u8(vld1_u8(p))),
                vreinterpretq_s16_u16(vmovl_u8(vld1_u8(p + 8)))};
    }
    void store(std::int16_t* p) const {
        vst1q_s16(p, low);
        vst1q_s16(p + 8, high);
    }
    friend Shorts operator*(Shorts a, Shorts b) {
        return {vmulq_s16(a.low, b.low), vmulq_s16(a.high, b.high)};
    }
};

struct DotSum {
    int32x4_t v = vdupq_n_s32(0);

    void add(Shorts a, Shorts b) {
        v = vmlal_high_s16(vmlal_s16(v, vget_low_s16(a.low), vget_low_s16(b.low)), a.low, b.low);
        v = vmlal_high_s16(vmlal_s16(v, vget_low_s16(a.high), vget_low_s16(b.high)), a.high,
                           b.high);
    }
    static void add_totals(DotSum a, DotSum b, DotSum c, DotSum d, float* out) {
        const int32x4_t totals = vpaddq_s32(vpaddq_s32(a.v, b.v), vpaddq_s32(c.v, d.v));
        vst1q_f32(out, vaddq_f32(vld1q_f32(out), vcvtq_f32_s32(totals)));
    }
};

}  // namespace
}  // namespace ecoc::simd
