#include "simd/vec_neon.hpp"
// The vector types come first.
#include "simd/kernel_table.hpp"

const ecoc::simd::KernelTable ecoc::simd::neon_kernels = kernel_table;
