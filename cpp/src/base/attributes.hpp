// Hints to the compiler, which keep the runtime library small and its kernels quick.
#pragma once

#ifdef __GNUC__
/// Code that runs once for a model, and so is compiled for size.
#define ECOC_SETUP __attribute__((cold))
/// A function that isn't copied into its callers.
#define ECOC_APART __attribute__((noinline))
/// A short loop that must be written out, so that the array which it indexes stays in registers.
#define ECOC_UNROLLED _Pragma("GCC unroll 16")
#else
#define ECOC_UNROLLED
#define ECOC_SETUP
#define ECOC_APART
#endif
