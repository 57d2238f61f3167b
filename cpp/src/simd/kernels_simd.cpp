#include "simd/affine_kernels.hpp"
#include "simd/score_kernels.hpp"

namespace ecoc::simd {
namespace {

template <class T>
void arrange_row(const Samples<T>& sample, std::size_t n, T* out) {
    std::memcpy(out, sample.values, n * sizeof(T));
}

template <class T>
void repeat_row(const T* values, std::size_t n, T* out) {
    for (std::size_t i = 0; i < n; i += Vec<T>::lanes) Vec<T>::load(values + i).store(out + i);
}

template <class T>
void repeat_tile(const T* values, std::size_t n, T* out) {
    for (std::size_t i = 0; i < 2 * n; ++i)
        Vec<T>::all(values[i / 2]).store(out + i * Vec<T>::lanes);
}

template <class T>
constexpr Kernels<T> kernels = {
    {1, arrange_row<T>, affine_row<T>, map_row<T>, repeat_row<T>, sum_row<T>, map_and_sum_row<T>,
     vote_row<T>, best_row<T>, leads_row<T>},
    {tile_rows<T>, arrange_tile<T>, affine_tile<T>, map_tile<T>, repeat_tile<T>, sum_tile<T>,
     map_and_sum_tile<T>, vote_tile<T>, best_tile<T>, leads_tile<T>},
    add_sparse_row<T>,
    dot<T>};

}  // namespace

template <>
const Kernels<float>& table_for<Kernels<float>, compiled_set>() {
    return kernels<float>;
}

template <>
const Kernels<double>& table_for<Kernels<double>, compiled_set>() {
    return kernels<double>;
}

}  // namespace ecoc::simd
