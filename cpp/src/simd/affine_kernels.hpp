// Matrix products. Included after a vec_*.hpp.
//
// An output is summed in runs of run_length inputs: (bias + run 0) + run 1 + ... One chain over all
// the inputs would leave a single row waiting on the latency of each multiply-add.
#pragma once

#include "simd/kernels.hpp"

namespace ecoc::simd {
namespace {

constexpr std::size_t run_length = 16;

template <class T>
constexpr std::size_t tile_rows = 2 * Vec<T>::lanes;

constexpr std::size_t lesser(std::size_t a, std::size_t b) { return a < b ? a : b; }

template <std::size_t N>
struct Count {
    static constexpr std::size_t value = N;
};

/// Calls function(Count<n>) for 1 <= n <= Most.
template <std::size_t Most, class Function>
void with_count(std::size_t n, const Function& function) {
    if (n >= Most)
        function(Count<Most>{});
    else if constexpr (Most > 1)
        with_count<Most - 1>(n, function);
}

/// Covers n items by function(first, Count<size>), in blocks of at most Most. The last two share
/// their items evenly, since a small block has too few independent sums to keep the units busy.
template <std::size_t Most, class Function>
void for_each_block(std::size_t n, const Function& function) {
    for (std::size_t first = 0; first < n;) {
        const std::size_t left = n - first;
        const std::size_t size = left <= Most ? left : left < 2 * Most ? (left + 1) / 2 : Most;
        with_count<Most>(size, [&](auto count) { function(first, count); });
        first += size;
    }
}

template <class T>
void transpose(const T* rows, std::ptrdiff_t stride, std::size_t n, T* tile) {
    constexpr std::size_t lanes = Vec<T>::lanes, width = tile_rows<T>;
    if (n < lanes) {
        for (std::size_t r = 0; r < width; ++r)
            for (std::size_t i = 0; i < n; ++i)
                tile[i * width + r] = (rows + std::ptrdiff_t(r) * stride)[i];
        return;
    }
    for (std::size_t r = 0; r < width; r += lanes)
        for (std::size_t next = 0; next < n; next += lanes) {
            const std::size_t i = lesser(next, n - lanes);  // the last block overlaps
            Vec<T>::transpose(rows + std::ptrdiff_t(r) * stride + i, stride, tile + i * width + r,
                              width);
        }
}

template <std::size_t Outputs, class T>
void tile_block(const Affine<T>& affine, std::size_t output, std::size_t begin, std::size_t end,
                const T* in, T* out, const T* upcoming) {
    using V = Vec<T>;
    constexpr std::size_t lanes = V::lanes, width = tile_rows<T>;
    const std::size_t stride = affine.stride;
    const T* weights = affine.weights + begin * stride + output;
    out += output * width;
    for (std::size_t first = begin; first < end; first += run_length) {
        V low[Outputs], high[Outputs];
        for (std::size_t j = 0; j < Outputs; ++j)
            low[j] = high[j] = V::all(first == 0 ? affine.bias[output + j] : T(0));
        const std::size_t stop = lesser(first + run_length, end) * width;
        for (std::size_t at = first * width; at < stop; at += width, weights += stride) {
            prefetch(upcoming + at);
            const V x_low = V::load(in + at), x_high = V::load(in + at + lanes);
            for (std::size_t j = 0; j < Outputs; ++j) {
                const V weight = V::all(weights[j]);
                low[j] = mul_add(x_low, weight, low[j]);
                high[j] = mul_add(x_high, weight, high[j]);
            }
        }
        for (std::size_t j = 0; j < Outputs; ++j) {
            T* sums = out + j * width;
            (first == 0 ? low[j] : V::load(sums) + low[j]).store(sums);
            (first == 0 ? high[j] : V::load(sums + lanes) + high[j]).store(sums + lanes);
        }
    }
}

template <class T>
void affine_tile(const Affine<T>& affine, const T* in, T* out, const T* upcoming) {
    constexpr std::size_t cached_inputs = 8 * run_length;  // with their weights, fit the L1 cache
    for (std::size_t begin = 0; begin < affine.n_inputs; begin += cached_inputs) {
        const std::size_t end = lesser(begin + cached_inputs, affine.n_inputs);
        for_each_block<6>(affine.n_outputs, [&](std::size_t output, auto count) {
            tile_block<decltype(count)::value>(affine, output, begin, end, in, out, upcoming);
        });
    }
}

template <std::size_t Vectors, class T>
void row_block(const Affine<T>& affine, std::size_t output, std::size_t begin, std::size_t end,
               const T* in, T* out) {
    using V = Vec<T>;
    const std::size_t stride = affine.stride;
    const T* weights = affine.weights + begin * stride + output;
    out += output;
    for (std::size_t first = begin; first < end; first += run_length) {
        V sums[Vectors];
        for (std::size_t v = 0; v < Vectors; ++v)
            sums[v] = first == 0 ? V::load(affine.bias + output + v * V::lanes) : V::all(0);
        const auto add_input = [&](std::size_t i) {
            const V x = V::all(in[i]);
            for (std::size_t v = 0; v < Vectors; ++v)
                sums[v] = mul_add(x, V::load(weights + v * V::lanes), sums[v]);
            weights += stride;
        };
        if (Vectors <= V::lanes / 2 && first + run_length <= end)  // a fixed length unrolls
            for (std::size_t i = 0; i < run_length; ++i) add_input(first + i);
        else
            for (std::size_t i = first; i < lesser(first + run_length, end); ++i) add_input(i);
        for (std::size_t v = 0; v < Vectors; ++v) {
            T* total = out + v * V::lanes;
            (first == 0 ? sums[v] : V::load(total) + sums[v]).store(total);
        }
    }
}

template <class T>
void affine_row(const Affine<T>& affine, const T* in, T* out) {
    constexpr std::size_t lanes = Vec<T>::lanes, most_vectors = 8;
    const std::size_t n_vectors = (affine.n_outputs + lanes - 1) / lanes;
    if (n_vectors <= most_vectors / 2) {
        with_count<most_vectors / 2>(n_vectors, [&](auto count) {
            row_block<decltype(count)::value>(affine, 0, 0, affine.n_inputs, in, out);
        });
        return;
    }
    // With several blocks, going a run at a time reads the weights nearly in order.
    const std::size_t step = n_vectors <= most_vectors ? affine.n_inputs : run_length;
    for (std::size_t begin = 0; begin < affine.n_inputs; begin += step) {
        const std::size_t end = lesser(begin + step, affine.n_inputs);
        for_each_block<most_vectors>(n_vectors, [&](std::size_t vector, auto count) {
            row_block<decltype(count)::value>(affine, vector * lanes, begin, end, in, out);
        });
    }
}

template <class T>
void add_sparse_row(const Affine<T>& affine, const std::size_t* inputs, const T* values,
                    std::size_t n, T* out) {
    using V = Vec<T>;
    for_each_block<8>(
        (affine.n_outputs + V::lanes - 1) / V::lanes, [&](std::size_t vector, auto count) {
            constexpr std::size_t n_vectors = decltype(count)::value;
            T* totals = out + vector * V::lanes;
            V sums[n_vectors];
            for (std::size_t v = 0; v < n_vectors; ++v) sums[v] = V::load(totals + v * V::lanes);
            for (std::size_t p = 0; p < n; ++p) {
                const T* weights = affine.weights + inputs[p] * affine.stride + vector * V::lanes;
                const V x = V::all(values[p]);
                for (std::size_t v = 0; v < n_vectors; ++v)
                    sums[v] = mul_add(x, V::load(weights + v * V::lanes), sums[v]);
            }
            for (std::size_t v = 0; v < n_vectors; ++v) sums[v].store(totals + v * V::lanes);
        });
}

template <class T>
T dot(const T* a, const T* b, std::size_t n) {
    using V = Vec<T>;
    V sums[4] = {V::all(0), V::all(0), V::all(0), V::all(0)};
    std::size_t i = 0;
    for (; i + 4 * V::lanes <= n; i += 4 * V::lanes)
        for (std::size_t v = 0; v < 4; ++v)
            sums[v] =
                mul_add(V::load(a + i + v * V::lanes), V::load(b + i + v * V::lanes), sums[v]);
    for (; i + V::lanes <= n; i += V::lanes)
        sums[0] = mul_add(V::load(a + i), V::load(b + i), sums[0]);
    T parts[V::lanes];
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).store(parts);
    T total = 0;
    for (const T part : parts) total += part;
    for (; i < n; ++i) total += a[i] * b[i];
    return total;
}

}  // namespace
}  // namespace ecoc::simd
