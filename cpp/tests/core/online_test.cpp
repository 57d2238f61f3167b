#include "ecoc/online.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <ostream>

#include "ecoc/model_file.hpp"
#include "ecoc/predictor.hpp"

namespace {

using namespace ecoc;

// Rows of the classes from `first` up to `end`, each of which has three features of its own.
struct Chunk {
    std::vector<double> values;
    std::vector<std::int32_t> classes;
    std::size_t width;

    Chunk(std::size_t first, std::size_t end, std::size_t n_features) : width(n_features) {
        for (std::size_t row = 0; row < 30 * (end - first); ++row) {
            const std::size_t k = first + row % (end - first);
            values.resize(values.size() + width);
            for (std::size_t i = 3 * k; i < 3 * k + 3; ++i)
                values[row * width + i] = 1 + 0.3 * std::sin(double(row * i));
            classes.push_back(std::int32_t(k));
        }
    }
    Rows rows() const { return Rows::dense(values.data(), classes.size(), width); }
    TrainingSet of(std::size_t n_classes) const { return {rows(), classes, n_classes}; }
};

}  // namespace

TEST_CASE("an online trainer takes a new class, and leaves the one that it came from alone") {
    for (const std::size_t width : {12u, 300u}) {  // dense and sparse
        const Chunk early(0, 2, width), late(2, 4, width), all(0, 4, width);
        OnlineSettings settings;
        settings.features.standardize = true;
        const OnlineTrainer first = OnlineTrainer(early.of(2), settings).learned(early.of(2));
        const std::string stored = first.serialize();

        const OnlineTrainer resumed(compile(first.model(), Precision::float32), first.moments(),
                                    settings);
        for (const OnlineTrainer& start : {first, OnlineTrainer::deserialize(stored), resumed}) {
            const Model model = start.with_classes({0, 1, -1, -1}).learned(late.of(4)).model();
            CHECK(model.encoder == (width == 12 ? "ovo" : "ovr"));
            CHECK(Predictor(model).predict(all.rows()) == all.classes);
        }
        CHECK(first.serialize() == stored);
        CHECK_THROWS_AS(first.with_classes({1, 0, -1}), std::invalid_argument);
        CHECK_THROWS_AS(OnlineTrainer::deserialize(stored.substr(0, stored.size() - 1)),
                        ModelFileError);
    }
}
