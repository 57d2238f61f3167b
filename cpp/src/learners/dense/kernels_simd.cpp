#include "learners/dense/row_kernels.hpp"

namespace ecoc::learners {
namespace {

constexpr DenseKernels table{
    [](const ChosenRows& rows) {
        return (rows.is_float ? squared_norm_of<float> : squared_norm_of<double>)(rows);
    },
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
    [](const ChosenRows& rows, double last, size_t first, size_t count, double* panel) {
        (rows.is_float ? pack_transposed_of<float> : pack_transposed_of<double>)(rows, last, first,
                                                                                 count, panel);
    }};

}  // namespace
}  // namespace ecoc::learners

template <>
const ecoc::learners::DenseKernels&
ecoc::simd::table_for<ecoc::learners::DenseKernels, ecoc::simd::compiled_set>() {
    return learners::table;
}
