#include "data/row_kernels.hpp"
#include "simd/algebra/vector_loops.hpp"

namespace ecoc {
namespace {

template <class T>
Magnitudes measure(const T* values, size_t count) {
    const V zero = V::all(0), one = V::all(1);
    V n_nonzeros = zero, largest = zero, faults = zero;
    for_each_vector(0, count, [&](auto load, auto) {
        const V value = load(values);
        n_nonzeros = n_nonzeros + (one - if_equal(value, zero, one));
        largest = max(largest, max(value, zero - value));
        faults = faults + (value - value);
    });
    double each[lanes], most = 0;
    largest.store(each);
    for (const double size : each) most = size > most ? size : most;
    return {size_t(n_nonzeros.total()), most + faults.total()};
}

constexpr RowKernels table{measure<float>, measure<double>};

}  // namespace
}  // namespace ecoc

template <>
const ecoc::RowKernels& ecoc::simd::table_for<ecoc::RowKernels, ecoc::simd::compiled_set>() {
    return table;
}
