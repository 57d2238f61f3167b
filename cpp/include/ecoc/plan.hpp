// A decode plan turns L margins f into K class scores, higher being better:
//
//   score[k] = constant[k] + sum over terms, columns j of A[k, j] * map(scale[j] * f[j] + shift[j])
//
// With a look-up table, the score then becomes table[table_starts[k] + round(score[k])].
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "ecoc/map.hpp"
#include "ecoc/parallel.hpp"

namespace ecoc {

/// A[k, j] is shared[j] plus the sparse entry (k, j), so one-vs-rest is as sparse as one-vs-one.
struct Term {
    Map map = Map::identity;
    std::vector<double> scale;   // L, or empty for ones
    std::vector<double> shift;   // L, or empty for zeros
    std::vector<double> shared;  // L, or empty for zeros

    std::vector<std::uint32_t> class_starts;  // K + 1
    std::vector<std::uint32_t> columns;       // rising within a class
    std::vector<double> coefficients;

    /// Stores A[k, j] = coefficient(k, j) compactly. Set `scale` and `shift` afterwards.
    static Term from_coefficients(
        Map map, std::size_t n_classes, std::size_t n_columns,
        const std::function<double(std::size_t k, std::size_t j)>& coefficient);
    static Term from_coefficients(
        Map map, std::size_t n_classes, std::size_t n_columns,
        const std::function<double(std::size_t k, std::size_t j)>& coefficient,
        const Control& control);
};

struct Plan {
    std::size_t n_columns = 0;
    std::vector<double> constant;  // K
    std::vector<Term> terms;

    std::vector<std::uint32_t> table_starts;  // K + 1, or empty; indices clamp to a class's part
    std::vector<double> table;

    std::size_t n_classes() const { return constant.size(); }

    /// Throws std::invalid_argument unless sizes agree and every number is finite.
    void validate() const;
};

}  // namespace ecoc
