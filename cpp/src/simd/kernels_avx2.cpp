#include "simd/vec_avx2.hpp"
// The vector types come first.
#include "simd/kernel_table.hpp"

const ecoc::simd::KernelTable ecoc::simd::avx2_kernels = kernel_table;
