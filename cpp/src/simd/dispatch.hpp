// Chooses among the builds of a table of kernels.
//
// A source named *_simd.cpp is compiled once for each instruction set of the processor family. It
// includes vec.hpp, and defines table_for<Table, compiled_set>().
#pragma once

namespace ecoc::simd {

/// Within a family, each includes those before it. The two extensions multiply bytes, and only a
/// source named *_dot_simd.cpp is compiled for them.
enum class InstructionSet { portable, avx2, avx512, avx512_vnni, neon, neon_dot };

/// Decided once a process.
InstructionSet active_instruction_set();

template <class Table, InstructionSet>
const Table& table_for();

template <class Table, bool has_dot_builds = false>
const Table& active_table() {
    using Set = InstructionSet;
    switch (active_instruction_set()) {
#if defined(ECOC_FAMILY_X86)
        case Set::avx2: return table_for<Table, Set::avx2>();
        case Set::avx512: return table_for<Table, Set::avx512>();
        case Set::avx512_vnni:
            return table_for<Table, (has_dot_builds ? Set::avx512_vnni : Set::avx512)>();
#elif defined(ECOC_FAMILY_ARM)
        case Set::neon: return table_for<Table, Set::neon>();
        case Set::neon_dot: return table_for<Table, (has_dot_builds ? Set::neon_dot : Set::neon)>();
#endif
        default: return table_for<Table, Set::portable>();
    }
}

/// The same, but of AVX2 in place of AVX-512, for work too small to fill the wider vectors.
template <class Table, bool has_dot_builds = false>
const Table& narrower_table() {
#if defined(ECOC_FAMILY_X86)
    if (active_instruction_set() != InstructionSet::portable)
        return table_for<Table, InstructionSet::avx2>();
#endif
    return active_table<Table, has_dot_builds>();
}

}  // namespace ecoc::simd
