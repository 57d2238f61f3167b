#include <doctest/doctest.h>

#include <stdexcept>

#include "base/random.hpp"
#include "ecoc/encoder.hpp"
#include "ecoc/learners.hpp"
#include "training/column_trainer.hpp"

using namespace ecoc;

TEST_CASE("every encoder gives one code on any number of threads") {
    constexpr std::size_t n_rows = 70, n_features = 40;
    for (const double density : {1.0, 0.05})
        for (const std::size_t n_classes : {std::size_t{2}, std::size_t{3}, std::size_t{7}}) {
            Random random(1);
            std::vector<double> values(n_rows * n_features);
            for (double& value : values) value = random.uniform() < density ? random.uniform() : 0;
            std::vector<std::int32_t> classes;
            for (std::size_t row = 0; row < n_rows; ++row)
                classes.push_back(std::int32_t(row % n_classes));
            const TrainingSet data(Rows::dense(values.data(), n_rows, n_features), classes,
                                   n_classes);
            const auto learner = joint_learner(Loss::squared_hinge);
            for (const std::string& name : encoder_names()) {
                CAPTURE(name);
                Options options;
                if (name.rfind("random", 0) == 0) options["n_draws"] = std::int64_t{50};
                if (name == "forest") options["split_rule"] = std::string("shogun");
                const auto encoder = create_encoder(name, options);
                EncodingTask task{n_classes, &data, trial_training_by(*learner, {}), 5};
                const Codebook alone = encoder->create_codebook(task);
                task.control.n_threads = 3;
                CHECK(alone.n_classes() == n_classes);
                CHECK(alone.min_distance() >= 1);
                CHECK(alone.matrix().entries == encoder->create_codebook(task).matrix().entries);
            }
        }
}

TEST_CASE("encoders are registered and found by name") {
    register_encoder("Pairs",
                     [](const Options& options) { return create_encoder("ovo", options); });
    CHECK(create_encoder("PAIRS")->create_codebook({4}).n_columns() == 6);
    CHECK(create_encoder("ECOCOVREncoder")->name() == "ovr");
    CHECK_THROWS_AS(create_encoder("unknown"), std::invalid_argument);
    CHECK_THROWS_AS(create_encoder("ovr", {{"n_columns", std::int64_t{3}}}), std::invalid_argument);
}

TEST_CASE("a codebook refuses entries other than -1, 0 and +1") {
    CodeMatrix matrix(2, 1);
    matrix.entries = {1, -2};
    CHECK_THROWS_AS(Codebook{matrix}, std::invalid_argument);
}
