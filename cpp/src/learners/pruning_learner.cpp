#include <numeric>

#include "base/progress.hpp"
#include "base/require.hpp"
#include "learners/column_weights.hpp"
#include "learners/common/pruner.hpp"
#include "learners/sparse/sweep.hpp"

namespace ecoc {
namespace {

using namespace learners;

// Enough columns to fill every thread's lanes, and more while they take under 64 MB.
std::size_t columns_a_block(std::size_t n_features, std::size_t n_threads) {
    constexpr std::size_t usual_weights = std::size_t{1} << 23, most_weights = std::size_t{1} << 27;
    const std::size_t round = widest_block * std::max<std::size_t>(n_threads, 1);
    const std::size_t wanted = std::max(round, usual_weights / n_features / round * round);
    return std::clamp<std::size_t>(most_weights / n_features, 1, wanted);
}

class PruningLearner final : public Learner {
public:
    PruningLearner(std::shared_ptr<const Learner> learner, const Pruning& pruning)
        : learner_(std::move(learner)), pruning_(pruning) {}

    bool reads_sparse_codes() const override { return true; }

    ColumnWeights train(const TrainingSet& data, const CodeMatrix& columns,
                        const ColumnWeights* start, const Control& control) const override {
        const std::size_t L = columns.n_columns, d = data.n_features();
        require(!start || (start->n_columns() == L && start->coef.size() == L * start->n_features),
                "the weights to start from have another shape than the ones to train");
        const Pruner pruner(data, pruning_);
        ColumnWeights weights = ColumnWeights::pruned(L, d);
        const std::size_t step = columns_a_block(d, control.n_threads);
        for (std::size_t first = 0; first < L; first += step) {
            std::vector<std::size_t> places(std::min(step, L - first));
            std::iota(places.begin(), places.end(), first);
            const ColumnWeights guess = start ? start->gather(places) : ColumnWeights();
            ColumnWeights block =
                learner_->train_any(data, columns.select_columns(places), start ? &guess : nullptr,
                                    after(control, first, L));
            require(block.n_columns() == places.size() && block.coef.size() == places.size() * d,
                    "the learner returned weights of the wrong shape");
            prune(block, pruner, control);
            place_columns(std::move(block), places, weights);
            if (first == 0 && L > step) require_room_for_rest(weights.sparse, step);
        }
        return weights;
    }

private:
    static void prune(ColumnWeights& block, const Pruner& pruner, const Control& control) {
        const std::size_t d = block.n_features;
        std::vector<SparseColumn> whole(std::max<std::size_t>(control.n_threads, 1));
        block.sparse.resize(block.n_columns());
        parallel_for(block.n_columns(), control, [&](std::size_t j, Worker& worker) {
            SparseColumn& all = whole[worker.index()];
            if (all.inputs.empty()) {
                all.inputs.resize(d);
                std::iota(all.inputs.begin(), all.inputs.end(), 0u);
            }
            all.values.assign(block.coef.data() + j * d, block.coef.data() + (j + 1) * d);
            block.sparse[j] = pruner.kept(all);
        });
    }

    std::shared_ptr<const Learner> learner_;
    Pruning pruning_;
};

}  // namespace

std::shared_ptr<const Learner> pruning_learner(std::shared_ptr<const Learner> learner,
                                               const Pruning& pruning) {
    require(learner && learner->is_linear(), "only a linear learner's weights can be pruned");
    check_pruning(pruning);
    return std::make_shared<PruningLearner>(std::move(learner), pruning);
}

}  // namespace ecoc
