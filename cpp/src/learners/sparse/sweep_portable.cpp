#include "simd/vec_portable.hpp"
// The vector types come first.
#include "learners/sparse/sweep_kernel.hpp"

void ecoc::sparse::sweep_portable(const Sweep& sweep) { run_sweep(sweep); }
