#include "simd/vec_avx2.hpp"
// The vector types come first.
#include "learners/sparse/sweep_kernel.hpp"

void ecoc::sparse::sweep_avx2(const Sweep& sweep) { run_sweep(sweep); }
