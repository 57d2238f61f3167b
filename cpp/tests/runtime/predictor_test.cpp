#include "ecoc/predictor.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "random_models.hpp"
#include "runtime/engine/engine.hpp"

using namespace ecoc;
using namespace testing;

namespace {

constexpr std::size_t n_rows = 37;  // two tiles and some single rows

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

TEST_CASE("the expected kernels run") {
    const char* asked = std::getenv("ECOC_SIMD");
    const char* expected = asked ? asked : std::getenv("ECOC_EXPECTED_SIMD");
#if defined(__x86_64__) && defined(__GNUC__)
    if (!expected)
        expected =
            __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? "avx2" : "portable";
#elif defined(__aarch64__)
    if (!expected) expected = "neon";
#endif
    if (expected) CHECK(std::string(instruction_set()) == expected);
}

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
