// Gathers the kernels for the vec_*.hpp included before it.
//
// All of them are in an anonymous namespace and use no standard-library function template: the
// linker would keep one copy of a shared inline function, and it might be the AVX2 one.
#pragma once

#include "simd/int8_kernels.hpp"
#include "simd/map_kernels.hpp"
#include "simd/score_kernels.hpp"

namespace ecoc::simd {
namespace {

template <class T>
constexpr Kernels<T> real_kernels = {
    tile_rows<T>, transpose<T>, affine_tile<T>, affine_row<T>, add_sparse_row<T>,
    dot<T>,       map_tile<T>,  map_row<T>,     sum_tile<T>,   map_and_sum_tile<T>,
    sum_row<T>,   vote_tile<T>, vote_row<T>,    best_tile<T>,  best_row<T>,
    leads_tile<T>};

constexpr KernelTable kernel_table = {real_kernels<float>,
                                      real_kernels<double>,
                                      {quantize, scale_bytes, affine_four, int8_affine_row}};

}  // namespace
}  // namespace ecoc::simd
