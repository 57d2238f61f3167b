// Among thousands of classes, nearly every row lies far on the right side of nearly every column.
// So a column trains on its own rows, looks for the others that it then gets wrong, adds them and
// trains again. One blank row stands for all that it never takes, and holds the intercept down.
#include <optional>

#include "base/progress.hpp"
#include "base/require.hpp"
#include "learners/column_weights.hpp"
#include "learners/common/column_progress.hpp"
#include "learners/common/pruner.hpp"
#include "learners/common/solvers.hpp"
#include "learners/sparse/row_miner.hpp"

namespace ecoc::learners {
namespace {

constexpr std::size_t fewest_rows_an_own_row = 20;
constexpr std::size_t columns_that_tell_the_size = 1000;
// Chosen on held-out rows. With two rounds, or a gap of a tenth, half a point is lost.
constexpr std::size_t n_rounds = 3;
constexpr std::size_t base_rows = 80, rows_an_own_row = 4;  // that a round adds
constexpr double least_gap = 1e-2;

// Each column's differences are its own classes, if they are few and all on one side.
bool can_mine(const Job& job, const SparseCode& code, std::size_t j) {
    std::size_t n_own = 0;
    for (std::size_t p = code.starts[j]; p < code.starts[j + 1]; ++p) {
        if (code.values[p] != -code.common[j]) return false;
        n_own += job.n_rows_of(code.classes[p]);
    }
    return code.common[j] != 0 && n_own * fewest_rows_an_own_row <= job.rows.size();
}

class ColumnMiner {
public:
    ColumnMiner(const Job& job, const PrincipalAxes& axes, const InvertedRows& index,
                Worker& worker)
        : job_(job), problem_(job, axes, worker), miner_(job, index) {
        job.for_each_row(worker, [&](std::size_t r) { total_weight_ += job.data.weight(r); });
    }

    void train(const SparseCode& code, std::size_t j, const Pruner& pruner, ColumnWeights& out) {
        const std::int8_t other_side = code.common[j], own_side = std::int8_t(-other_side);
        problem_.begin(j);
        problem_.append_blank(other_side, total_weight_);
        for (std::size_t p = code.starts[j]; p < code.starts[j + 1]; ++p)
            for (std::size_t place = job_.class_starts[code.classes[p]];
                 place < job_.class_starts[code.classes[p] + 1]; ++place) {
                problem_.append(place, own_side);
                miner_.take(place);
            }
        const std::size_t quota = base_rows + rows_an_own_row * (problem_.n_rows() - 1);

        Solution solution;
        for (std::size_t round = 0;; ++round) {
            solution.duals.resize(problem_.n_rows());
            solution.iterations = 0;
            solution.converged = false;
            solve_alone(problem_, solution, job_.loss != Loss::logistic);
            if (round == n_rounds) break;
            const auto& hard = miner_.find(problem_, solution.weights, own_side, quota);
            if (hard.empty()) break;
            for (const std::size_t place : hard) problem_.append(place, other_side);
        }
        miner_.release();
        out.sparse[j] = in_order(pruner.kept(all_weights(solution.weights)));
        out.intercept[j] = solution.weights[0];
        out.converged[j] = solution.converged;
        out.iterations[j] = std::uint32_t(std::max<std::size_t>(solution.iterations, 1));
    }

private:
    const SparseColumn& all_weights(const Vector& w) {
        all_.inputs.clear();
        all_.values.clear();
        problem_.for_each_weight(w, [&](std::int32_t slot, double weight) {
            all_.inputs.push_back(std::uint32_t(job_.used_features[std::size_t(slot)]));
            all_.values.push_back(weight);
        });
        return all_;
    }

