// One call of LIBLINEAR's train for all classes, under Crammer and Singer's objective.
#include "learners/liblinear/crammer_singer.hpp"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <exception>
#include <limits>
#include <vector>

#include "base/memory.hpp"
#include "base/random.hpp"
#include "base/require.hpp"
#include "learners/common/solvers.hpp"
#include "learners/liblinear/converted_rows.hpp"
#include "learners/liblinear/library.hpp"
#include "learners/liblinear/shared_rand.hpp"

namespace ecoc::liblinear {
namespace {

std::size_t class_of_column(const CodeMatrix& columns, std::size_t j) {
    std::size_t own = 0, n_positive = 0, n_negative = 0;
    for (std::size_t k = 0; k < columns.n_classes; ++k) {
        const std::int8_t side = columns(k, j);
        if (side > 0) own = k;
        n_positive += side > 0;
        n_negative += side < 0;
    }
    require(n_positive == 1 && n_negative + 1 == columns.n_classes,
            "Crammer and Singer's solver takes only columns of one class against the rest");
    return own;
}

// LIBLINEAR keeps a multiplier for each row and class, and a weight for each feature and class.
void require_room(const TrainingSet& data) {
    const std::string advice = "train one-vs-rest with a binary solver";
    if (std::max(data.n_rows(), data.n_features() + 1) > INT_MAX / data.n_classes())
        refuse(
            "Crammer and Singer's solver is limited to 2147483647 rows x classes, and as many "
            "features x classes; " +
            advice);
    const double class_bytes = 12 * double(data.n_rows()) + 24 * double(data.n_features());
    require_memory(
        class_bytes * double(data.n_classes()),
        "Crammer and Singer's solver on " + std::to_string(data.n_classes()) + " classes", advice);
}

class CrammerSingerLearner final : public Learner {
public:
    CrammerSingerLearner(const std::string& path, const LearnerSettings& settings)
        : library_(path), settings_(settings) {}

    bool reads_sparse_codes() const override { return true; }

    ColumnWeights train(const TrainingSet& data, const CodeMatrix& columns,
                        const ColumnWeights* start, const Control& control) const override {
        require(data.weights().empty(), "Crammer and Singer's solver can't weigh rows or classes");
        check_problem(data, columns, start, settings_);
        require_room(data);
        std::vector<std::size_t> classes;
        for (std::size_t j = 0; j < columns.n_columns; ++j)
            classes.push_back(class_of_column(columns, j));

        Control serial = control;
        serial.n_threads = 1;
        ConvertedRows rows(data.features(), settings_.fit_intercept, serial);
        ColumnWeights of_classes(data.n_classes(), data.n_features());
        parallel_for(1, serial,
                     [&](std::size_t, Worker& worker) { solve(data, rows, of_classes, worker); });
        require(all_finite(of_classes.coef) && all_finite(of_classes.intercept),
                "LIBLINEAR overflowed at this scale of features and C; rescale or standardize");
        if (control.progress) control.progress(columns.n_columns, columns.n_columns);
        return of_classes.gather(classes);
    }

private:
    // The library has no way to stop this solver short of 100,000 passes. But the solver finds no
    // violation in a row that holds NaN, so once all rows do it ends, with its weights as they
    // were.
    void solve(const TrainingSet& data, ConvertedRows& rows, ColumnWeights& weights,
               Worker& worker) const {
        LabelledRows problem;
        problem.n_features = data.n_features();
        for (std::size_t r = 0; r < data.n_rows(); ++r) problem.rows.push_back(rows[r]);
        problem.labels.assign(data.classes().begin(), data.classes().end());

        Random seeds(settings_.seed);
        const auto next_seed = [&] { return unsigned(seeds.bits() >> 33); };
        auto turn = take_rand(next_seed(), worker);
        std::exception_ptr cancellation;
        std::uint32_t n_passes = 0, last_pass = std::numeric_limits<std::uint32_t>::max();
        const auto between_passes = [&] {
            n_passes += passes_between_calls;
            turn.unlock();
            try {
                worker.checkpoint();
            } catch (...) {  // the library would leak its memory
                cancellation = std::current_exception();
            }
            turn.lock();
            std::srand(next_seed());
            if (!cancellation && n_passes < settings_.max_iterations) return;
            rows.spoil_with(std::numeric_limits<double>::quiet_NaN());
            last_pass = std::min(last_pass, n_passes);
        };
        const Outcome outcome = library_.train_classes(problem, settings_, between_passes, weights);
        if (cancellation) std::rethrow_exception(cancellation);
        weights.converged.assign(data.n_classes(),
                                 outcome.converged && outcome.iterations <= last_pass);
        weights.iterations.assign(data.n_classes(), std::min(outcome.iterations, last_pass));
    }

    Library library_;
    LearnerSettings settings_;
};

}  // namespace

std::shared_ptr<const Learner> crammer_singer_learner(const std::string& library_path,
                                                      const LearnerSettings& settings) {
    require(settings.c_positive == settings.c_negative, "Crammer and Singer's solver has one C");
    return std::make_shared<CrammerSingerLearner>(library_path, settings);
}

}  // namespace ecoc::liblinear
