#include "learners/online/online_kernels.hpp"
#include "simd/algebra/vector_loops.hpp"

namespace ecoc::learners {
namespace {

using Floats = simd::Vec<float>;

void multiply(const float* const* weights, const std::uint32_t* inputs, const double* values,
              size_t n_values, size_t first, size_t count, float* outputs) {
    simd::for_each_block<8>(
        (count + Floats::lanes - 1) / Floats::lanes, [&](size_t vector, auto size) {
            constexpr size_t last = decltype(size)::value - 1;
            const size_t start = vector * Floats::lanes;
            const size_t n_last = simd::lesser(Floats::lanes, count - start - last * Floats::lanes);
            Floats sums[last + 1];
            for (Floats& sum : sums) sum = Floats::all(0);
            for (size_t p = 0; p < n_values; ++p) {
                const float* row = weights[inputs[p]] + first + start;
                const Floats value = Floats::all(float(values[p]));
                for (size_t v = 0; v != last; ++v)
                    sums[v] = mul_add(value, Floats::load(row + v * Floats::lanes), sums[v]);
                sums[last] = mul_add(value, Floats::load_first(row + last * Floats::lanes, n_last),
                                     sums[last]);
            }
            for (size_t v = 0; v != last; ++v) sums[v].store(outputs + start + v * Floats::lanes);
            sums[last].store_first(outputs + start + last * Floats::lanes, n_last);
        });
}

void exchange(double* column, double turn, double* sum, double gain, size_t count) {
    const V turns = V::all(turn), gains = V::all(gain);
    for_each_vector(0, count, [=](auto load, auto store) {
        const V entries = load(column), so_far = load(sum);
        store(mul_add(turns, so_far, entries), column);
        store(mul_add(gains, entries, so_far), sum);
    });
}

constexpr OnlineKernels table{multiply, exchange};

}  // namespace
}  // namespace ecoc::learners

template <>
const ecoc::learners::OnlineKernels&
ecoc::simd::table_for<ecoc::learners::OnlineKernels, ecoc::simd::compiled_set>() {
    return learners::table;
}
