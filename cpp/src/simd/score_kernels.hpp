// Summing a plan's terms into class scores, and finding the best.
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
void map_and_sum_tile(const Mapping<T>& mapping, const SparseSum<T>& sum, const T* in, T*,
                      T* scores) {
    using V = Vec<T>;
    with_piecewise_map<T>(mapping.map, [&](auto map) {
        sum_through(sum, in, scores,
                    [map, scale = mapping.scale, shift = mapping.shift](V value, std::size_t j) {
                        return map(mul_add(value, V::all(scale[j]), V::all(shift[j])));
                    });
    });
}

template <class T>
void sum_row(const SparseSum<T>& sum, const T* in, T* scores) {
    using V = Vec<T>;
    const std::size_t n_classes = sum.n_classes;
    T shared = 0;
    for (std::size_t p = sum.starts[n_classes]; p < sum.starts[n_classes + 1]; ++p)
        shared = scalar_mul_add(in[sum.columns[p]], sum.coefficients[p], shared);
    const std::size_t* starts = sum.group_starts;
    for (std::size_t k = 0; k < n_classes; k += V::lanes, ++starts) {
        V own = V::all(0);
        for (std::size_t p = starts[0]; p < starts[1]; p += V::lanes) {
            const std::uint32_t* columns = sum.group_columns + p;
            constexpr std::uint32_t mark = SparseSum<T>::consecutive;
            const V values =
                *columns & mark ? V::load(in + (*columns ^ mark)) : V::gather(in, columns);
            own = mul_add(values, V::load(sum.group_coefficients + p), own);
        }
        (V::load(scores + k) + (own + V::all(shared))).store(scores + k);
    }
}

template <class T>
void map_and_sum_row(const Mapping<T>& mapping, const SparseSum<T>& sum, const T* in, T* spare,
                     T* scores) {
    map_row(mapping, in, spare);
    sum_row(sum, spare, scores);
}

// One number counts for two samples, as low + radix * high, which halves the additions.
template <class T>
void vote_tile(const Votes<T>& votes, const T* margins, T* signs, T* scores) {
    using V = Vec<T>;
    constexpr std::size_t radix = 4096, most_counted = radix / 2 - 1;
    const V zero = V::all(0), rounder = V::all(T(sizeof(T) == 4 ? 0x1.8p23 : 0x1.8p52));
    for (std::size_t j = 0, n = votes.n_columns; j < n; ++j, margins += tile_rows<T>)
        (if_at_least(V::load(margins), zero, V::all(1), zero) +
         if_at_least(V::load(margins + V::lanes), zero, V::all(radix), zero))
            .store(signs + j * V::lanes);
    const auto count = [signs, zero, columns = votes.columns](std::size_t p, std::size_t end) {
        const auto at = [&](std::size_t i) { return V::load(signs + columns[i] * V::lanes); };
        V total = zero;
        for (end = lesser(end, p + most_counted); p + 4 <= end; p += 4)
            total = total + ((at(p) + at(p + 1)) + (at(p + 2) + at(p + 3)));
        for (; p < end; ++p) total = total + at(p);
        return total;
    };
    const V unit = V::all(votes.unit);
    const std::uint32_t* starts = votes.starts;
    for (std::size_t k = 0; k < votes.n_classes; ++k, starts += 2, scores += tile_rows<T>) {
        // From the score of margins that are all negative, each one that isn't moves it by two.
        V low =
            V::all(T(std::int32_t(starts[2] - starts[1]) - std::int32_t(starts[1] - starts[0])));
        V high = low;
        for (std::size_t done = 0; done < starts[2] - starts[0]; done += most_counted) {
            const V both = count(starts[0] + done, starts[1]) - count(starts[1] + done, starts[2]);
            const V upper = mul_add(both, V::all(T(1) / radix), rounder) - rounder;
            low = mul_add(V::all(2), mul_add(upper, V::all(-T(radix)), both), low);
            high = mul_add(V::all(2), upper, high);
        }
        mul_add(unit, low, V::load(scores)).store(scores);
        mul_add(unit, high, V::load(scores + V::lanes)).store(scores + V::lanes);
    }
}

template <class T>
void vote_row(const Votes<T>& votes, const T* margins, T* spare, T* scores) {
    using V = Vec<T>;
    auto* signs = reinterpret_cast<std::uint64_t*>(spare);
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
    static constexpr T lane_numbers[max_lanes] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                  8, 9, 10, 11, 12, 13, 14, 15};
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

template <class T>
bool leads_row(const T* scores, std::size_t n_classes, T lead) {
    std::int32_t best;
    if (!best_row(scores, n_classes, &best)) return false;
    const Vec<T> close = Vec<T>::all(scores[best] - lead);
    unsigned n_close = 0;
    for (std::size_t k = 0; k < n_classes; k += Vec<T>::lanes)
        n_close += count_bits(at_least_bits(Vec<T>::load(scores + k), close) &
                              ((1u << lesser(n_classes - k, Vec<T>::lanes)) - 1));
    return n_close == 1;
}

}  // namespace
}  // namespace ecoc::simd
