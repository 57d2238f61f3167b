// No lane ever reads another, so a column gets the same bits in any lane of any block. The symbols
// are those of job.hpp; q is c times the stiffness.
#include "learners/sparse/sweep.hpp"
#include "simd/math.hpp"

namespace ecoc::learners {
namespace {

using V = simd::Vec<float>;

struct Step {
    V dual;  // the p that is best while the other rows stay
    V gap;   // the row's term of the duality gap, over c
};

inline V positive_part(V v) { return max(v, V::all(0)); }

inline Step squared_hinge_step(V margin, V p, V q) {
    const V slack = V::all(1) - margin;
    const V miss = positive_part(slack) - V::all(0.5f) * p;
    return {positive_part(p + (slack + slack - p) / (V::all(1) + q + q)),
            mul_add(miss, miss, p * positive_part(V::all(0) - slack))};
}

inline Step hinge_step(V margin, V p, V q) {
    const V slack = V::all(1) - margin;
    return {min(positive_part(p + slack / max(q, V::all(1e-20f))), V::all(1)),
            max(slack * (V::all(1) - p), (V::all(0) - slack) * p)};
}

inline V logistic_dual(V margin) {
    return V::all(1) / (V::all(1) + simd::exponential(min(margin, V::all(30))));
}

// The exact step is (wanted - p) / (1 + q h), for an h that p (1 - p) takes on the way. Its largest
// value there never overshoots, and needs no logarithm. Nor does the gap: the row's term is a
// Kullback-Leibler divergence, which the chi-squared one bounds.
inline Step logistic_step(V margin, V p, V q) {
    const V one = V::all(1), wanted = logistic_dual(margin), miss = wanted - p;
    const V nearest_half = min(max(V::all(0.5f), min(p, wanted)), max(p, wanted));
    return {p + miss / mul_add(q, nearest_half * (one - nearest_half), one),
            miss * miss / (wanted * max(one - wanted, V::all(1e-7f)))};
}

template <std::size_t Width>
struct Block {
    static constexpr std::size_t n = Width / V::lanes;
    V v[n];

    void clear() {
        for (std::size_t i = 0; i < n; ++i) v[i] = V::all(0);
    }

    void store(float* to) const {
        for (std::size_t i = 0; i < n; ++i) v[i].store(to + i * V::lanes);
    }

