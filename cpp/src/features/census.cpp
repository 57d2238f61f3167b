#include "ecoc/census.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

#include "base/require.hpp"
#include "data/class_totals.hpp"
#include "features/feature_selection.hpp"
#include "features/moments.hpp"

namespace ecoc {
namespace {

double total(const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
}

}  // namespace

Census::Census(const TrainingSet& chunk, const Control& control) {
    const TrainingSet data = without_weightless_rows(chunk);
    n_rows = data.n_rows(), n_features = data.n_features(), n_nonzeros = data.n_nonzeros();
    stays_dense = data.stays_dense(), is_float32 = data.features().scalar == Scalar::float32;
    ClassTotals totals(data);
    class_rows = std::move(totals.rows), class_weights = std::move(totals.weights);
    typical_length = median_length(data.features());
    fingerprint = ecoc::fingerprint(data, control);

    const bool is_wide = data.features().is_sparse() && may_drop_features(n_features, 0);
    features = is_wide ? used_features(data.features()) : every_feature(n_features);
    const TrainingSet described = is_wide ? with_only(data, features) : data;
    summary = summarize_features(described, control);
    Moments moments(described, summary, control);
    mean = std::move(moments.mean), deviation = std::move(moments.deviation);
}

void Census::add(Census other) {
    if (other.n_rows == 0) return;
    if (n_rows == 0) return void(*this = std::move(other));
    require(other.n_features == n_features, "the chunks have different numbers of features");
    require(other.n_classes() == n_classes(), "the chunks have different numbers of classes");
    if (other.features != features) {
        std::vector<std::uint32_t> both;
        std::set_union(features.begin(), features.end(), other.features.begin(),
                       other.features.end(), std::back_inserter(both));
        *this = describing(both), other = other.describing(both);
    }
    const double by_rows = double(other.n_rows) / double(n_rows + other.n_rows);
    const double weight = total(class_weights) + total(other.class_weights);
    require(std::isfinite(weight), "the rows' weights are too large to add up");
    const double theirs = total(other.class_weights) / weight, ours = total(class_weights) / weight;
    for (std::size_t i = 0; i < features.size(); ++i) {
        summary.minimum[i] = std::min(summary.minimum[i], other.summary.minimum[i]);
        summary.maximum[i] = std::max(summary.maximum[i], other.summary.maximum[i]);
        summary.mean[i] += by_rows * (other.summary.mean[i] - summary.mean[i]);
        const double apart = other.mean[i] - mean[i];
        mean[i] += theirs * apart;
        deviation[i] =
            std::hypot(std::sqrt(ours) * deviation[i], std::sqrt(theirs) * other.deviation[i],
                       std::sqrt(ours * theirs) * apart);
    }
    for (std::size_t k = 0; k < n_classes(); ++k)
        class_rows[k] += other.class_rows[k], class_weights[k] += other.class_weights[k];
    summary.whole_numbers &= other.summary.whole_numbers;
    stays_dense |= other.stays_dense, is_float32 &= other.is_float32;
    n_rows += other.n_rows, n_nonzeros += other.n_nonzeros;
    typical_length += by_rows * (other.typical_length - typical_length);
    fingerprint += other.fingerprint;
}

bool Census::is_sparse() const {
    return !stays_dense && !suits_dense_layout(n_rows, n_features, n_nonzeros);
}

std::vector<std::uint32_t> Census::kept_features() const {
    if (!is_sparse() || !may_drop_features(n_features, features.size())) return {};
    return features;
}

Census Census::describing(const std::vector<std::uint32_t>& more) const {
    Census wider = *this;
    wider.features = more;
    for (std::vector<double>* values : {&wider.summary.minimum, &wider.summary.maximum,
                                        &wider.summary.mean, &wider.mean, &wider.deviation}) {
        std::vector<double> spread(more.size());
        for (std::size_t i = 0, place = 0; i < more.size() && place < features.size(); ++i)
            if (more[i] == features[place]) spread[i] = (*values)[place++];
        values->swap(spread);
    }
    return wider;
}

}  // namespace ecoc
