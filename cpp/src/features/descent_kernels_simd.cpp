#include "features/descent_kernels.hpp"
#include "simd/math.hpp"

namespace ecoc::simd {
namespace {

using V = Vec<float>;

template <std::size_t Rows, std::size_t Vectors>
void multiply_block(Strided a, const float* b, std::size_t depth, std::size_t n_columns,
                    float* out) {
    V sums[Rows * Vectors];
    ECOC_UNROLLED
    for (V& sum : sums) sum = V::all(0);
    for (const float* column = a.values; depth > 0;
         --depth, column += a.column_step, b += n_columns) {
        ECOC_UNROLLED
        for (std::size_t i = 0; i < Rows; ++i) {
            const V factor = V::all(column[i * a.row_step]);
            ECOC_UNROLLED
            for (std::size_t v = 0; v < Vectors; ++v)
                sums[i * Vectors + v] =
                    mul_add(factor, V::load(b + v * V::lanes), sums[i * Vectors + v]);
        }
    }
    ECOC_UNROLLED
    for (std::size_t at = 0; at < Rows * Vectors; ++at)
        sums[at].store(out + at / Vectors * n_columns + at % Vectors * V::lanes);
}

void multiply(Strided a, const float* b, std::size_t n_rows, std::size_t depth,
              std::size_t n_columns, float* out) {
    for_each_block<n_registers / 8>(n_columns / V::lanes, [&](std::size_t vector, auto width) {
        const std::size_t j = vector * V::lanes;
        for_each_block<6>(n_rows, [&](std::size_t i, auto height) {
            multiply_block<decltype(height)::value, decltype(width)::value>(
                {a.values + i * a.row_step, a.row_step, a.column_step}, b + j, depth, n_columns,
                out + i * n_columns + j);
        });
    });
}

// Smaller results change nothing, and their products would be subnormal, which is slow.
V coarse_exponential(V z) { return if_at_least(z, V::all(-18), exponential(z), V::all(0)); }

void similarities(float* sheet, std::size_t n, const float* squares, const float* row_squares) {
    for (std::size_t j = 0; j < n; ++j)
        for (std::size_t r = 0; r < batch_rows; r += V::lanes, sheet += V::lanes) {
            const V both = V::all(-squares[j]) - V::load(row_squares + r);
            coarse_exponential(min(mul_add(V::load(sheet), V::all(2), both), V::all(0)))
                .store(sheet);
        }
}

void errors(float* sheet, std::size_t n_classes, const float* bias, const float* classes) {
    for (std::size_t r = 0; r < batch_rows; r += V::lanes) {
        const auto at = [&](std::size_t k) { return sheet + k * batch_rows + r; };
        const auto score = [&](std::size_t k) { return V::load(at(k)) + V::all(bias[k]); };
        V highest = score(0), total = V::all(0);
        for (std::size_t k = 1; k < n_classes; ++k) highest = max(highest, score(k));
        for (std::size_t k = 0; k < n_classes; ++k) {
            const V odds = coarse_exponential(score(k) - highest);
            odds.store(at(k));
            total = total + odds;
        }
        const V share = V::all(1) / total, own = V::load(classes + r);
        for (std::size_t k = 0; k < n_classes; ++k)
            (V::load(at(k)) * share - if_equal(own, V::all(float(k)), V::all(1))).store(at(k));
    }
}

void scale_and_sum(float* sheet, const float* factors, std::size_t n, float* along, float* down) {
    for (std::size_t r = 0; r < batch_rows; ++r) down[r] = 0;
    for (std::size_t j = 0; j < n; ++j) {
        V sum = V::all(0);
        for (std::size_t r = 0; r < batch_rows; r += V::lanes) {
            const V value =
                V::load(sheet + j * batch_rows + r) * V::load(factors + j * batch_rows + r);
            value.store(sheet + j * batch_rows + r);
            (V::load(down + r) + value).store(down + r);
            sum = sum + value;
        }
        along[j] = sum.total();
    }
}

void adam(const AdamStep& given, const float* gradient, std::size_t n, float* means, float* squares,
          float* parameters) {
    const AdamStep step = given;     // a copy, which the stores can't alias
    const V least = V::all(1e-12F);  // keeps an idle parameter's averages from turning subnormal
    for (std::size_t i = 0; i < n; i += V::lanes) {
        const V g = V::load(gradient + i) + least;
        const V mean = mul_add(V::load(means + i) - g, V::all(step.mean_decay), g);
        const V square = mul_add(V::load(squares + i) - g * g, V::all(step.square_decay), g * g);
        mean.store(means + i);
        square.store(squares + i);
        const V change = V::all(-step.rate) * mean / (square.root() + V::all(1e-6F));
        (V::load(parameters + i) + change).store(parameters + i);
    }
}

constexpr DescentKernels kernels = {multiply, similarities, errors, scale_and_sum, adam};

}  // namespace

template <>
const DescentKernels& table_for<DescentKernels, compiled_set>() {
    return kernels;
}

}  // namespace ecoc::simd
