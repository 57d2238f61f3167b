#include <doctest/doctest.h>

#include <ostream>

#include "ecoc/predictor.hpp"
#include "random_models.hpp"

using namespace ecoc;

TEST_CASE("an input stage gives what the rest of the model would for its inputs") {
    const std::size_t n = 37, width = 50;
    const Model rest = testing::dense_model(Map::relu, 4, 6, 5);
    Model model = rest;
    model.n_features = width;
    model.input = {{0, 7, 8, 31, 48}, {0, 1e9, 0, 0, -3}};

    std::vector<double> x = testing::random_values(n * width, 4), inputs, values;
    std::vector<std::int32_t> starts{0}, indices;
    for (std::size_t r = 0; r < n; ++r) {
        double* row = &x[r * width];
        for (std::size_t i = 0; i < width; ++i)
            if ((i + r) % (r + 1) != 0) row[i] = 0;  // from a full row to nearly empty ones
        row[7] += 1e9;
        for (std::size_t i = 0; i < 5; ++i)
            inputs.push_back(row[model.input.features[i]] - model.input.offsets[i]);
        for (std::size_t i = width; i-- > 0;) {
            if (row[i] == 0) continue;
            indices.push_back(std::int32_t(i));
            values.push_back(row[i]);
        }
        starts.push_back(std::int32_t(values.size()));
    }
    const Rows dense = Rows::dense(x.data(), n, width);
    const Rows sparse = Rows::csr(values.data(), starts.data(), indices.data(), n, width);

    for (const Precision precision : {Precision::float64, Precision::float32, Precision::int8}) {
        const auto expected =
            Predictor(compile(rest, precision)).scores(Rows::dense(inputs.data(), n, 5));
        const Predictor predictor(compile(model, precision));
        CHECK(predictor.scores(dense) == expected);
        CHECK(predictor.scores(sparse) == expected);
    }

    x[20 * width + 49] = HUGE_VAL;
    CHECK_THROWS_WITH(Predictor(model).predict(dense), doctest::Contains("row 20 "));
}

TEST_CASE("a model refuses features out of order or out of range, and a curve that falls") {
    const auto changed = [](const auto& change) {
        Model model = testing::dense_model(Map::relu, 4, 6, 2);
        model.n_features = 9;
        model.input.features = {3, 8};
        model.curve = {{-1, 2}, {0.5, 1, 0.1}};
        change(model);
        model.validate();
    };
    CHECK_NOTHROW(changed([](Model&) {}));
    CHECK_THROWS(changed([](Model& model) { model.input.features = {3, 3}; }));
    CHECK_THROWS(changed([](Model& model) { model.input.features = {3, 9}; }));
    CHECK_THROWS(changed([](Model& model) { model.input.offsets = {1}; }));
    CHECK_THROWS(changed([](Model& model) { model.curve.knots = {2, -1}; }));
    CHECK_THROWS(changed([](Model& model) { model.curve.slopes[1] = -1; }));
    CHECK_THROWS(changed([](Model& model) { model.curve.slopes.pop_back(); }));
    CHECK_THROWS(changed([](Model& model) { model.narrowing.fine_features = {9}; }));
}
