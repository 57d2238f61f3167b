// scores = inverse(Delta) D, where Delta holds the floored Hamming distances between code rows and
// D = c - B s / 2 those from the signs s to each row. So the plan is one sign term with
// coefficients -inverse(Delta) B / 2, and the constant inverse(Delta) c.
#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <string>

#include "base/require.hpp"
#include "codes/decoders/plan_parts.hpp"
#include "codes/decoders/plans.hpp"

namespace ecoc::decoders {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

constexpr std::size_t max_classes = 2000;
constexpr std::size_t max_entries = 20'000'000;
constexpr std::size_t most_classes_factored_early = 200;  // which takes under half a second
constexpr double least_reciprocal_condition = 1e-11;
constexpr Index columns_per_task = 64;

MatrixXd distances_between_rows(const CodeMatrix& code, const Control& control) {
    MatrixXd distances = MatrixXd::Zero(Index(code.n_classes), Index(code.n_classes));
    parallel_for(code.n_classes, control, [&](std::size_t k, Worker&) {
        const std::int8_t* row = &code.entries[k * code.n_columns];
        for (std::size_t l = 0; l < k; ++l) {
            const std::int8_t* other = &code.entries[l * code.n_columns];
            int sum = 0;
            for (std::size_t j = 0; j < code.n_columns; ++j) sum += std::abs(row[j] - other[j]);
            distances(Index(k), Index(l)) = distances(Index(l), Index(k)) = sum / 2;
        }
    });
    return distances;
}

bool is_invertible(const Eigen::PartialPivLU<MatrixXd>& lu) {
    // The estimate of the condition divides by the pivots, so they are checked first.
    const Eigen::VectorXd pivots = lu.matrixLU().diagonal().cwiseAbs();
    return pivots.minCoeff() > least_reciprocal_condition * pivots.maxCoeff() &&
           lu.rcond() > least_reciprocal_condition;
}

Eigen::PartialPivLU<MatrixXd> factor_distances(const Codebook& codebook, const Control& control) {
    Eigen::PartialPivLU<MatrixXd> lu(distances_between_rows(codebook.matrix(), control));
    require(is_invertible(lu),
            "the ihd decoder can't use this codebook: the matrix of distances between its rows is "
            "singular. Use a longer code, or the hd decoder");
    return lu;
}

// Rounds off the solver's noise. Coefficients that are equal in exact arithmetic then are equal
// here, so a symmetric code stays compact and its ties stay ties.
void keep_leading_bits(MatrixXd& values) {
    const double unit = std::ldexp(1.0, std::ilogb(values.cwiseAbs().maxCoeff()) - 38);
    values = values.unaryExpr([unit](double value) { return std::round(value / unit) * unit; });
}

}  // namespace

void check_inverse_hamming(const Codebook& codebook) {
    const std::size_t n_classes = codebook.n_classes(), n_columns = codebook.n_columns();
    if (n_classes > max_classes || n_classes * n_columns > max_entries)
        refuse("the ihd decoder inverts a classes x classes matrix, and takes at most " +
               std::to_string(max_classes) + " classes and " + std::to_string(max_entries) +
               " code entries, not " + std::to_string(n_classes) + " x " +
               std::to_string(n_columns) + "; use hd");
    if (n_classes <= most_classes_factored_early) factor_distances(codebook, {});
}

Plan inverse_hamming_plan(const Codebook& codebook, const Control& control) {
    const std::size_t n_classes = codebook.n_classes(), n_columns = codebook.n_columns();
    const Eigen::PartialPivLU<MatrixXd> lu = factor_distances(codebook, control);

    // The last column holds the constant.
    const std::vector<double> hamming_constant = hamming_plan(codebook, false, control).constant;
    const Index last = Index(n_columns);
    MatrixXd solution(Index(n_classes), last + 1);
    for (std::size_t k = 0; k < n_classes; ++k) {
        for (std::size_t j = 0; j < n_columns; ++j)
            solution(Index(k), Index(j)) = -codebook(k, j) / 2.0;
        solution(Index(k), last) = -hamming_constant[k];
    }
    parallel_for(std::size_t(last / columns_per_task + 1), control, [&](std::size_t task, Worker&) {
        const Index first = Index(task) * columns_per_task;
        auto block = solution.middleCols(first, std::min(columns_per_task, last + 1 - first));
        block = MatrixXd(lu.solve(MatrixXd(block)));
    });
    keep_leading_bits(solution);

    Plan plan = empty_plan(codebook);
    for (std::size_t k = 0; k < n_classes; ++k) plan.constant[k] = solution(Index(k), last);
    add_term(plan, control, Map::sign,
             [&](std::size_t k, std::size_t j) { return solution(Index(k), Index(j)); });
    return plan;
}

}  // namespace ecoc::decoders
