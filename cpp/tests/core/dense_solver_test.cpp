#include <doctest/doctest.h>

#include <cmath>
#include <numeric>
#include <stdexcept>

#include "base/random.hpp"
#include "learners/common/solvers.hpp"
#include "learners/dense/coordinate_descent.hpp"
#include "learners/dense/factored_hessian.hpp"
#include "learners/dense/gram.hpp"

namespace {

using namespace ecoc;
using namespace ecoc::learners;

constexpr std::size_t n_classes = 3;

template <class T>
TrainingSet random_set(std::size_t n_rows, std::size_t n_features, double scale = 1) {
    Random random(n_features);
    const auto values = std::make_shared<std::vector<T>>();
    std::vector<std::int32_t> classes;
    for (std::size_t r = 0; r < n_rows; ++r) {
        classes.push_back(std::int32_t(r % n_classes));
        for (std::size_t i = 0; i < n_features; ++i)
            values->push_back(
                T(scale * (random.uniform() - (i % n_classes == r % n_classes ? 0.3 : 0.5))));
    }
    const Rows rows = Rows::dense(values->data(), n_rows, n_features);
    return TrainingSet(rows, classes, n_classes).with_features(rows, values);
}

CodeMatrix code() {
    CodeMatrix columns(n_classes, 3);
    columns.entries = {1, 1, -1, -1, -1, 1, -1, 0, 1};
    return columns;
}

// (I + the sum of row row') x, a row at a time.
Vector times_hessian(const TrainingSet& data, const Vector& x) {
    Vector product = x, row(x.size(), 1.0);
    for (std::size_t r = 0; r < data.n_rows(); ++r) {
        data.features().read_row(r, row.data());
        const double along = std::inner_product(row.begin(), row.end(), x.begin(), 0.0);
        for (std::size_t i = 0; i < x.size(); ++i) product[i] += along * row[i];
    }
    return product;
}

}  // namespace

TEST_CASE_TEMPLATE("a Gram matrix of any size solves its system", T, float, double) {
    for (const std::size_t n_features : {1, 2, 3, 4, 11, 12, 13, 40, 262}) {
        CAPTURE(n_features);
        const TrainingSet data = random_set<T>(131, n_features);
        const DenseDesign design(data, true, {});
        Combination terms;
        for (std::size_t r = 0; r < data.n_rows(); ++r) terms.append(r, 1);
        Vector expected(design.width());
        std::iota(expected.begin(), expected.end(), -2.0);
        Vector found = times_hessian(data, expected);

        parallel_for(1, {}, [&](std::size_t, Worker& worker) {
            OuterProducts gram;
            gram.reset(design.width());
            for (const double sign : {1, 1, -1}) gram.add(design, terms, sign, worker);
            Cholesky factor;
            gram.copy_to(factor);
            factor.factor(1, worker);
            factor.solve_lower(found.data());
            factor.solve_upper(found.data());
        });
        add_multiple(-1, expected, found);
        CHECK(dot(found, found) < 1e-16 * dot(expected, expected));
    }
}

TEST_CASE_TEMPLATE("inner products stay right as rows come and go", T, float, double) {
    const TrainingSet data = random_set<T>(120, 131);
    const DenseDesign design(data, true, {});
    parallel_for(1, {}, [&](std::size_t, Worker& worker) {
        const Column column = Split(design, code(), 0, {}).column(worker);
        InnerProducts products(design, column);
        for (const auto& [first, end] : {std::pair{40, 69}, {37, 60}, {45, 78}, {0, 100}, {5, 9}}) {
            Vector factors(column.size());
            std::iota(factors.begin() + first, factors.begin() + end, 1.0);
            Places places;
            places.find_nonzeros(factors);
            Combination terms;
            column.select(places, [&](std::size_t r) { return factors[r]; }, terms);
            Cholesky matrix;
            products.copy_to(places, terms, matrix);
            REQUIRE(terms.size() == places.size());
            double largest_error = 0;
            for (std::size_t r = 0; r < terms.size(); ++r) {
                Vector row(design.width()), expected;
                design.add({{terms.rows[r]}, {terms.factors[r]}}, row, worker);
                design.multiply(terms.rows, row, expected, worker);
                for (std::size_t s = r; s < terms.size(); ++s)
                    largest_error = std::max(
                        largest_error, std::abs(matrix.row(r)[s] / terms.factors[s] - expected[s]));
            }
            CHECK(largest_error < 1e-11);
        }
    });
}

