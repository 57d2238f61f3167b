#include <algorithm>

#include "base/progress.hpp"
#include "data/class_totals.hpp"
#include "ecoc/learners.hpp"
#include "ecoc/summing.hpp"
#include "learners/column_weights.hpp"
#include "learners/common/solvers.hpp"
#include "learners/common/vectors.hpp"

namespace ecoc {
namespace {

using learners::Indices;

// A column with this many dense rows is solved by sums, which every thread can share.
constexpr double fewest_summed_values = 1 << 21, fewest_summed_rows_a_feature = 200;
// Where sums take more passes than this, few rows decide the column, and the others do better.
constexpr std::size_t most_smooth_passes = 30, most_hinge_passes = 60;

SummedRows summed_in_place(const TrainingSet& data, const Control& control) {
    ClassTotals totals(data);
    return {data.n_features(), std::move(totals.rows), std::move(totals.weights),
            [&](const Pass& pass) {
                std::vector<double> sums(pass.n_sums());
                pass.add_sums(data, sums.data(), control);
                return pass.condense({sums.data()}, control);
            }};
}

bool suits_sums(double n_rows, const TrainingSet& data) {
    const auto d = double(data.n_features());
    return !data.features().is_sparse() && n_rows * d >= fewest_summed_values &&
           n_rows >= fewest_summed_rows_a_feature * d;
}

class JointLearner final : public Learner {
public:
    JointLearner(Loss loss, const LearnerSettings& settings) : loss_(loss), settings_(settings) {}

    bool reads_sparse_codes() const override { return true; }

    // The method follows from the data and the column alone, so that it trains alike in any
    // company.
    ColumnWeights train(const TrainingSet& data, const CodeMatrix& columns,
                        const ColumnWeights* start, const Control& control) const override {
        check_problem(data, columns, start, settings_);
        const auto solve = data.features().is_sparse() ? train_sparse : train_dense;
        if (!suits_sums(double(data.n_rows()), data))
            return solve(data, columns, loss_, settings_, start, control);

        const std::size_t L = columns.n_columns;
        ColumnWeights weights = sum_tall_columns(data, columns, start, control);
        const Indices rest = weights.unconverged();
        if (rest.empty()) return weights;
        const ColumnWeights guess = start ? start->gather(rest) : ColumnWeights();
        ColumnWeights solved = solve(data, columns.select_columns(rest), loss_, settings_,
                                     start ? &guess : nullptr, after(control, L - rest.size(), L));
        place_columns(std::move(solved), rest, weights);
        return weights;
    }

private:
    // The others are left unconverged.
    ColumnWeights sum_tall_columns(const TrainingSet& data, const CodeMatrix& columns,
                                   const ColumnWeights* start, const Control& control) const {
        const SummedRows rows = summed_in_place(data, control);
        Indices tall;
        for (std::size_t j = 0; j < columns.n_columns; ++j) {
            double n_rows = 0;
            columns.for_each_side(j, [&](std::size_t k, int) { n_rows += rows.class_rows[k]; });
            if (suits_sums(n_rows, data)) tall.push_back(j);
        }
        ColumnWeights weights(columns.n_columns, data.n_features());
        if (tall.empty()) return weights;

        LearnerSettings brief = settings_;
        brief.max_iterations = std::min(
            brief.max_iterations, loss_ == Loss::hinge ? most_hinge_passes : most_smooth_passes);
        const ColumnWeights guess = start ? start->gather(tall) : ColumnWeights();
        std::size_t n_done = 0;
        train_by_sums(rows, columns.select_columns(tall), loss_, brief, start ? &guess : nullptr,
                      without_progress(control), [&](std::size_t t, ColumnWeights one) {
                          if (one.converged[0] && control.progress)
                              control.progress(++n_done, columns.n_columns);
                          weights.set_column(tall[t], std::move(one));
                      });
        return weights;
    }

    Loss loss_;
    LearnerSettings settings_;
};

}  // namespace

std::shared_ptr<const Learner> joint_learner(Loss loss, const LearnerSettings& settings) {
    settings.validate();
    return std::make_shared<JointLearner>(loss, settings);
}

}  // namespace ecoc
