// One call of LIBLINEAR's train a column, on rows that are converted once.
#include <climits>
#include <mutex>

#include "base/random.hpp"
#include "base/require.hpp"
#include "ecoc/learners.hpp"
#include "learners/common/column_progress.hpp"
#include "learners/common/solvers.hpp"
#include "learners/liblinear/converted_rows.hpp"
#include "learners/liblinear/crammer_singer.hpp"
#include "learners/liblinear/library.hpp"
#include "learners/liblinear/shared_rand.hpp"

namespace ecoc {
namespace {

using liblinear::ConvertedRows;
using liblinear::take_rand;

constexpr std::size_t most_rows = INT_MAX / 2;  // its dual logistic solver indexes 2 a row

// The other solvers shuffle with rand(), whose state the whole process shares.
bool is_newton(LiblinearSolver solver) {
    return solver == LiblinearSolver::l2r_lr || solver == LiblinearSolver::l2r_l2loss_svc;
}

// From the column's entries and not its position, so that it trains alike in any company.
unsigned column_seed(std::uint64_t seed, const CodeMatrix& columns, std::size_t j) {
    for (std::size_t k = 0; k < columns.n_classes; ++k)
        seed = Random(seed, std::uint64_t(columns(k, j) + 1)).bits();
    return unsigned(seed >> 33);
}

class LiblinearLearner final : public Learner {
public:
    LiblinearLearner(const std::string& path, LiblinearSolver solver,
                     const LearnerSettings& settings)
        : library_(path), solver_(solver), settings_(settings) {}

    bool reads_sparse_codes() const override { return true; }

    ColumnWeights train(const TrainingSet& data, const CodeMatrix& columns,
                        const ColumnWeights* start, const Control& control) const override {
        require(data.weights().empty(),
                "LIBLINEAR can't weigh rows or classes; the joint solver can (solver=\"joint\")");
        require(data.n_rows() <= most_rows,
                "LIBLINEAR is limited to 1073741823 rows; the joint solver isn't");
        check_problem(data, columns, start, settings_);

        Control serial = control;
        serial.n_threads = 1;
        const ConvertedRows rows(data.features(), settings_.fit_intercept, serial);
        ColumnWeights weights(columns.n_columns, data.n_features());
        ColumnProgress progress(columns.n_columns, control);
        parallel_for(columns.n_columns, is_newton(solver_) ? control : serial,
                     [&](std::size_t j, Worker& worker) {
                         const auto problem = pose(data, rows, columns, j, start);
                         std::unique_lock<std::mutex> lock;
                         if (!is_newton(solver_))
                             lock = take_rand(column_seed(settings_.seed, columns, j), worker);
                         solve(problem, j, weights);
                         lock = {};
                         progress.add(1, worker);
                     });
        progress.report();
        require(all_finite(weights.coef) && all_finite(weights.intercept),
                "LIBLINEAR overflowed at this scale of features and C; rescale or standardize");
        return weights;
    }

private:
    liblinear::LabelledRows pose(const TrainingSet& data, const ConvertedRows& rows,
                                 const CodeMatrix& columns, std::size_t j,
                                 const ColumnWeights* start) const {
        liblinear::LabelledRows problem;
        problem.n_features = data.n_features();
        for (std::size_t r = 0; r < data.n_rows(); ++r) {
            const std::int8_t side = columns(std::size_t(data.classes()[r]), j);
            if (side == 0) continue;
            problem.rows.push_back(rows[r]);
            problem.labels.push_back(side);
        }
        if (start && is_newton(solver_)) {
            const double* first = &start->coef[j * data.n_features()];
            problem.start.assign(first, first + data.n_features());
            if (settings_.fit_intercept) problem.start.push_back(start->intercept[j]);
        }
        return problem;
    }

    void solve(const liblinear::LabelledRows& problem, std::size_t j,
               ColumnWeights& weights) const {
        liblinear::Outcome outcome;
        if (!problem.rows.empty())
            outcome =
                library_.train(problem, solver_, settings_, &weights.coef[j * weights.n_features]);
        weights.intercept[j] = outcome.intercept;
        weights.converged[j] = outcome.converged;
        weights.iterations[j] = outcome.iterations;
    }

    liblinear::Library library_;
    LiblinearSolver solver_;
    LearnerSettings settings_;
};

}  // namespace

std::shared_ptr<const Learner> liblinear_learner(const std::string& library_path,
                                                 LiblinearSolver solver,
                                                 const LearnerSettings& settings) {
    const int number = int(solver);
    require(number >= 0 && number <= 7, "LIBLINEAR's solvers for classes are 0 to 7");
    settings.validate();
    if (solver == LiblinearSolver::mcsvm_cs)
        return liblinear::crammer_singer_learner(library_path, settings);
    return std::make_shared<LiblinearLearner>(library_path, solver, settings);
}

}  // namespace ecoc