TEST_CASE("a batch of vectors is solved as each is alone") {
    for (const std::size_t size : {1, 8, 13, 70}) {
        CAPTURE(size);
        Cholesky factor;
        factor.reset(size);
        for (std::size_t i = 0; i < size; ++i)
            for (std::size_t j = i; j < size; ++j) factor.row(i)[j] = std::pow(0.8, double(j - i));
        parallel_for(1, {}, [&](std::size_t, Worker& worker) {
            factor.factor(0.1, worker);
            const LowerSolver solver(factor);
            LowerSolver::Batch batch(solver);
            Random random(size);
            std::vector<Vector> alone(LowerSolver::batch, Vector(size));
            for (std::size_t v = 0; v < alone.size(); ++v)
                for (std::size_t i = 0; i < size; ++i)
                    batch.vector(v)[i * batch.step()] = alone[v][i] = random.uniform();
            batch.solve(worker);
            for (std::size_t v = 0; v < alone.size(); ++v) {
                factor.solve_lower(alone[v].data());
                for (std::size_t i = 0; i < size; ++i)
                    alone[v][i] -= batch.vector(v)[i * batch.step()];
                CHECK(dot(alone[v], alone[v]) < 1e-24);
            }
        });
    }
}

TEST_CASE("the logistic kernel agrees with the standard library") {
    for (double margin = -250; margin < 250; margin += std::abs(margin) < 5 ? 0.37 : 9.1) {
        CAPTURE(margin);
        const double cost = 1, exact_pull = 1 / (1 + std::exp(margin));
        double pull, curvature;
        const double loss = vector_kernels().logistic_loss(&cost, 1, &margin, &pull, &curvature);
        CHECK(std::abs(loss / std::log1p(std::exp(-margin)) - 1) < 1e-14);
        CHECK(std::abs(pull / exact_pull - 1) < 1e-14);
        CHECK(std::abs(curvature * (1 + std::exp(-margin)) / exact_pull - 1) < 1e-14);
    }
}

TEST_CASE_TEMPLATE("the dense solver gives the same bits on any threads", T, float, double) {
    for (const TrainingSet& data :
         {random_set<T>(700, 9), random_set<T>(150, 50, 30), random_set<T>(100, 301)})
        for (const Loss loss : {Loss::squared_hinge, Loss::hinge, Loss::logistic}) {
            const ColumnWeights one = train_dense(data, code(), loss, {}, nullptr, {});
            CHECK(one.converged == std::vector<std::uint8_t>(3, 1));
            CHECK(train_dense(data, code(), loss, {}, nullptr, {3, {}, {}}).coef == one.coef);
            CHECK(train_dense(data, code(), loss, {}, &one, {}).converged == one.converged);
        }
}

TEST_CASE("those sets take the class matrices and coordinate descent in turn") {
    const TrainingSet narrow_set = random_set<double>(700, 9),
                      wide_set = random_set<double>(100, 301);
    const DenseDesign narrow(narrow_set, true, {}), wide(wide_set, true, {});
    const Split of_narrow(narrow, code(), 0, {}), of_wide(wide, code(), 0, {});
    CHECK(FactoredHessian::gains_from_class_grams(of_narrow, Loss::hinge));
    CHECK(!suits_coordinate_descent(of_narrow, Loss::hinge));
    CHECK(suits_coordinate_descent(of_wide, Loss::hinge));
}

TEST_CASE("a progress callback can cancel the dense solver") {
    const Control control{
        1, {}, [](std::size_t, std::size_t) { throw std::runtime_error("stop"); }};
    CHECK_THROWS_WITH(
        train_dense(random_set<double>(50, 4), code(), Loss::hinge, {}, nullptr, control), "stop");
}
