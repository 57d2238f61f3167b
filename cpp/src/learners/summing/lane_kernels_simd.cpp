#include "learners/summing/lane_kernels.hpp"
#include "simd/vec.hpp"

namespace ecoc::learners {
namespace {

using std::size_t;

constexpr std::int64_t values_ahead = 24;

// The little that the loops ask of a vector, for a lane alone.
struct Single {
    static constexpr size_t lanes = 1;
    double value;
    static Single all(double x) { return {x}; }
    static Single load(const double* from) { return {*from}; }
    void store(double* to) const { *to = value; }
    Single operator+(Single other) const { return {value + other.value}; }
    Single operator*(Single other) const { return {value * other.value}; }
};

// They multiply and add apart, so that V rounds as Single does.
template <class V, size_t Width, class T>
struct Loops {
    static constexpr size_t n_vectors = Width / V::lanes;

    // Calls visit(a feature's lanes, its value), and meanwhile fetches later features' lanes.
    template <class Lane, class Visit>
    static void along_row(const LaneRows& rows, size_t row, Lane* interleaved, Visit visit) {
        const auto* const values = static_cast<const T*>(rows.values);
        const std::int32_t* const features = rows.features;
        const std::int64_t all = rows.starts[rows.rows[rows.count - 1] + 1];
        for (std::int64_t p = rows.starts[row], end = rows.starts[row + 1]; p < end; ++p) {
            if (p + values_ahead < all)
                simd::prefetch(interleaved + size_t(features[p + values_ahead]) * Width);
            visit(interleaved + size_t(features[p]) * Width, V::all(double(values[p])));
        }
    }

    static void multiply(const LaneRows& rows, const double* interleaved, double* products) {
        for (size_t r = 0; r < rows.count; ++r) {
            V sums[n_vectors];
            for (V& sum : sums) sum = V::all(0);
            along_row(rows, rows.rows[r], interleaved, [&](const double* weights, V value) {
                for (size_t v = 0; v < n_vectors; ++v)
                    sums[v] = sums[v] + V::load(weights + v * V::lanes) * value;
            });
            for (size_t v = 0; v < n_vectors; ++v)
                sums[v].store(products + rows.rows[r] * Width + v * V::lanes);
        }
    }

    static void add_rows(const LaneRows& rows, const double* factors, double* interleaved) {
        for (size_t r = 0; r < rows.count; ++r) {
            V own[n_vectors];
            for (size_t v = 0; v < n_vectors; ++v)
                own[v] = V::load(factors + rows.rows[r] * Width + v * V::lanes);
            along_row(rows, rows.rows[r], interleaved, [&](double* sums, V value) {
                for (size_t v = 0; v < n_vectors; ++v, sums += V::lanes)
                    (V::load(sums) + own[v] * value).store(sums);
            });
        }
    }
};

template <class Call>
void with_loops(const LaneRows& rows, Call call) {
    using V = simd::Vec<double>;
    if (rows.is_alone)
        rows.is_float ? call(Loops<Single, 1, float>{}) : call(Loops<Single, 1, double>{});
    else if (rows.is_float)
        call(Loops<V, columns_together, float>{});
    else
        call(Loops<V, columns_together, double>{});
}

void multiply(const LaneRows& rows, const double* interleaved, double* products) {
    with_loops(rows, [&](auto loops) { loops.multiply(rows, interleaved, products); });
}

void add_rows(const LaneRows& rows, const double* factors, double* interleaved) {
    with_loops(rows, [&](auto loops) { loops.add_rows(rows, factors, interleaved); });
}

constexpr LaneKernels table{multiply, add_rows};

}  // namespace
}  // namespace ecoc::learners

template <>
const ecoc::learners::LaneKernels&
ecoc::simd::table_for<ecoc::learners::LaneKernels, ecoc::simd::compiled_set>() {
    return learners::table;
}
