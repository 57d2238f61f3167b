// Takes several columns through a stretch of sparse rows together. Their weights for one feature
// share a cache line, so a value is read, and its line is fetched, once for them all.
#pragma once

#include <array>

#include "base/large_pages.hpp"
#include "ecoc/summing.hpp"
#include "learners/common/vectors.hpp"
#include "learners/summing/lane_kernels.hpp"

namespace ecoc::learners {

/// Rows or columns, from `first` to before `last`.
struct Span {
    std::size_t first = 0, last = 0;
    std::size_t size() const { return last - first; }
};

/// The vectors of a Probe that rows are multiplied by.
inline constexpr std::array operands{&Probe::weights, &Probe::step, &Probe::past_weights};
enum Operand : std::size_t { by_weights, by_step, by_past_weights };

/// A column's bits don't depend on the others. The intercept is left to the caller.
class SparseLanes {
public:
    SparseLanes(const Pass& pass, const TrainingSet& chunk) : pass_(pass), chunk_(chunk) {}

    /// Finds the products, and clears the pulls.
    void multiply(Span columns, Span rows, Worker& worker);
    /// For a row that the column has.
    double product(Operand operand, std::size_t column, std::size_t row) const {
        return products_[operand][place(column, row)];
    }
    double& pull(std::size_t column, std::size_t row) { return pulls_[place(column, row)]; }

    /// Finds each column's resultant: the sum of the rows times their pulls.
    void sum_pulls(Worker& worker);
    void add_resultant(std::size_t column, double* to) const;

private:
    std::size_t place(std::size_t column, std::size_t row) const {
        return (row - rows_.first) * width_ + column - columns_.first;
    }
    bool interleave(Operand operand);
    template <class Call>
    void for_listed_rows(Worker& worker, Call call) const;

    const Pass& pass_;
    const TrainingSet& chunk_;
    Span columns_, rows_;
    std::size_t width_ = 0;
    Indices listed_;                   // from the first of rows_
    LargeVector<double> interleaved_;  // n_features x width_
    std::array<Vector, operands.size()> products_;
    Vector pulls_;
};

}  // namespace ecoc::learners
