#include <math.h>

#include "simd/algebra/matrix_kernels.hpp"
#include "simd/algebra/vector_loops.hpp"

namespace ecoc {
namespace {

// A tile of sums is a strip high, and takes three quarters of the registers, or half if a product
// needs one before it is added.
constexpr size_t tile_sums = simd::compiled_set == simd::InstructionSet::portable
                                 ? simd::n_registers / 2
                                 : simd::n_registers * 3 / 4;
constexpr size_t tile_strips = tile_sums * lanes / (strip * strip);
constexpr size_t fetched_ahead = 256;  // values

// Where column i of a panel's first row is, if its strips are `length` apart.
constexpr size_t place(size_t i, size_t length) { return i / strip * length + i % strip; }

// Sums left' right in registers, for one strip on the left and n_strips on the right. Then calls
// take(row, first column, sums) for each vector.
template <size_t n_strips, class Take>
void multiply_strips(const double* left, const double* right, size_t count, size_t length,
                     Take take) {
    constexpr size_t n_vectors = n_strips * strip / lanes;
    V sums[strip][n_vectors];
    for (size_t i = 0; i < strip; ++i)
        for (size_t v = 0; v < n_vectors; ++v) sums[i][v] = V::all(0);
    for (size_t at = 0; at < count * strip; at += strip) {
        V parts[n_vectors];
        for (size_t v = 0; v < n_vectors; ++v)
            parts[v] = V::load(right + at + place(v * lanes, length));
        simd::prefetch(left + at + fetched_ahead);
        for (size_t i = 0; i < strip; ++i) {
            const V factor = V::all(left[at + i]);
            for (size_t v = 0; v < n_vectors; ++v)
                sums[i][v] = mul_add(factor, parts[v], sums[i][v]);
        }
    }
    for (size_t i = 0; i < strip; ++i)
        for (size_t v = 0; v < n_vectors; ++v) take(i, v * lanes, sums[i][v]);
}

template <size_t n_strips>
void add_tile(const double* left, const double* right, size_t count, double sign, double* tile,
              size_t stride) {
    for (size_t i = 0; i < strip; ++i)
        for (size_t s = 0; s < n_strips; ++s) simd::prefetch_far(tile + i * stride + s * strip);
    multiply_strips<n_strips>(left, right, count, count * strip, [=](size_t i, size_t j, V sum) {
        double* out = tile + i * stride + j;
        mul_add(V::all(sign), sum, V::load(out)).store(out);
    });
}

// The tiles of strips first .. first + n_strips - 1, from the top down to the diagonal.
template <size_t n_strips>
void add_tiles(const double* panel, size_t count, size_t top, size_t first, double sign,
               double* matrix, size_t stride) {
    const size_t length = count * strip;
    for (size_t s = top; s <= first; ++s)
        add_tile<n_strips>(panel + s * length, panel + first * length, count, sign,
                           matrix + (s * stride + first) * strip, stride);
    if constexpr (n_strips > 1)
        add_tiles<n_strips - 1>(panel, count, first + 1, first + 1, sign, matrix, stride);
}

void add_products(const double* panel, size_t count, size_t first, size_t end, double sign,
                  double* matrix, size_t stride) {
    for (; (end - first) % tile_strips != 0; ++first)
        add_tiles<1>(panel, count, 0, first, sign, matrix, stride);
    for (; first < end; first += tile_strips)
        add_tiles<tile_strips>(panel, count, 0, first, sign, matrix, stride);
}

void factor_rows(double* matrix, size_t stride, size_t width, size_t count,
                 const double* least_pivots) {
    for (size_t j = 0; j < count; ++j) {
        double* row = matrix + j * stride;
        const size_t first = j / lanes * lanes;
        add_columns<n_sums>([&](size_t r) { return matrix + r * stride; },
                            [&](size_t r) { return -matrix[r * stride + j]; }, j, first, width,
                            row);
        const double reciprocal = 1 / ::sqrt(row[j] > least_pivots[j] ? row[j] : least_pivots[j]);
        for (size_t i = first; i < width; i += lanes)
            (V::all(reciprocal) * V::load(row + i)).store(row + i);
        row[j] = reciprocal;
    }
}

void solve_lower(const double* factor, size_t stride, size_t size, double* vector) {
    for (size_t j = 0; j < size; ++j) {
        const double* row = factor + j * stride;
        const double value = vector[j] *= row[j];
        // Whole vectors start at the same places for every j, so that loads meet earlier stores.
        size_t i = j + 1;
        for (; i % lanes != 0 && i < size; ++i) vector[i] -= value * row[i];
        add_multiple(row + i, -value, vector + i, size - i);
    }
}

void solve_upper(const double* factor, size_t stride, size_t size, double* vector) {
    for (size_t j = size; j-- > 0;) {
        const double* row = factor + j * stride;
        // The newest values are read singly, so that the long sum needn't wait for them.
        size_t i = lesser(j + 8, size);
        double value = vector[j] - dot(row + i, vector + i, size - i);
        while (--i > j) value -= row[i] * vector[i];
        vector[j] = value * row[j];
    }
}

void solve_panel(const double* factor, size_t first, double* panel, size_t count, size_t n_strips) {
    const double* corner = factor + first * strip;
    const size_t length = count * strip;
    for (size_t s = 0; s < n_strips; s += tile_strips, panel += tile_strips * length) {
        double* rows = panel + first * strip;
        multiply_strips<tile_strips>(factor, panel, first, length, [=](size_t i, size_t j, V sum) {
            double* out = rows + i * strip + place(j, length);
            (V::load(out) - sum).store(out);
        });
        for (size_t i = 0; i < strip; ++i)
            for (size_t j = 0; j < tile_strips * strip; j += lanes) {
                double* out = rows + place(j, length);
                V rest = V::load(out + i * strip);
                for (size_t k = 0; k < i; ++k)
                    rest = mul_add(V::all(-corner[k * strip + i]), V::load(out + k * strip), rest);
                (rest * V::all(corner[i * strip + i])).store(out + i * strip);
            }
    }
}

constexpr MatrixKernels table{strip,       add_products, factor_rows,
                              solve_lower, solve_upper,  solve_panel};

}  // namespace
}  // namespace ecoc

template <>
const ecoc::MatrixKernels& ecoc::simd::table_for<ecoc::MatrixKernels, ecoc::simd::compiled_set>() {
    return table;
}
