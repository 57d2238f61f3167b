// The vector types of vec_portable.hpp, for AArch64.
#pragma once

#include <arm_neon.h>
#include <math.h>

#include <cstddef>
#include <cstdint>

namespace ecoc::simd {
namespace {

constexpr std::size_t n_registers = 32;

template <class T>
struct Vec;

template <class T>
Vec<T> load_padded(const T* p, std::size_t n) {
    T values[Vec<T>::lanes];
    for (std::size_t i = 0; i < Vec<T>::lanes; ++i) values[i] = i < n ? p[i] : T(0);
    return Vec<T>::load(values);
}

template <class T>
void store_part(Vec<T> vector, T* p, std::size_t n) {
    T values[Vec<T>::lanes];
    vector.store(values);
    for (std::size_t i = 0; i < Vec<T>::lanes; ++i)
        if (i < n) p[i] = values[i];
}

template <>
struct Vec<float> {
    static constexpr std::size_t lanes = 4, strip = 4;
    float32x4_t v;

    static Vec load(const float* p) { return {vld1q_f32(p)}; }
    static Vec load(const double* p) {
        return {vcvt_high_f32_f64(vcvt_f32_f64(vld1q_f64(p)), vld1q_f64(p + 2))};
    }
    static Vec load_first(const float* p, std::size_t n) { return load_padded(p, n); }
    static Vec gather(const float* p, const std::uint32_t* at) {
        const float values[] = {p[at[0]], p[at[1]], p[at[2]], p[at[3]]};
        return load(values);
    }
    static Vec all(float value) { return {vdupq_n_f32(value)}; }
    void store(float* p) const { vst1q_f32(p, v); }
    void store_first(float* p, std::size_t n) const { store_part(*this, p, n); }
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
    friend Vec if_equal(Vec a, Vec b, Vec yes) {
        return {vbslq_f32(vceqq_f32(a.v, b.v), yes.v, vdupq_n_f32(0))};
    }
    Vec root() const { return {vsqrtq_f32(v)}; }
    float total() const { return vaddvq_f32(v); }
    Vec largest() const { return all(vmaxvq_f32(v)); }
    Vec low_bits_as_exponent() const {
        return {vreinterpretq_f32_u32(vshlq_n_u32(vreinterpretq_u32_f32(v), 23))};
    }

    template <class RowAt>
    static void transpose(RowAt row_at, Vec (&columns)[strip]) {
        const float32x4x2_t even = vzipq_f32(vld1q_f32(row_at(0)), vld1q_f32(row_at(2)));
        const float32x4x2_t odd = vzipq_f32(vld1q_f32(row_at(1)), vld1q_f32(row_at(3)));
        for (std::size_t half = 0; half < 2; ++half) {
            columns[2 * half] = {vzip1q_f32(even.val[half], odd.val[half])};
            columns[2 * half + 1] = {vzip2q_f32(even.val[half], odd.val[half])};
        }
    }
};

template <>
struct Vec<double> {
    static constexpr std::size_t lanes = 2, strip = 2;
    float64x2_t v;

    static Vec load(const double* p) { return {vld1q_f64(p)}; }
    static Vec load(const float* p) { return {vcvt_f64_f32(vld1_f32(p))}; }
    static Vec load_first(const double* p, std::size_t n) { return load_padded(p, n); }
    static Vec gather(const double* p, const std::uint32_t* at) {
        const double values[] = {p[at[0]], p[at[1]]};
        return load(values);
    }
    static Vec all(double value) { return {vdupq_n_f64(value)}; }
    void store(double* p) const { vst1q_f64(p, v); }
    void store_first(double* p, std::size_t n) const { store_part(*this, p, n); }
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
    friend Vec if_equal(Vec a, Vec b, Vec yes) {
        return {vbslq_f64(vceqq_f64(a.v, b.v), yes.v, vdupq_n_f64(0))};
    }
    double total() const { return vaddvq_f64(v); }
    static Vec totals(const Vec* vectors) { return {vpaddq_f64(vectors[0].v, vectors[1].v)}; }
    Vec largest() const { return all(vmaxvq_f64(v)); }
    Vec low_bits_as_exponent() const {
        return {vreinterpretq_f64_u64(vshlq_n_u64(vreinterpretq_u64_f64(v), 52))};
    }

    template <class RowAt>
    static void transpose(RowAt row_at, Vec (&columns)[strip]) {
        const float64x2_t first = vld1q_f64(row_at(0)), second = vld1q_f64(row_at(1));
        columns[0] = {vzip1q_f64(first, second)};
        columns[1] = {vzip2q_f64(first, second)};
    }
};

inline float scalar_mul_add(float a, float b, float c) { return ::fmaf(a, b, c); }
inline double scalar_mul_add(double a, double b, double c) { return ::fma(a, b, c); }
inline unsigned count_bits(std::uint64_t bits) { return vaddv_u8(vcnt_u8(vcreate_u8(bits))); }
inline void prefetch(const void*) {}
inline void prefetch_far(const void*) {}

}  // namespace
}  // namespace ecoc::simd
