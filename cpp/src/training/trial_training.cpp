#include "training/trial_training.hpp"

namespace ecoc {

TrialTraining trial_training_by(const Learner& learner, Control control) {
    control.progress = nullptr;  // progress counts the model's columns, not the trials
    return [&learner, control](const TrainingSet& data, const CodeMatrix& columns,
                               const Rows& rows) {
        const ColumnWeights weights = learner.train(data, columns, nullptr, control);
        const std::size_t n_columns = columns.n_columns;
        std::vector<double> margins(rows.n_rows * n_columns);
        parallel_for(n_columns, control, [&](std::size_t j, Worker&) {
            const double* coef = weights.coef.data() + j * weights.n_features;
            for (std::size_t row = 0; row < rows.n_rows; ++row) {
                double margin = weights.intercept[j];
                rows.for_each_entry(row, [&](std::size_t i, double x) { margin += coef[i] * x; });
                margins[row * n_columns + j] = margin;
            }
        });
        return margins;
    };
}

}  // namespace ecoc
