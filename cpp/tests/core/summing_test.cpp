#include "ecoc/summing.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <ostream>

#include "ecoc/learners.hpp"

namespace {

using namespace ecoc;

constexpr std::size_t width = 40, n_classes = 3, n_rows = 9000;  // several stretches of rows

struct Problem {
    std::vector<double> values;
    std::vector<std::int32_t> classes;

    Problem() {
        for (std::size_t row = 0; row < n_rows; ++row) {
            classes.push_back(std::int32_t(row % n_classes));
            for (std::size_t i = 0; i < width; ++i)
                values.push_back(std::sin(double(row * row % 9973 * (i + 1))) +
                                 (i % n_classes == row % n_classes ? 0.2 : 0));
        }
    }

    TrainingSet rows(std::size_t first, std::size_t last) const {
        return {Rows::dense(values.data() + first * width, last - first, width),
                std::vector<std::int32_t>(classes.data() + first, classes.data() + last),
                n_classes};
    }
};

// The weights of the only column, and then its intercept.
std::vector<double> summed(const std::vector<TrainingSet>& chunks, const CodeMatrix& column,
                           Loss loss, std::size_t n_threads) {
    Control control;
    control.n_threads = n_threads;
    const std::vector<double> class_rows(n_classes, n_rows / n_classes);
    const SummedRows rows{width, class_rows, class_rows, [&](const Pass& pass) {
                              std::vector<double> sums(pass.n_sums());
                              for (const TrainingSet& chunk : chunks)
                                  pass.add_sums(chunk, sums.data(), control);
                              return pass.condense({sums.data()}, control);
                          }};
    std::vector<double> found;
    train_by_sums(rows, column, loss, {}, nullptr, control, [&](std::size_t, ColumnWeights one) {
        CHECK(one.converged[0]);
        found.assign(one.coef.begin(), one.coef.end());
        found.push_back(one.intercept[0]);
    });
    return found;
}

}  // namespace

TEST_CASE("sums over chunks reach the optimum, with the same bits on any number of threads") {
    const Problem problem;
    const std::vector<TrainingSet> chunks{problem.rows(0, 8000), problem.rows(8000, n_rows)};
    CodeMatrix column(n_classes, 1);
    column.entries = {-1, 1, -1};
    for (const Loss loss : {Loss::squared_hinge, Loss::logistic}) {
        const std::vector<double> found = summed(chunks, column, loss, 1);
        CHECK(summed(chunks, column, loss, 3) == found);

        const ColumnWeights whole =
            joint_learner(loss, {})->train(problem.rows(0, n_rows), column, nullptr, {});
        for (std::size_t i = 0; i < width; ++i) CHECK(std::abs(found[i] - whole.coef[i]) < 5e-3);
        CHECK(std::abs(found[width] - whole.intercept[0]) < 5e-3);
    }
}
