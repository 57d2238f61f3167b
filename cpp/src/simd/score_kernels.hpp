// Summing a plan's terms into class scores, and finding the best. Included after a vec_*.hpp.
#pragma once

#include "simd/map_kernels.hpp"

namespace ecoc::simd {
namespace {

template <class T, class Function>
void sum_through(const SparseSum<T>& sum, const T* in, T* scores, Function through) {
    using V = Vec<T>;
    struct Halves {
        V low, high;
    };
    const auto product = [&sum, in, through](std::size_t k) {
        Halves total{V::all(0), V::all(0)};
        for (std::size_t p = sum.starts[k], end = sum.starts[k + 1]; p < end; ++p) {
            const std::size_t j = sum.columns[p];
            const T* values = in + j * tile_rows<T>;
            const V coefficient = V::all(sum.coefficients[p]);
            total.low = mul_add(through(V::load(values), j), coefficient, total.low);
            total.high = mul_add(through(V::load(values + V::lanes), j), coefficient, total.high);
        }
        return total;
    };
    const Halves shared = product(sum.n_classes);
    for (std::size_t k = 0; k < sum.n_classes; ++k, scores += tile_rows<T>) {
        const Halves own = product(k);
        (V::load(scores) + (own.low + shared.low)).store(scores);
        (V::load(scores + V::lanes) + (own.high + shared.high)).store(scores + V::lanes);
    }
}

template <class T>
void sum_tile(const SparseSum<T>& sum, const T* in, T* scores) {
    sum_through(sum, in, scores, [](Vec<T> value, std::size_t) { return value; });
}

template <class T>
void map_and_sum_tile(const Mapping<T>& mapping, const SparseSum<T>& sum, const T* in, T* scores) {
    using V = Vec<T>;
    with_piecewise_map<T>(mapping.map, [&](auto map) {
        sum_through(sum, in, scores,
                    [map, scale = mapping.scale, shift = mapping.shift](V value, std::size_t j) {
                        return map(mul_add(value, V::all(scale[j]), V::all(shift[j])));
                    });
    });
}

template <class T>
void sum_row(const SparseSum<T>& sum, const GroupedSum<T>& groups, const T* in, T* scores) {
    using V = Vec<T>;
    const std::size_t n_classes = sum.n_classes;
    T shared = 0;
    for (std::size_t p = sum.starts[n_classes]; p < sum.starts[n_classes + 1]; ++p)
        shared = scalar_mul_add(in[sum.columns[p]], sum.coefficients[p], shared);
    const std::size_t* starts = groups.starts;
    for (std::size_t k = 0; k < n_classes; k += V::lanes, ++starts) {
        V own = V::all(0);
        for (std::size_t p = starts[0]; p < starts[1]; p += V::lanes) {
            const std::uint32_t* columns = groups.columns + p;
            constexpr std::uint32_t mark = GroupedSum<T>::consecutive;
            const V values =
                *columns & mark ? V::load(in + (*columns ^ mark)) : V::gather(in, columns);
            own = mul_add(values, V::load(groups.coefficients + p), own);
        }
        (V::load(scores + k) + (own + V::all(shared))).store(scores + k);
    }
}

/// A count for each row of a tile. An instruction set may pack them tighter, as a PackedTally.
template <class T>
struct WideTally {
    using V = Vec<T>;
    static constexpr std::size_t size = tile_rows<T>;  // in values of T
    V low = V::all(0), high = V::all(0);

