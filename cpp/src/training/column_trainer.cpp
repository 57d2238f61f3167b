#include "training/column_trainer.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "base/require.hpp"
#include "ecoc/distinct_columns.hpp"
#include "runtime/output_predictor.hpp"

namespace ecoc {
namespace {

ColumnWeights checked_training(const Learner& learner, const TrainingSet& data,
                               const CodeMatrix& code, const ColumnWeights* start,
                               const Control& control) {
    ColumnWeights weights = learner.train_any(data, code, start, control);
    const std::size_t n_columns = code.n_columns;
    const std::size_t n_features = learner.is_linear() ? data.n_features() : 0;
    const Classifiers& classifiers = weights.classifiers;
    require(classifiers.size() == (learner.is_linear() ? 0 : n_columns) &&
                std::count(classifiers.begin(), classifiers.end(), nullptr) == 0,
            "a learner must return a classifier for each column, or none if it is linear");
    const bool is_sparse = weights.sparse.size() == n_columns && weights.coef.empty();
    require(weights.n_features == n_features &&
                (is_sparse ||
                 (weights.sparse.empty() && weights.coef.size() == n_columns * n_features)) &&
                weights.intercept.size() == n_columns && weights.converged.size() == n_columns &&
                weights.iterations.size() == n_columns,
            "the learner returned weights of the wrong shape");
    bool are_finite = all_finite(weights.coef) && all_finite(weights.intercept);
    for (const SparseColumn& column : weights.sparse) are_finite &= all_finite(column.values);
    require(are_finite, "training overflowed: the scale of the features or of C is too large");
    return weights;
}

// Those of each column that `known_code` has too, else zeros.
ColumnWeights matching_weights(const CodeMatrix& code, const CodeMatrix& known_code,
                               const ColumnWeights& known) {
    const std::size_t n_known = known_code.n_columns;
    SparseCode both = known_code.sparse_form();
    const SparseCode wanted = code.sparse_form();
    for (std::size_t j = 0; j < code.n_columns; ++j) {
        both.add_column(wanted.common[j]);
        for (std::size_t p = wanted.starts[j]; p < wanted.starts[j + 1]; ++p)
            both.add_difference(wanted.classes[p], wanted.values[p]);
    }

    const DistinctColumns distinct(CodeMatrix(std::move(both)), true);
    std::vector<std::size_t> sources;
    std::vector<std::int8_t> signs;
    for (std::size_t j = n_known; j < n_known + code.n_columns; ++j) {
        const std::size_t first = distinct.first[distinct.position[j]];
        sources.push_back(first < n_known ? first : 0);
        signs.push_back(first < n_known ? distinct.sign[j] : std::int8_t{0});
    }
    return known.gather(sources, signs);
}

}  // namespace

ColumnWeights ColumnTrainer::train(const TrainingSet& data, const CodeMatrix& code,
                                   const ColumnWeights* start, const Control& control) const {
    const DistinctColumns distinct(code, symmetric && learner->is_linear(), control);
    const std::size_t n_distinct = distinct.first.size();
    if (n_distinct == code.n_columns) return checked_training(*learner, data, code, start, control);

    std::optional<ColumnWeights> distinct_start;
    if (start) distinct_start = start->gather(distinct.first);
    const ColumnWeights weights =
        checked_training(*learner, data, code.select_columns(distinct.first),
                         distinct_start ? &*distinct_start : nullptr, control);
    return weights.gather(distinct.position, distinct.sign);
}

std::vector<double> classifier_margins(const Classifiers& classifiers, const Rows& rows,
                                       const Control& control) {
    const std::size_t n_columns = classifiers.size();
    std::vector<double> margins(rows.n_rows * n_columns);
    std::map<const BinaryClassifier*, std::vector<double>> known;
    for (std::size_t j = 0; j < n_columns; ++j) {
        std::vector<double>& column = known[classifiers[j].get()];
        if (column.empty()) column = classifiers[j]->margins(rows, control);
        require(column.size() == rows.n_rows, "a classifier must give one margin for each row");
        for (std::size_t r = 0; r < rows.n_rows; ++r) margins[r * n_columns + j] = column[r];
    }
    return margins;
}

TrialTraining trial_training_by(const Learner& learner, Control control) {
    control.progress = nullptr;  // progress counts the model's columns, not the trials
    return [&learner, control](const TrainingSet& data, const CodeMatrix& code, const Rows& rows) {
        const ColumnWeights trained = checked_training(learner, data, code, nullptr, control);
        if (!learner.is_linear()) return classifier_margins(trained.classifiers, rows, control);
        return output_predictor(trained.as_weights()).outputs(rows, control);
    };
}

std::optional<ColumnWeights> matching_start(const FeatureSpace& space, const CodeMatrix& code,
                                            const Model* start) {
    if (!start || start->codebook.n_classes != code.n_classes ||
        start->codebook.n_columns != start->weights.n_outputs)
        return std::nullopt;
    std::optional<ColumnWeights> known = space.unfold(*start);
    if (!known || start->codebook.equals(code)) return known;
    return matching_weights(code, start->codebook, *known);
}

}  // namespace ecoc
