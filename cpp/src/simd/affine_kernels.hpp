// Matrix products.
//
// An output is summed in runs of run_length inputs: (bias + run 0) + run 1 + ... One chain over all
// the inputs would leave a single row waiting on the latency of each multiply-add.
#pragma once

#include "simd/tile.hpp"

namespace ecoc::simd {
namespace {

template <std::size_t Outputs, class T>
ECOC_APART void tile_block(const Affine<T>& affine, std::size_t output, std::size_t begin,
                           std::size_t end, const T* in, T* out, Fetcher& shared_fetcher) {
    using V = Vec<T>;
    constexpr std::size_t lanes = V::lanes, width = tile_rows<T>;
    const std::size_t stride = affine.stride;
    const T* weights = affine.weights + begin * stride + output;
    const T* bias = begin == 0 && affine.bias ? affine.bias + output : nullptr;
    Fetcher fetcher = shared_fetcher;  // a copy, which the stores can't alias
    out += output * width;
    for (std::size_t first = begin; first < end; first += run_length, bias = nullptr) {
        V low[Outputs], high[Outputs];
        for (std::size_t j = 0; j < Outputs; ++j) low[j] = high[j] = V::all(bias ? bias[j] : T(0));
        const T *x = in + first * width, *stop = in + lesser(first + run_length, end) * width;
        do {
            fetcher.step();
            const V x_low = V::load(x), x_high = V::load(x + lanes);
            for (std::size_t j = 0; j < Outputs; ++j) {
                const V weight = V::all(weights[j]);
                low[j] = mul_add(x_low, weight, low[j]);
                high[j] = mul_add(x_high, weight, high[j]);
            }
            weights += stride;
        } while ((x += width) < stop);
        for (std::size_t j = 0; j < Outputs; ++j) {
            T* sums = out + j * width;
            (bias ? low[j] : V::load(sums) + low[j]).store(sums);
            (bias ? high[j] : V::load(sums + lanes) + high[j]).store(sums + lanes);
        }
    }
    shared_fetcher = fetcher;
}

template <class T>
void affine_tile(const Affine<T>& affine, const T* in, T* out, Upcoming upcoming) {
    constexpr std::size_t cached_inputs = 4 * run_length;  // with their weights, fit the L1 cache
    Fetcher fetcher(upcoming, affine.n_inputs * n_blocks(affine.n_outputs));
    for (std::size_t begin = 0; begin < affine.n_inputs; begin += cached_inputs) {
        const std::size_t end = lesser(begin + cached_inputs, affine.n_inputs);
        for_each_block<block_outputs>(affine.n_outputs, [&](std::size_t output, auto count) {
            tile_block<decltype(count)::value>(affine, output, begin, end, in, out, fetcher);
        });
    }
}

/// Vectors of neighbouring outputs, for one sample.
template <std::size_t Vectors, class T>
struct RowSums {
    using V = Vec<T>;
    V sums[Vectors];
    std::size_t n_last;  // outputs in the last vector

    RowSums(const T* start, std::size_t n_left)
        : n_last(lesser(n_left - (Vectors - 1) * V::lanes, V::lanes)) {
        for (std::size_t v = 0; v < Vectors; ++v)
            sums[v] = start ? V::load(start + v * V::lanes) : V::all(0);
    }

    void add(T input, const T* weights) {
        const V x = V::all(input);
        for (std::size_t v = 0; v < Vectors; ++v, weights += V::lanes) {
            const bool might_overrun = sizeof(V) > 32 && v + 1 == Vectors;
            sums[v] = mul_add(x, might_overrun ? V::load_first(weights, n_last) : V::load(weights),
                              sums[v]);
        }
    }

    void store(T* out, bool adds) const {
        for (std::size_t v = 0; v < Vectors; ++v, out += V::lanes)
            (adds ? V::load(out) + sums[v] : sums[v]).store(out);
    }
};

template <std::size_t Vectors, class T>
void row_block(const Affine<T>& affine, std::size_t output, std::size_t begin, std::size_t end,
               const T* in, T* out) {
    const std::size_t stride = affine.stride;
    const T* weights = affine.weights + begin * stride + output;
    const T* bias = begin == 0 && affine.bias ? affine.bias + output : nullptr;
    for (std::size_t first = begin; first < end; first += run_length, bias = nullptr) {
        RowSums<Vectors, T> run(bias, affine.n_outputs - output);
        const auto add_input = [&](std::size_t i) {
            run.add(in[i], weights);
            weights += stride;
        };
        if (sizeof(T) == 4 && Vectors * Vec<T>::lanes <= 32 && Vectors <= Vec<T>::lanes / 4 &&
            first + run_length <= end)  // a fixed length unrolls
            for (std::size_t i = 0; i < run_length; ++i) add_input(first + i);
        else
            for (std::size_t i = first; i < lesser(first + run_length, end); ++i) add_input(i);
        run.store(out + output, !bias);
    }
}

/// Larger blocks are a little faster but take much code, so only narrow vectors of float get them.
template <class T>
constexpr std::size_t block_vectors =
    sizeof(T) == 4 && sizeof(Vec<T>) <= 32 && compiled_set != InstructionSet::portable ? 8 : 4;

template <class T>
void affine_row(const Affine<T>& affine, const T* in, T* out, Upcoming) {
    constexpr std::size_t lanes = Vec<T>::lanes;
    const std::size_t n_vectors = (affine.n_outputs + lanes - 1) / lanes;
    // With several blocks, going a run at a time reads the weights nearly in order.
    const std::size_t step = n_vectors <= block_vectors<T> ? affine.n_inputs : run_length;
    for (std::size_t begin = 0; begin < affine.n_inputs; begin += step) {
        const std::size_t end = lesser(begin + step, affine.n_inputs);
        for_each_block<block_vectors<T>>(n_vectors, [&](std::size_t vector, auto count) {
            row_block<decltype(count)::value>(affine, vector * lanes, begin, end, in, out);
        });
    }
}

template <class T>
void add_sparse_row(const Affine<T>& affine, const std::size_t* inputs, const T* values,
                    std::size_t n, T* out) {
    constexpr std::size_t lanes = Vec<T>::lanes;
    const std::size_t n_vectors = (affine.n_outputs + lanes - 1) / lanes;
    for_each_block<block_vectors<T>>(n_vectors, [&](std::size_t vector, auto count) {
        const std::size_t output = vector * lanes;
        RowSums<decltype(count)::value, T> sums(out + output, affine.n_outputs - output);
        for (std::size_t p = 0; p < n; ++p)
            sums.add(values[p], affine.weights + inputs[p] * affine.stride + output);
        sums.store(out + output, false);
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
    if (i < n) sums[1] = mul_add(V::load_first(a + i, n - i), V::load_first(b + i, n - i), sums[1]);
    return ((sums[0] + sums[1]) + (sums[2] + sums[3])).total();
}

}  // namespace
}  // namespace ecoc::simd
