#include "ecoc/narrowing.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/row_lists.hpp"
#include "ecoc/predictor.hpp"
#include "runtime/centring.hpp"

namespace ecoc {
namespace {

constexpr std::size_t fewest_rows = 128, most_rows = 1024;
constexpr std::size_t most_multiply_adds = std::size_t{1} << 28;

std::size_t affordable_rows(const Model& model, const Rows& rows) {
    const auto row_work = std::size_t(model.n_multiply_adds(row_size(rows)));
    return std::clamp(most_multiply_adds / row_work, fewest_rows, most_rows);
}

// A rare class gets more than its share, or losing it would go unseen.
RowList sample_rows(const TrainingSet& data, std::size_t count) {
    const std::size_t quota = std::min<std::size_t>(16, count / data.n_classes());
    RowList rows = spread_rows(data.n_rows(), count);
    std::vector<bool> is_taken(data.n_rows());
    std::vector<std::size_t> n_taken(data.n_classes());
    for (const std::size_t row : rows) {
        is_taken[row] = true;
        ++n_taken[std::size_t(data.classes()[row])];
    }
    for (std::size_t row = 0; row < data.n_rows(); ++row)
        if (!is_taken[row] && n_taken[std::size_t(data.classes()[row])]++ < quota)
            rows.push_back(row);
    return rows;
}

// -1 for a row that the precision can't hold.
std::vector<std::int32_t> labels_of(Model model, const Rows& rows, const Control& control) {
    const Predictor predictor(std::move(model));
    try {
        return predictor.predict(rows, control);
    } catch (const NonFiniteRow&) {
        std::vector<std::int32_t> labels(rows.n_rows, -1);
        for (std::size_t r = 0; r < rows.n_rows; ++r) try {
                labels[r] = predictor.predict(rows.slice(r, 1), control)[0];
            } catch (const NonFiniteRow&) {
            }
        return labels;
    }
}

// Rounding is in proportion to the largest product of a weight and a feature. int8 measures a
// feature from its mean, and float32 from zero or its offset.
std::uint32_t loudest_feature(const Model& trained, const Model& narrow, const Rows& rows,
                              const RowList& chosen) {
    const auto& kept = trained.input.features;
    std::vector<double> origin = narrow.input.offsets, reach(trained.n_kept_features());
    if (!trained.first_weights()) origin = trained.kernel->offset;
    if (narrow.weights.precision == Precision::int8 && !narrow.weights.n_sparse)
        origin = trained.feature_summary->mean;
    origin.resize(reach.size());
    for (const std::size_t row : chosen)
        rows.for_each_entry(row, [&](std::size_t feature, double value) {
            const std::size_t i =
                kept.empty() ? feature
                             : std::size_t(std::lower_bound(kept.begin(), kept.end(), feature) -
                                           kept.begin());
            if (i < reach.size() && trained.input.feature_of(i) == feature)
                reach[i] += std::abs(value - origin[i]);
        });
    for (std::size_t i = 0; i < reach.size(); ++i)
        if (reach[i] > 0) reach[i] *= influence(trained, i);
    const auto loudest = std::max_element(reach.begin(), reach.end()) - reach.begin();
    return std::uint32_t(trained.input.feature_of(std::size_t(loudest)));
}

}  // namespace

Model measure_narrowing(Model trained, const TrainingSet& data, const Control& control) {
    trained.narrowing = {};
    CodeMatrix codebook = std::exchange(trained.codebook, {});  // which may be too large to copy
    const TrainingSet sample =
        data.subset(sample_rows(data, affordable_rows(trained, data.features())));
    const Rows& rows = sample.features();
    const std::vector<std::int32_t> exact = labels_of(trained, rows, control);

    const auto measure = [&](Precision precision) -> NarrowingLoss {
        const Model narrow = compile(trained, precision, control);
        try {
            narrow.validate();
        } catch (const std::invalid_argument&) {  // whoever asks for this precision is refused too
            return {};
        }
        const std::vector<std::int32_t> labels = labels_of(narrow, rows, control);
        NarrowingLoss loss{std::uint32_t(rows.n_rows)};
        RowList changed;
        for (std::size_t r = 0; r < rows.n_rows; ++r) {
            if (labels[r] != exact[r]) changed.push_back(r);
            loss.n_lost += (exact[r] == sample.classes()[r]) - (labels[r] == sample.classes()[r]);
        }
        loss.n_changed = std::uint32_t(changed.size());
        if (!changed.empty()) loss.feature = loudest_feature(trained, narrow, rows, changed);
        return loss;
    };
    trained.narrowing.float32 = measure(Precision::float32);
    if (trained.feature_summary) trained.narrowing.int8 = measure(Precision::int8);
    trained.codebook = std::move(codebook);
    return trained;
}

}  // namespace ecoc
