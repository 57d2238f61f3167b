#include "ecoc/learners.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "base/random.hpp"

namespace {

using namespace ecoc;

constexpr std::size_t n_rows = 200, n_features = 80, n_classes = 20;

// Four non-zeros a row, which a TrainingSet stores as CSR.
template <class T>
TrainingSet sparse_set() {
    Random random(1);
    std::vector<T> values(n_rows * n_features);
    std::vector<std::int32_t> classes;
    for (std::size_t r = 0; r < n_rows; ++r) {
        classes.push_back(std::int32_t(r % n_classes));
        values[r * n_features + r % n_classes] = T(0.5);
        for (int e = 0; e < 3; ++e)
            values[r * n_features + random.below(n_features)] = T(random.uniform());
    }
    return {Rows::dense(values.data(), n_rows, n_features), classes, n_classes};
}

// Columns over all classes, and a last one over two.
CodeMatrix code() {
    Random random(2);
    CodeMatrix columns(n_classes, 11);
    for (std::size_t k = 0; k < n_classes; ++k)
        for (std::size_t j = 0; j < 10; ++j) columns(k, j) = random.below(2) ? 1 : -1;
    columns(3, 10) = 1;
    columns(4, 10) = -1;
    return columns;
}

Control on_threads(std::size_t n_threads) { return {n_threads, {}, {}}; }

double largest_difference(const ColumnWeights& a, const ColumnWeights& b) {
    double most = 0;
    for (std::size_t i = 0; i < a.coef.size(); ++i) {
        const double gap = std::abs(a.coef[i] - b.coef[i]);
        if (std::isnan(gap)) return gap;  // which std::max would drop
        most = std::max(most, gap);
    }
    return most;
}

}  // namespace

TEST_CASE_TEMPLATE("the sparse solver gives the same bits on any threads", T, float, double) {
    const TrainingSet data = sparse_set<T>();
    REQUIRE(data.features().is_sparse());
    LearnerSettings settings;
    settings.tolerance = 1e-7;
    for (const Loss loss : {Loss::squared_hinge, Loss::hinge, Loss::logistic}) {
        const auto learner = joint_learner(loss, settings);
        const ColumnWeights one = learner->train(data, code(), nullptr, on_threads(1));
        CHECK(std::count(one.converged.begin(), one.converged.end(), 1) == 11);
        CHECK(learner->train(data, code(), nullptr, on_threads(3)).coef == one.coef);
        CHECK(largest_difference(learner->train(data, code(), &one, on_threads(2)), one) < 1e-2);
    }
}

TEST_CASE("the sparse solver finds LIBLINEAR's weights" * doctest::skip(!*ECOC_LIBLINEAR_PATH)) {
    const TrainingSet data = sparse_set<double>();
    LearnerSettings settings;
    settings.tolerance = 1e-7;
    settings.c_negative = 0.5;
    for (const auto& [loss, solver] :
         {std::pair{Loss::squared_hinge, LiblinearSolver::l2r_l2loss_svc},
          std::pair{Loss::squared_hinge, LiblinearSolver::l2r_l2loss_svc_dual},
          std::pair{Loss::logistic, LiblinearSolver::l2r_lr}}) {
        const auto reference = liblinear_learner(ECOC_LIBLINEAR_PATH, solver, settings);
        const auto joint = joint_learner(loss, settings);
        CHECK(largest_difference(reference->train(data, code(), nullptr, on_threads(2)),
                                 joint->train(data, code(), nullptr, on_threads(2))) < 1e-4);
    }
}

// The limit and a cancellation end the library's loop in the same way, which must leak nothing.
TEST_CASE("Crammer and Singer's solver stops at its limit" * doctest::skip(!*ECOC_LIBLINEAR_PATH)) {
    CodeMatrix one_vs_rest(n_classes, n_classes);
    for (std::size_t k = 0; k < n_classes; ++k)
        for (std::size_t j = 0; j < n_classes; ++j) one_vs_rest(k, j) = k == j ? 1 : -1;
    const auto train = [&](std::size_t max_iterations) {
        LearnerSettings settings;
        settings.max_iterations = max_iterations;
        return liblinear_learner(ECOC_LIBLINEAR_PATH, LiblinearSolver::mcsvm_cs, settings)
            ->train(sparse_set<double>(), one_vs_rest, nullptr, on_threads(2));
    };
    const ColumnWeights stopped = train(15), solved = train(10000);
    CHECK(stopped.iterations[0] == 20);
    CHECK(!stopped.converged[0]);
    CHECK(solved.converged[0]);
    CHECK(largest_difference(stopped, solved) < 0.2);
}

TEST_CASE("a progress callback that throws cancels training") {
    Control control = on_threads(2);
    control.progress = [](std::size_t, std::size_t) { throw std::runtime_error("stop"); };
    CHECK_THROWS_AS(
        joint_learner(Loss::hinge)->train(sparse_set<float>(), code(), nullptr, control),
        std::runtime_error);
}
