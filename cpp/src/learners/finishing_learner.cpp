// One learner's columns, with those that it didn't converge on trained again by another.
#include "base/progress.hpp"
#include "base/require.hpp"
#include "ecoc/learners.hpp"
#include "learners/column_weights.hpp"

namespace ecoc {
namespace {

class FinishingLearner final : public Learner {
public:
    FinishingLearner(std::shared_ptr<const Learner> first, std::shared_ptr<const Learner> finisher)
        : first_(std::move(first)), finisher_(std::move(finisher)) {}

    bool reads_sparse_codes() const override { return true; }

    ColumnWeights train(const TrainingSet& data, const CodeMatrix& columns,
                        const ColumnWeights* start, const Control& control) const override {
        ColumnWeights weights = first_->train_any(data, columns, start, control);
        const std::vector<std::size_t> unfinished = weights.unconverged();
        if (unfinished.empty()) return weights;

        const Control quiet = without_progress(control);  // every column has been counted
        place_columns(
            finisher_->train_any(data, columns.select_columns(unfinished), nullptr, quiet),
            unfinished, weights);
        return weights;
    }

private:
    std::shared_ptr<const Learner> first_, finisher_;
};

}  // namespace

std::shared_ptr<const Learner> finishing_learner(std::shared_ptr<const Learner> first,
                                                 std::shared_ptr<const Learner> finisher) {
    require(first && finisher, "a learner is null");
    return std::make_shared<FinishingLearner>(std::move(first), std::move(finisher));
}

}  // namespace ecoc
