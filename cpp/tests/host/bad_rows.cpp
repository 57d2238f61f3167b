// Built with fast math and without exceptions or RTTI. Every path must still refuse a bad row.
#include <cmath>
#include <cstring>

#include "../runtime/random_models.hpp"
#include "ecoc/model_file.hpp"
#include "ecoc/runtime.hpp"

#if !__FINITE_MATH_ONLY__ || defined(__cpp_exceptions) || defined(__cpp_rtti)
#error "the host's own flags didn't reach the host"
#endif

// The linker now prefers this copy, which is always true, to any in the library.
bool (*volatile hosts_isfinite)(float) = std::isfinite;

namespace {

constexpr std::size_t d = 130, n = 20, bad_place = 3 * d + 7;

void expect(bool holds, const char* what) {
    if (holds) return;
    std::fprintf(stderr, "wrong: %s\n", what);
    std::exit(1);
}

void check(const ecoc::Model& source, ecoc::Precision precision) {
    const std::string bytes = ecoc::serialize(ecoc::compile(source, precision));
    ecoc::runtime::Workspace held(ecoc::runtime::Model::from_buffer(bytes.data(), bytes.size()));
    const auto values = testing::random_values(n * d, 1);
    std::vector<float> x(values.begin(), values.end());
    const ecoc_rows dense{ECOC_FLOAT32, x.data(), n, d, nullptr, nullptr};
    const std::int64_t starts[] = {0, 1};
    const std::int32_t index = 7;
    const ecoc_rows sparse{ECOC_FLOAT32, &x[bad_place], 1, d, starts, &index};
    std::vector<std::int32_t> classes = held.predict(dense);
    std::vector<double> scores = held.scores(dense);
    if (precision == ecoc::Precision::float64) {
        const std::vector<double> row(x.begin(), x.begin() + d);
        const auto expected = testing::plain_scores(source, row.data());
        expect(classes[0] == std::max_element(expected.begin(), expected.end()) - expected.begin(),
               "a good row's class");
    }

    ecoc_workspace* workspace = held.get();
    for (const std::uint32_t bits : {0x7fc00000u, 0x7f800000u, 0xff800000u}) {
        std::memcpy(&x[bad_place], &bits, sizeof bits);
        expect(ecoc_predict_one(workspace, &x[3 * d], d, classes.data()) == ECOC_NON_FINITE,
               "one bad row");
        for (const ecoc_rows* rows : {&dense, &sparse}) {
            expect(ecoc_predict(workspace, rows, classes.data()) == ECOC_NON_FINITE, "classes");
            expect(ecoc_scores(workspace, rows, scores.data()) == ECOC_NON_FINITE, "scores");
        }
    }
}

}  // namespace

int main(int argc, char** argv) {
    if (argc == 2) ecoc::runtime::Model::from_file(argv[1]);
    using ecoc::Precision;
    for (const auto& model :
         {testing::dense_model(ecoc::Map::relu, 5, 9, d), testing::one_vs_one_model(90, d)})
        for (const auto precision : {Precision::float32, Precision::float64, Precision::int8})
            check(model, precision);
}
