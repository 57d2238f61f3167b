#include "ecoc/predictor.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <thread>

#include "random_models.hpp"
#include "runtime/engine/engine.hpp"

using namespace ecoc;
using namespace testing;

namespace {

constexpr std::size_t n_rows = 47;  // whole tiles, and one that isn't full

double relative_error(const std::vector<double>& actual, const std::vector<double>& expected) {
    double error = 0, size = 1;
    for (std::size_t i = 0; i < expected.size(); ++i) {
        const double gap = std::abs(actual.at(i) - expected[i]);
        if (std::isnan(gap)) return gap;  // which std::max would drop
        error = std::max(error, gap);
        size = std::max(size, std::abs(expected[i]));
    }
    return error / size;
}

void check_batch_against_single_rows(const Predictor& predictor, const Rows& rows) {
    const std::size_t K = predictor.model().n_classes();
    const auto scores = predictor.scores(rows);
    const auto classes = predictor.predict(rows);
    Predictor::Workspace workspace(predictor);
    for (std::size_t row = 0; row < rows.n_rows; ++row) {
        const auto alone = predictor.scores(rows.slice(row, 1));
        CHECK(std::equal(alone.begin(), alone.end(), scores.begin() + std::ptrdiff_t(row * K)));
        CHECK(classes[row] == std::max_element(alone.begin(), alone.end()) - alone.begin());
        const auto* values = static_cast<const double*>(rows.slice(row, 1).values);
        CHECK(classes[row] == predictor.predict_one(values, workspace));
    }
}

}  // namespace

TEST_CASE("every map gives the plain loops' scores, in any batch") {
    for (unsigned map = 0; map <= unsigned(Map::clip); ++map)
        for (const std::size_t d : {1u, 19u, 140u}) {
            const Model model = dense_model(Map(map), 3 + 9 * (d % 2), 5 + d / 2, d);
            const auto x = random_values(n_rows * d, 4);
            const Rows rows = Rows::dense(x.data(), n_rows, d);
            for (const auto precision : {Precision::float32, Precision::float64}) {
                const Predictor predictor(compile(model, precision));
                for (std::size_t row = 0; row < n_rows; ++row)
                    CHECK(relative_error(predictor.scores(rows.slice(row, 1)),
                                         plain_scores(model, &x[row * d])) <
                          (precision == Precision::float32 ? 1e-4 : 1e-12));
                check_batch_against_single_rows(predictor, rows);
            }
        }
}

TEST_CASE("votes and skipped learners give the plain loops' winner") {
    for (const std::size_t K : {2u, 12u, 90u}) {  // only the last is worth a tournament
        const std::size_t d = 130;
        const Model model = one_vs_one_model(K, d);
        const auto x = random_values(n_rows * d, 5);
        const Rows rows = Rows::dense(x.data(), n_rows, d);
        CHECK(Predictor(model).scores(rows.slice(0, 1)) == plain_scores(model, x.data()));
        for (const auto precision : {Precision::float32, Precision::float64, Precision::int8}) {
            const std::size_t before = detail::n_tournament_rows;
            check_batch_against_single_rows(Predictor(compile(model, precision)), rows);
            const bool plays = K == 90 && precision != Precision::int8;
            CHECK(detail::n_tournament_rows - before == (plays ? 2 * n_rows : 0));
        }
    }
}

TEST_CASE("int8 margins are close, from bytes as from floats") {
    for (const std::size_t d : {5u, 1100u}) {
        Model model = dense_model(Map::clip, 4, 7, d);
        model.feature_summary = {std::vector<double>(d), std::vector<double>(d, 255),
                                 std::vector<double>(d, 127), true};
        auto x = random_values(n_rows * d, 6);
        for (double& value : x) value = std::round(127 * (value + 1));
        const std::vector<std::uint8_t> bytes(x.begin(), x.end());
        const Predictor predictor(compile(model, Precision::int8));
        // Otherwise bytes would be converted to floats, and compared with themselves.
        const Weights& weights = predictor.model().weights;
        REQUIRE(weights.input_offset == std::vector<float>(d));
        REQUIRE(std::all_of(weights.input_gain.begin(), weights.input_gain.end(), [](float gain) {
            return gain == std::floor(gain) && gain * 255 <= Weights::input_limit;
        }));
        const auto margins = predictor.outputs(Rows::dense(bytes.data(), n_rows, d));
        CHECK(margins == predictor.outputs(Rows::dense(x.data(), n_rows, d)));
        CHECK(relative_error(margins, plain_margins(model, x.data())) < 0.02);
    }
}

