#include "simd/vec_neon.hpp"
// The vector types come first.
#include "learners/sparse/sweep_kernel.hpp"

void ecoc::sparse::sweep_neon(const Sweep& sweep) { run_sweep(sweep); }
