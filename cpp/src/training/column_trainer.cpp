#include "training/column_trainer.hpp"

#include <optional>
#include <utility>

#include "base/in_order.hpp"
#include "base/require.hpp"
#include "ecoc/distinct_columns.hpp"

namespace ecoc {
namespace {

// Column j is signs[j] times column sources[j].
ColumnWeights gather(const ColumnWeights& from, const std::vector<std::size_t>& sources,
                     const std::vector<std::int8_t>& signs) {
    const std::size_t d = from.n_features;
    ColumnWeights to(sources.size(), d);
    for (std::size_t j = 0; j < sources.size(); ++j) {
        const std::size_t source = sources[j];
        for (std::size_t i = 0; i < d; ++i)
            to.coef[j * d + i] = signs[j] * from.coef[source * d + i];
        to.intercept[j] = signs[j] * from.intercept[source];
        to.converged[j] = from.converged[source];
        to.iterations[j] = from.iterations[source];
    }
    return to;
}

ColumnWeights checked(ColumnWeights weights, std::size_t n_columns, std::size_t n_features) {
    require(weights.n_features == n_features && weights.coef.size() == n_columns * n_features &&
                weights.intercept.size() == n_columns && weights.converged.size() == n_columns &&
                weights.iterations.size() == n_columns,
            "the learner returned weights of the wrong shape");
    require(all_finite(weights.coef) && all_finite(weights.intercept),
            "training overflowed: the scale of the features or of C is too large");
    return weights;
}

}  // namespace

ColumnWeights ColumnTrainer::train(const TrainingSet& data, const CodeMatrix& code,
                                   const ColumnWeights* start, const Control& control) const {
    const DistinctColumns distinct(code, symmetric, control);
    const std::size_t n_distinct = distinct.first.size();
    if (n_distinct == code.n_columns)
        return checked(learner->train(data, code, start, control), n_distinct, data.n_features());

    std::optional<ColumnWeights> distinct_start;
    if (start)
        distinct_start = gather(*start, distinct.first, std::vector<std::int8_t>(n_distinct, 1));
    const ColumnWeights weights =
        checked(learner->train(data, code.select_columns(distinct.first),
                               distinct_start ? &*distinct_start : nullptr, control),
                n_distinct, data.n_features());
    return gather(weights, distinct.position, distinct.sign);
}

ColumnWeights matching_weights(const CodeMatrix& code, const CodeMatrix& known_code,
                               const ColumnWeights& known) {
    const std::size_t n_known = known_code.n_columns;
    CodeMatrix both(code.n_classes, n_known + code.n_columns);
    in_order(both.n_classes, host_control(), [&](std::size_t k) {
        for (std::size_t j = 0; j < both.n_columns; ++j)
            both(k, j) = j < n_known ? known_code(k, j) : code(k, j - n_known);
    });

    const DistinctColumns distinct(both, true);
    std::vector<std::size_t> sources;
    std::vector<std::int8_t> signs;
    for (std::size_t j = n_known; j < both.n_columns; ++j) {
        const std::size_t first = distinct.first[distinct.position[j]];
        sources.push_back(first < n_known ? first : 0);
        signs.push_back(first < n_known ? distinct.sign[j] : std::int8_t{0});
    }
    return gather(known, sources, signs);
}

}  // namespace ecoc
