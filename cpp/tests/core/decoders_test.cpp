#include <doctest/doctest.h>

#include <chrono>
#include <cmath>
#include <stdexcept>
#include <thread>

#include "base/random.hpp"
#include "ecoc/decoder.hpp"
#include "ecoc/encoder.hpp"
#include "ecoc/predictor.hpp"

namespace {

using namespace ecoc;

Codebook one_vs_one(std::size_t n_classes) {
    return create_encoder("ovo")->create_codebook({n_classes});
}

// Each class's own row, plus noise too small to change a sign.
Evidence clean_evidence(const Codebook& book, std::size_t n_rows) {
    Evidence evidence;
    Random random(1);
    for (std::size_t r = 0; r < n_rows; ++r) {
        const std::size_t k = r % book.n_classes();
        evidence.classes.push_back(std::int32_t(k));
        for (std::size_t j = 0; j < book.n_columns(); ++j)
            evidence.margins.push_back(book(k, j) + (random.uniform() - 0.5) / 2);
    }
    return evidence;
}

Rows rows_of(const Evidence& evidence) {
    const std::size_t n_rows = evidence.classes.size();
    return Rows::dense(evidence.margins.data(), n_rows, evidence.margins.size() / n_rows);
}

Control threads(std::size_t count) {
    Control control;
    control.n_threads = count;
    return control;
}

struct SoftVote : Decoder {
    std::string name() const override { return "soft_vote"; }

    Plan plan(const Codebook& book, const Evidence*, const Control&) const override {
        Plan plan;
        plan.n_columns = book.n_columns();
        plan.constant.resize(book.n_classes());
        plan.terms.push_back(
            Term::from_coefficients(Map::clip, book.n_classes(), book.n_columns(), book));
        return plan;
    }
};

}  // namespace

TEST_CASE("every decoder, and a registered one, recovers clean rows alike on any thread count") {
    register_decoder("soft_vote", [](const Options&) { return std::make_shared<SoftVote>(); });
    const Codebook book = create_encoder("ovr")->create_codebook({5});
    const Evidence evidence = clean_evidence(book, 1000);
    REQUIRE(decoder_names().back() == "soft_vote");
    for (const std::string& name : decoder_names()) {
        CAPTURE(name);
        const auto decoder = create_decoder(name);
        const Predictor one(Model::decoding_only(decoder->plan(book, &evidence, threads(1))));
        const Predictor three(Model::decoding_only(decoder->plan(book, &evidence, threads(3))));
        CHECK(one.predict(rows_of(evidence)) == evidence.classes);
        CHECK(one.scores(rows_of(evidence)) == three.scores(rows_of(evidence)));
    }
}

TEST_CASE("hd is one sign term, and its constant carries the floor") {
    const Plan plan = create_decoder("hd")->plan(one_vs_one(3), nullptr, {});
    REQUIRE(plan.terms.size() == 1);
    CHECK(plan.terms[0].map == Map::sign);
    CHECK(plan.terms[0].coefficients == std::vector<double>{0.5, 0.5, -0.5, 0.5, -0.5, -0.5});
    CHECK(plan.constant == std::vector<double>{-1, -1, -1});
}

TEST_CASE("decoders that learn refuse missing or misshapen evidence") {
    const Codebook book = one_vs_one(4);
    Evidence evidence = clean_evidence(book, 8);
    evidence.classes[3] = 4;
    for (const char* name : {"accuracy_weighted", "probabilistic", "learned"}) {
        CHECK_THROWS_AS(create_decoder(name)->plan(book, nullptr, {}), std::invalid_argument);
        CHECK_THROWS_WITH(create_decoder(name)->plan(book, &evidence, {}),
                          doctest::Contains("row 3"));
    }
}

TEST_CASE("the temperature gives a margin that is right three times in four those odds") {
    const Plan plan = create_decoder("llb")->plan(one_vs_one(2), nullptr, {});
    const Evidence evidence{{0.5, 0.5}, {0, 1}, {3, 1}};
    CHECK(fit_inverse_temperature(plan, evidence, threads(2)) == doctest::Approx(std::log(3.0)));
}

TEST_CASE("every decoder can be cancelled") {
    const Codebook book = one_vs_one(4);
    const Evidence evidence = clean_evidence(book, 8);
    Control control = threads(2);
    control.poll = [] { throw std::runtime_error("stop"); };
    for (const char* name :
         {"hd", "ihd", "ed", "aed", "llb", "loss_based", "loss_weighted", "laplacian",
          "beta_density", "accuracy_weighted", "probabilistic", "learned"}) {
        std::this_thread::sleep_for(std::chrono::milliseconds(60));  // polls are 50 ms apart
        CHECK_THROWS_WITH(create_decoder(name)->plan(book, &evidence, control), "stop");
    }
}
