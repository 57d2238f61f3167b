#include "learners/online/online_kernels.hpp"
#include "simd/algebra/aligned_values.hpp"
#include "simd/algebra/vector_loops.hpp"

namespace ecoc::learners {
namespace {

using Floats = simd::Vec<float>;

// A vector that is loaded n values before the middle has a 1 in lane n.
constexpr double one_at_lanes[2 * most_lanes] = {0, 0, 0, 0, 0, 0, 0, 0, 1};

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

double project(const double* upper, const double* diagonal, const double* x, size_t size,
               double* image) {
    double variance = 0;
    for (size_t i = 0; i < size; upper += i++) {
        V sum = V::all(0);
        if (i < 16 * lanes)
            for_each_vector(0, i,
                            [&](auto load, auto) { sum = mul_add(load(upper), load(x), sum); });
        image[i] = x[i] + (i < 16 * lanes ? sum.total() : dot(upper, x, i));
        variance += diagonal[i] * image[i] * image[i];
    }
    return variance;
}

void add_curvature(double* upper, double* diagonal, const double* image, double curvature,
                   size_t size, double* direction) {
    // Whole vectors of the direction are stored, as loads must wait long for a partial store.
    for (size_t i = 0; i < size; i += lanes) V::all(0).store(direction + i);
    double total = 1, reciprocal = 1;
    for (size_t i = 0; i < size; upper += i++) {
        const double gain = diagonal[i] * image[i], before = total;
        if (gain == 0) continue;
        const V turn = V::all(-curvature * image[i] * reciprocal), gains = V::all(gain);
        total += curvature * gain * image[i];
        reciprocal = 1 / total;
        diagonal[i] *= before * reciprocal;
        size_t above = 0;
        for (; above + lanes <= i; above += lanes) {
            const V entries = V::load(upper + above), so_far = V::load(direction + above);
            mul_add(turn, so_far, entries).store(upper + above);
            mul_add(gains, entries, so_far).store(direction + above);
        }
        const size_t left = i - above;
        const V entries = V::load_first(upper + above, left), so_far = V::load(direction + above);
        mul_add(turn, so_far, entries).store_first(upper + above, left);
        mul_add(gains, entries + V::load(one_at_lanes + most_lanes - left), so_far)
            .store(direction + above);
    }
}

constexpr OnlineKernels table{multiply, project, add_curvature};

}  // namespace
}  // namespace ecoc::learners

template <>
const ecoc::learners::OnlineKernels&
ecoc::simd::table_for<ecoc::learners::OnlineKernels, ecoc::simd::compiled_set>() {
    return learners::table;
}