    static SparseColumn in_order(SparseColumn column) {
        std::vector<std::pair<std::uint32_t, double>> pairs;
        for (std::size_t p = 0; p < column.inputs.size(); ++p)
            pairs.emplace_back(column.inputs[p], column.values[p]);
        std::sort(pairs.begin(), pairs.end(), [](auto& a, auto& b) { return a.first < b.first; });
        for (std::size_t p = 0; p < pairs.size(); ++p)
            std::tie(column.inputs[p], column.values[p]) = pairs[p];
        return column;
    }

    const Job& job_;
    ColumnProblem problem_;
    RowMiner miner_;
    double total_weight_ = 0;
    SparseColumn all_;
};

void mine(const Job& job, const SparseCode& code, const std::vector<std::size_t>& columns,
          const Pruner& pruner, const Control& control, ColumnWeights& weights) {
    std::optional<PrincipalAxes> axes;
    std::optional<InvertedRows> index;
    parallel_for(1, control, [&](std::size_t, Worker& worker) {
        axes.emplace(job, worker);
        index.emplace(job, worker);
    });
    ColumnProgress progress(job.columns.n_columns, control);
    // One task a thread, so that its scratch space is made once.
    const auto train_range = [&](std::size_t first, std::size_t end) {
        std::atomic<std::size_t> next{first};
        const std::size_t n_threads = std::clamp<std::size_t>(control.n_threads, 1, end - first);
        parallel_for(n_threads, control, [&](std::size_t, Worker& worker) {
            ColumnMiner miner(job, *axes, *index, worker);
            for (std::size_t at; (at = next++) < end;) {
                worker.checkpoint();
                miner.train(code, columns[at], pruner, weights);
                progress.add(1, worker);
            }
        });
    };
    const std::size_t n_first = std::min(columns.size(), columns_that_tell_the_size);
    train_range(0, n_first);
    if (n_first < columns.size()) {
        require_room_for_rest(weights.sparse, columns[n_first]);
        train_range(n_first, columns.size());
    }
    progress.report();
}

class MinedLearner final : public Learner {
public:
    MinedLearner(Loss loss, const LearnerSettings& settings, const Pruning& pruning)
        : loss_(loss),
          settings_(settings),
          pruning_(pruning),
          exact_(pruning_learner(joint_learner(loss, settings), pruning)) {}

    bool reads_sparse_codes() const override { return true; }

    ColumnWeights train(const TrainingSet& data, const CodeMatrix& columns,
                        const ColumnWeights* start, const Control& control) const override {
        if (!data.features().is_sparse()) return exact_->train(data, columns, start, control);
        check_problem(data, columns, start, settings_, true);
        require(data.n_rows() <= UINT32_MAX, "the mined solver takes up to 4294967295 rows");
        Job job(data, columns, loss_, settings_, nullptr, control);
        job.rule.gap = job.rule.violation = least_gap;  // the rows left out matter more

        const SparseCode code = columns.sparse_form();
        std::vector<std::size_t> mined, whole;
        for (std::size_t j = 0; j < columns.n_columns; ++j)
            (can_mine(job, code, j) ? mined : whole).push_back(j);
        ColumnWeights weights = ColumnWeights::pruned(columns.n_columns, data.n_features());
        if (!mined.empty()) mine(job, code, mined, Pruner(data, pruning_), control, weights);
        if (!whole.empty())
            place_columns(exact_->train(data, columns.select_columns(whole), nullptr,
                                        after(control, mined.size(), columns.n_columns)),
                          whole, weights);
        return weights;
    }

private:
    Loss loss_;
    LearnerSettings settings_;
    Pruning pruning_;
    std::shared_ptr<const Learner> exact_;
};

}  // namespace
}  // namespace ecoc::learners

std::shared_ptr<const ecoc::Learner> ecoc::mined_learner(Loss loss, const LearnerSettings& settings,
                                                         const Pruning& pruning) {
    require(
        settings.fit_intercept,
        "the mined solver needs fit_intercept, as the intercept decides the rows that it skips");
    return std::make_shared<learners::MinedLearner>(loss, settings, pruning);
}