TEST_CASE("int8 margins are the sums of the quantised products, in a batch of any size") {
    for (const std::size_t d : {3u, 16u, 70u, 1100u})
        for (const double most : {15.0, 255.0, 999.5}) {  // bytes, and inputs that aren't
            const std::size_t L = d > 1000 && most > 255 ? 61 : 13, n = d > 1000 ? 33 : n_rows;
            Model model = dense_model(Map::clip, 4, L, d);
            const double least = most > 255 ? -most : 0;
            model.feature_summary = {std::vector<double>(d, least), std::vector<double>(d, most),
                                     std::vector<double>(d), least == 0};
            auto x = random_values(n * d, 8);
            for (double& value : x) value = std::round(least + (most - least) * (value + 1) / 2);
            x[(n - 2) * d] = 1e9;  // a late row leaves the range
            const Predictor predictor(compile(model, Precision::int8));
            const Rows rows = Rows::dense(x.data(), n, d);
            const auto margins = predictor.outputs(rows);
            CHECK(relative_error(margins, plain_int8_margins(predictor.model().weights, x)) < 1e-6);
            for (std::size_t size = 1; size < n; size += d > 1000 ? 15 : 1) {
                const auto some = predictor.outputs(rows.slice(0, size));
                CHECK(std::equal(some.begin(), some.end(), margins.begin()));
            }
        }
}

TEST_CASE("a class can have thousands of votes") {
    const std::size_t K = 3, L = 5000, d = 2;
    const auto sides = [](std::size_t k, std::size_t j) { return j % 64 < 31 * k ? -0.5 : 0.5; };
    Model model = model_with(Term::from_coefficients(Map::sign, K, L, sides), K, L, d);
    model.weights.bias.assign(L, 1.0);  // most margins are positive
    const auto x = random_values(n_rows * d, 9);
    const auto scores = Predictor(model).scores(Rows::dense(x.data(), n_rows, d));
    for (std::size_t row = 0; row < n_rows; ++row)
        CHECK(std::vector<double>(&scores[row * K], &scores[row * K] + K) ==
              plain_scores(model, &x[row * d]));
}

TEST_CASE("a bad row's error has its number and its fault") {
    const std::size_t d = 4;
    auto x = random_values(n_rows * d, 10);
    x[41 * d + 2] = HUGE_VAL;
    const std::int32_t starts[] = {0, 1, 2}, indices[] = {0, 4};
    for (const auto precision : {Precision::float32, Precision::int8}) {
        const Predictor predictor(compile(dense_model(Map::relu, 3, 5, d), precision));
        const auto error_of = [&](const Rows& rows) -> std::pair<std::size_t, RowFault> {
            try {
                predictor.predict(rows);
            } catch (const RowError& error) {
                return {error.row(), error.fault()};
            }
            throw std::logic_error("the rows were accepted");
        };
        CHECK(error_of(Rows::dense(x.data(), n_rows, d)) ==
              std::pair(std::size_t{41}, RowFault::not_finite));
        CHECK(error_of(Rows::csr(x.data(), starts, indices, 2, d)) ==
              std::pair(std::size_t{1}, RowFault::bad_sparse_row));
    }
}

TEST_CASE("CSR rows give the dense rows' scores") {
    const std::size_t d = 300;
    std::vector<double> dense(n_rows * d), values;
    std::vector<std::int32_t> starts{0}, indices;
    for (std::size_t row = 0; row < n_rows; ++row) {
        for (std::size_t p = 0; p < 3 * row; ++p) {
            indices.push_back(std::int32_t((row + 101 * p) % d));
            values.push_back(dense[row * d + std::size_t(indices.back())] = 0.01 * double(p % 50));
        }
        starts.push_back(std::int32_t(values.size()));
    }
    for (const auto precision : {Precision::float32, Precision::float64, Precision::int8}) {
        const Predictor predictor(compile(dense_model(Map::relu, 5, 21, d), precision));
        CHECK(relative_error(predictor.scores(Rows::csr(values.data(), starts.data(),
                                                        indices.data(), n_rows, d)),
                             predictor.scores(Rows::dense(dense.data(), n_rows, d))) < 1e-5);
    }
}

TEST_CASE("eight threads share one predictor") {
    const std::size_t n = 6000, d = 60;
    const Predictor predictor(compile(one_vs_one_model(10, d), Precision::float32));
    const auto x = random_values(n * d, 7);
    const Rows rows = Rows::dense(x.data(), n, d);
    std::vector<std::vector<double>> scores(8);
    std::vector<std::thread> threads;
    for (auto& own : scores)
        threads.emplace_back([&, out = &own] { *out = predictor.scores(rows, {2, {}, {}}); });
    for (auto& thread : threads) thread.join();
    CHECK(std::count(scores.begin(), scores.end(), predictor.scores(rows)) == 8);
}
