#include "learners/dense/loss_kernels.hpp"
#include "learners/dense/matrix_kernels.hpp"
#include "learners/dense/row_kernels.hpp"

namespace ecoc::dense {
namespace {

constexpr Kernels table{
    strip,
    [](const ChosenRows& rows, const double* vector, double offset, double* out) {
        (rows.is_float ? dots_of<float> : dots_of<double>)(rows, vector, offset, out);
    },
    [](const ChosenRows& rows, const double* vector) {
        return (rows.is_float ? dot_and_fetch_of<float> : dot_and_fetch_of<double>)(rows, vector);
    },
    [](const ChosenRows& rows, const double* factors, double* sum) {
        (rows.is_float ? add_rows_of<float> : add_rows_of<double>)(rows, factors, sum);
    },
    [](const ChosenRows& rows, const double* factors, double* sum) {
        (rows.is_float ? add_squares_of<float> : add_squares_of<double>)(rows, factors, sum);
    },
    [](const ChosenRows& rows, const double* factors, double last, double* panel) {
        (rows.is_float ? pack_of<float> : pack_of<double>)(rows, factors, last, panel);
    },
    [](const ChosenRows& rows, const double* factors, double last, size_t first, size_t count,
       double* panel) {
        (rows.is_float ? pack_transposed_of<float>
                       : pack_transposed_of<double>)(rows, factors, last, first, count, panel);
    },
    add_products,
    factor_rows,
    solve,
    find_differences,
    ramp_loss,
    ramp_slope,
    logistic_loss,
    logistic_slope};

}  // namespace
}  // namespace ecoc::dense

template <>
const ecoc::dense::Kernels& ecoc::simd::table_for<ecoc::dense::Kernels, ecoc::simd::compiled_set>() {
    return dense::table;
}