    /// Minus one for each margin that isn't negative.
    static WideTally of_signs(V first, V second) {
        const V zero = V::all(0), minus_one = V::all(-1);
        return {if_at_least(first, zero, minus_one, zero),
                if_at_least(second, zero, minus_one, zero)};
    }
    static WideTally load(const T* p) { return {V::load(p), V::load(p + V::lanes)}; }
    void store(T* p) const {
        low.store(p);
        high.store(p + V::lanes);
    }
    WideTally operator+(WideTally other) const { return {low + other.low, high + other.high}; }
    WideTally operator-(WideTally other) const { return {low - other.low, high - other.high}; }
    V first() const { return low; }
    V second() const { return high; }
};

template <class T>
WideTally<T> tally_for(Vec<T>) {
    return {};
}

template <class T>
void vote_tile(const Votes<T>& votes, const T* margins, T* signs, T* scores) {
    using V = Vec<T>;
    using Tally = decltype(tally_for(V{}));
    for (std::size_t j = 0, n = votes.n_columns; j < n; ++j, margins += tile_rows<T>)
        Tally::of_signs(V::load(margins), V::load(margins + V::lanes))
            .store(signs + j * Tally::size);
    const auto count = [signs, columns = votes.columns](std::size_t p, std::size_t end) {
        const auto at = [&](std::size_t i) {
            return Tally::load(signs + columns[i] * Tally::size);
        };
        Tally total;
        for (; p + 4 <= end; p += 4)
            total = total + ((at(p) + at(p + 1)) + (at(p + 2) + at(p + 3)));
        for (; p < end; ++p) total = total + at(p);
        return total;
    };
    const V unit = V::all(votes.unit);
    const std::uint32_t* starts = votes.starts;
    for (std::size_t k = 0; k < votes.n_classes; ++k, starts += 2, scores += tile_rows<T>) {
        // From the score of margins that are all negative, each one that isn't moves it by two.
        const V base =
            V::all(T(std::int32_t(starts[2] - starts[1]) - std::int32_t(starts[1] - starts[0])));
        const Tally moves = count(starts[1], starts[2]) - count(starts[0], starts[1]);
        mul_add(unit, mul_add(V::all(2), moves.first(), base), V::load(scores)).store(scores);
        mul_add(unit, mul_add(V::all(2), moves.second(), base), V::load(scores + V::lanes))
            .store(scores + V::lanes);
    }
}

template <class T>
void vote_row(const Votes<T>& votes, const T* margins, std::uint64_t* signs, T* scores) {
    using V = Vec<T>;
    const std::size_t n_words = votes.n_words;
    for (std::size_t word = 0; word < n_words; ++word) {
        std::uint64_t bits = 0;
        for (std::size_t j = 0, n = lesser(64, votes.n_columns - 64 * word); j < n; j += V::lanes)
            bits |= std::uint64_t(at_least_bits(V::load(margins + 64 * word + j), V::all(0))) << j;
        signs[word] = bits;
    }
    const std::uint64_t* masks = votes.masks;
    for (std::size_t k = 0; k < votes.n_classes; ++k) {
        std::int32_t opposed = 0;
        for (std::size_t word = 0; word < n_words; ++word, masks += 2)
            opposed += std::int32_t(count_bits((signs[word] ^ masks[0]) & masks[1]));
        const auto n_votes = std::int32_t(votes.starts[2 * k + 2] - votes.starts[2 * k]);
        scores[k] += votes.unit * T(n_votes - 2 * opposed);
    }
}

template <class T>
bool is_finite(Vec<T> values) {
    return at_least_bits(values - values, Vec<T>::all(0)) == (1u << Vec<T>::lanes) - 1;
}

template <class T>
bool best_tile(const T* scores, std::size_t n_classes, std::int32_t* best) {
    using V = Vec<T>;
    V top[2] = {V::load(scores), V::load(scores + V::lanes)};
    V winner[2] = {V::all(0), V::all(0)}, total[2] = {top[0], top[1]};
    V index = V::all(0);
    for (std::size_t k = 1; k < n_classes; ++k) {
        index = index + V::all(1);
        for (std::size_t half = 0; half < 2; ++half) {
            const V score = V::load(scores + k * tile_rows<T> + half * V::lanes);
            winner[half] = if_at_least(top[half], score, winner[half], index);
            top[half] = max(top[half], score);
            total[half] = total[half] + score;
        }
    }
    winner[0].store_truncated(best);
    winner[1].store_truncated(best + V::lanes);
    return is_finite(total[0]) && is_finite(total[1]);
}

template <class T>
bool best_row(const T* scores, std::size_t n_classes, std::int32_t* best) {
    using V = Vec<T>;
    static constexpr T lane_numbers[max_lanes] = {0, 1, 2, 3, 4, 5, 6, 7};
    // The last vector's unused lanes repeat the first score, and so never come first.
    const std::size_t last = (n_classes - 1) / V::lanes * V::lanes;
    const V tail = if_at_least(V::load(lane_numbers), V::all(T(std::int32_t(n_classes - last))),
                               V::all(scores[0]), V::load(scores + last));
    V top = tail, total = tail;
    for (std::size_t k = 0; k < last; k += V::lanes) {
        top = max(top, V::load(scores + k));
        total = total + V::load(scores + k);
    }
    if (!is_finite(total)) return false;
    top = top.largest();
    // Gathering 64 comparisons before looking spares the branches that would be mispredicted.
    for (std::size_t first = 0;; first += 64) {
        std::uint64_t hits = 0;
        for (std::size_t k = first; k < first + 64 && k <= last; k += V::lanes)
            hits |= std::uint64_t(at_least_bits(V::load(scores + k), top)) << (k - first);
        if (hits == 0) continue;
        *best = std::int32_t(first + count_bits(~hits & (hits - 1)));
        return true;
    }
}

template <class T>
bool leads_tile(const T* scores, std::size_t n_classes, T lead) {
    using V = Vec<T>;
    for (std::size_t half = 0; half < 2; ++half, scores += V::lanes) {
        const V first = V::load(scores), second = V::load(scores + tile_rows<T>);
        V top = max(first, second), runner_up = min(first, second);
        for (std::size_t k = 2; k < n_classes; ++k) {
            const V score = V::load(scores + k * tile_rows<T>);
            runner_up = max(runner_up, min(top, score));
            top = max(top, score);
        }
        if (at_least_bits(V::all(lead), top - runner_up) != 0) return false;
    }
    return true;
}

}  // namespace
}  // namespace ecoc::simd
