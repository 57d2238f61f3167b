#include "simd/vec_portable.hpp"
// The vector types come first.
#include "simd/kernel_table.hpp"

const ecoc::simd::KernelTable ecoc::simd::portable_kernels = kernel_table;
