#include "learners/common/vector_kernels.hpp"
#include "simd/algebra/vector_loops.hpp"
#include "simd/math.hpp"

namespace ecoc::learners {
namespace {

// For each set of a few lanes, its members in order and their number.
struct LaneSets {
    static constexpr size_t width = lesser(lanes, 4);
    size_t members[1 << width][width] = {};
    size_t sizes[1 << width] = {};

    constexpr LaneSets() {
        for (size_t set = 0; set < 1 << width; ++set)
            for (size_t lane = 0; lane < width; ++lane)
                if (set >> lane & 1) members[set][sizes[set]++] = lane;
    }
};
constexpr LaneSets lane_sets;

size_t find_differences(const double* values, const double* others, size_t count, size_t* places) {
    constexpr size_t width = LaneSets::width;
    size_t found = 0, first = 0;
    for_each_vector(0, count, [&](auto load, auto) {
        const V value = load(values), other = others ? load(others) : V::all(0);
        const unsigned unequal = ~(at_least_bits(value, other) & at_least_bits(other, value));
        for (size_t lane = 0; lane < lanes; lane += width, first += width) {
            const unsigned set = unequal >> lane & ((1 << width) - 1);
            for (size_t k = 0; k < width; ++k)
                places[found + k] = first + lane_sets.members[set][k];
            found += lane_sets.sizes[set];
        }
    });
    return found;
}

double ramp_loss(const Ramps& given, const double* margins, double* pulls, double* curvatures) {
    const Ramps ramps = given;  // a copy, which the stores can't alias
    const V zero = V::all(0), width = V::all(ramps.width);
    V loss = zero;
    for_each_vector(0, ramps.count, [&](auto load, auto store) {
        const V stiffness = load(ramps.stiffness), shortfall = load(ramps.targets) - load(margins);
        const V clamped = min(max(shortfall, zero), width), pull = stiffness * clamped;
        loss = mul_add(pull, mul_add(V::all(-0.5), clamped, shortfall), loss);
        store(pull, pulls);
        store(if_equal(clamped, shortfall, stiffness), curvatures);
    });
    return loss.total();
}

Slope ramp_slope(const Ramps& ramps, const double* margins, const double* changes, double step) {
    const V zero = V::all(0), width = V::all(ramps.width), back = V::all(-step);
    V first = zero, second = zero;
    for_each_vector(0, ramps.count, [&](auto load, auto) {
        const V change = load(changes), rate = load(ramps.stiffness) * change;
        const V shortfall = mul_add(back, change, load(ramps.targets) - load(margins));
        const V clamped = min(max(shortfall, zero), width);
        first = mul_add(rate, clamped, first);
        second = mul_add(rate, if_equal(clamped, shortfall, change), second);
    });
    return {-first.total(), second.total()};
}

struct Sigmoid {
    explicit Sigmoid(V margin) {
        const V one = V::all(1), minus_size = min(margin, V::all(0) - margin);
        odds = simd::exponential(max(minus_size, V::all(-300)));  // whose square is a normal number
        const V likelier = one / (one + odds);
        pull = likelier * max(odds, if_equal(minus_size, margin, one));
        curvature = odds * likelier * likelier;
    }

    V odds;  // of the less likely side
    V pull;
    V curvature;
};

double logistic_loss(const double* costs, size_t count, const double* margins, double* pulls,
                     double* curvatures) {
    V loss = V::all(0);
    for_each_vector(0, count, [&](auto load, auto store) {
        const V margin = load(margins), cost = load(costs);
        const Sigmoid at(margin);
        loss = mul_add(cost, simd::log_of_one_plus(at.odds) - min(margin, V::all(0)), loss);
        store(cost * at.pull, pulls);
        store(cost * at.curvature, curvatures);
    });
    return loss.total();
}

Slope logistic_slope(const double* costs, size_t count, const double* margins,
                     const double* changes, double step) {
    V first = V::all(0), second = V::all(0);
    for_each_vector(0, count, [&](auto load, auto) {
        const V change = load(changes), rate = load(costs) * change;
        const Sigmoid at(mul_add(V::all(step), change, load(margins)));
        first = mul_add(rate, at.pull, first);
        second = mul_add(rate * change, at.curvature, second);
    });
    return {-first.total(), second.total()};
}

constexpr VectorKernels table{
    [](const double* a, const double* b, size_t count) { return dot(a, b, count); },
    add_multiple<double>,
    find_differences,
    ramp_loss,
    ramp_slope,
    logistic_loss,
    logistic_slope};

}  // namespace
}  // namespace ecoc::learners

template <>
const ecoc::learners::VectorKernels&
ecoc::simd::table_for<ecoc::learners::VectorKernels, ecoc::simd::compiled_set>() {
    return learners::table;
}