    void add_scaled_to(float* to, float scale) const {
        for (std::size_t i = 0; i < n; ++i, to += V::lanes)
            mul_add(v[i], V::all(scale), V::load(to)).store(to);
    }
};

template <std::size_t Width>
inline void find_outputs(const LaneRow& row, const Sweep& s, Block<Width>& sums) {
    sums.clear();
    for (std::int32_t e = 0; e < row.n_entries; ++e) {
        const float* weights = s.weights + std::size_t(row.entries[e].slot) * Width;
        const V value = V::all(row.entries[e].value);
        for (std::size_t i = 0; i < sums.n; ++i)
            sums.v[i] = mul_add(V::load(weights + i * V::lanes), value, sums.v[i]);
    }
    // Last, because it has to wait for the row before.
    for (std::size_t i = 0; i < sums.n; ++i)
        sums.v[i] = sums.v[i] + V::load(s.intercepts + i * V::lanes);
}

template <std::size_t Width>
inline void add_row(const LaneRow& row, const Block<Width>& amounts, const Sweep& s,
                    float LaneEntry::* value) {
    amounts.add_scaled_to(s.intercepts, s.bias_feature);
    for (std::int32_t e = 0; e < row.n_entries; ++e)
        amounts.add_scaled_to(s.weights + std::size_t(row.entries[e].slot) * Width,
                              row.entries[e].*value);
}

constexpr std::size_t line_bytes = 64;
// Fetching this many for every row spares the short ones a branch that can't be predicted.
constexpr std::size_t lines_of_a_short_row = 5;

template <std::size_t Width, void (*fetch)(const void*)>
inline void fetch_lanes(const float* table, std::size_t index) {
    for (std::size_t lane = 0; lane < Width; lane += line_bytes / sizeof(float))
        fetch(table + index * Width + lane);
}

template <void (*fetch)(const void*)>
inline void fetch_entries(const LaneRow& row, std::size_t first_line, std::size_t end_line) {
    const char* bytes = reinterpret_cast<const char*>(row.entries);
    const std::size_t n_bytes = std::size_t(row.n_entries) * sizeof(LaneEntry);
    for (std::size_t line = first_line; line < end_line; ++line)
        fetch(bytes + simd::lesser(line * line_bytes, n_bytes));
}

// Each stage of prefetching reads what the one before fetched. The first-level cache can wait for
// only a few lines at once, so whatever may come from memory goes to the second level first.
// Returning the row also keeps GCC from dropping the call as one without effect.
template <std::size_t Width>
inline LaneRow fetch_row(const Sweep& s, std::size_t visit) {
    const std::size_t* places = s.order + visit;
    simd::prefetch_far(s.rows + places[Sweep::lookahead]);
    simd::prefetch(s.rows + places[Sweep::lookahead / 2 + 2]);

    const LaneRow& later = s.rows[places[Sweep::lookahead / 2]];
    const std::size_t most_lines =
        std::size_t(later.n_entries) * sizeof(LaneEntry) / line_bytes + 2;
    fetch_entries<simd::prefetch_far>(later, 0, lines_of_a_short_row);
    fetch_entries<simd::prefetch_far>(later, lines_of_a_short_row, most_lines);
    fetch_lanes<Width, simd::prefetch_far>(s.duals, places[Sweep::lookahead / 2]);

    fetch_entries<simd::prefetch>(s.rows[places[3]], 0, 3);

    const LaneRow& soon = s.rows[places[2]];
    fetch_lanes<Width, simd::prefetch>(s.duals, places[2]);
    fetch_lanes<Width, simd::prefetch>(s.class_costs, std::size_t(soon.class_index));
    for (std::int32_t e = 0; e < soon.n_entries; ++e)
        fetch_lanes<Width, simd::prefetch_far>(s.weights, std::size_t(soon.entries[e].slot));
    return s.rows[places[0]];
}

inline V with_sign_of(V cost, V value) {
    return if_at_least(cost, V::all(0), value, V::all(0) - value);
}

template <std::size_t Width, Step (*step_of)(V, V, V)>
void descend(const Sweep s) {  // a copy, which stores to the weights can't alias
    Block<Width> gaps, dual_sums;
    gaps.clear();
    dual_sums.clear();
    for (std::size_t visit = 0; visit < s.n_visits; ++visit) {
        const LaneRow row = fetch_row<Width>(s, visit);
        const float* costs = s.class_costs + std::size_t(row.class_index) * Width;
        float* duals = s.duals + s.order[visit] * Width;
        Block<Width> block;  // the outputs, and then the changes of a y
        find_outputs(row, s, block);
        V largest_change = V::all(0);
        for (std::size_t i = 0, lane = 0; i < block.n; ++i, lane += V::lanes) {
            const V signed_cost = V::load(costs + lane) * V::all(row.weight);
            const V cost = max(signed_cost, V::all(0) - signed_cost);
            const V p = V::load(duals + lane);
            const Step step =
                step_of(with_sign_of(signed_cost, block.v[i]), p, cost * V::all(row.stiffness));
            const V next = if_at_least(V::load(s.moving + lane), V::all(1), step.dual, p);
            next.store(duals + lane);
            gaps.v[i] = mul_add(cost, step.gap, gaps.v[i]);
            dual_sums.v[i] = mul_add(cost, next, dual_sums.v[i]);
            block.v[i] = (next - p) * signed_cost;
            largest_change = max(largest_change, max(block.v[i], V::all(0) - block.v[i]));
        }
        const bool is_still = at_least_bits(V::all(0), largest_change) == (1u << V::lanes) - 1;
        if (!is_still) add_row(row, block, s, &LaneEntry::damped_value);
    }
    gaps.store(s.gaps);
    dual_sums.store(s.dual_sums);
}

template <std::size_t Width>
void prepare(const Sweep s) {
    for (std::size_t visit = 0; visit < s.n_visits; ++visit) {
        const LaneRow row = fetch_row<Width>(s, visit);
        const float* costs = s.class_costs + std::size_t(row.class_index) * Width;
        float* duals = s.duals + s.order[visit] * Width;
        if (s.kind == SweepKind::add_duals) {
            Block<Width> amounts;
            for (std::size_t i = 0; i < amounts.n; ++i)
                amounts.v[i] = V::load(duals + i * V::lanes) *
                               (V::load(costs + i * V::lanes) * V::all(row.weight));
            add_row(row, amounts, s, &LaneEntry::value);
            continue;
        }
        Block<Width> block;
        find_outputs(row, s, block);
        for (std::size_t i = 0; i < block.n; ++i) {
            const V margin = with_sign_of(V::load(costs + i * V::lanes), block.v[i]);
            block.v[i] = s.kind == SweepKind::guess_logistic
                             ? logistic_dual(margin)
                             : V::all(2) * positive_part(V::all(1) - margin);
        }
        block.store(duals);
    }
}

template <std::size_t Width>
void run_sweep(const Sweep& s) {
    if constexpr (Width > width_step) {
        if (s.width < Width) return run_sweep<Width - width_step>(s);
    }
    if constexpr (Width % V::lanes != 0) {
        // Padding would double a narrow block's memory. AVX2 rounds each lane as AVX-512 does.
        simd::table_for<SweepKernel, simd::InstructionSet::avx2>().run(s);
    } else {
        switch (s.kind) {
            case SweepKind::squared_hinge: return descend<Width, squared_hinge_step>(s);
            case SweepKind::hinge: return descend<Width, hinge_step>(s);
            case SweepKind::logistic: return descend<Width, logistic_step>(s);
            default: return prepare<Width>(s);
        }
    }
}

constexpr SweepKernel kernel{run_sweep<widest_block>};

}  // namespace
}  // namespace ecoc::learners

template <>
const ecoc::learners::SweepKernel&
ecoc::simd::table_for<ecoc::learners::SweepKernel, ecoc::simd::compiled_set>() {
    return learners::kernel;
}
