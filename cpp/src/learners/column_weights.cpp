#include "learners/column_weights.hpp"

#include <algorithm>
#include <utility>

namespace ecoc {

Weights ColumnWeights::as_weights() const {
    return sparse.empty() ? Weights::from_coefficients(coef.data(), n_features, intercept)
                          : Weights::from_columns(sparse, n_features, intercept);
}

std::vector<std::size_t> ColumnWeights::unconverged() const {
    std::vector<std::size_t> columns;
    for (std::size_t j = 0; j < n_columns(); ++j)
        if (!converged[j]) columns.push_back(j);
    return columns;
}

void place_columns(ColumnWeights part, const std::vector<std::size_t>& places,
                   ColumnWeights& whole) {
    const std::size_t d = whole.n_features;
    for (std::size_t j = 0; j < places.size(); ++j) {
        if (whole.sparse.empty())
            std::copy_n(part.coef.data() + j * d, d, whole.coef.data() + places[j] * d);
        else
            whole.sparse[places[j]] = std::move(part.sparse[j]);
        whole.intercept[places[j]] = part.intercept[j];
        whole.converged[places[j]] = part.converged[j];
        whole.iterations[places[j]] = part.iterations[j];
    }
}

void ColumnWeights::set_column(std::size_t j, ColumnWeights one) {
    place_columns(std::move(one), {j}, *this);
}

ColumnWeights ColumnWeights::gather(const std::vector<std::size_t>& sources,
                                    const std::vector<std::int8_t>& signs) const {
    const std::size_t d = n_features, n = sources.size();
    ColumnWeights to = sparse.empty() ? ColumnWeights(n, d) : pruned(n, d);
    for (std::size_t j = 0; j < n; ++j) {
        const std::size_t source = sources[j];
        const double sign = signs.empty() ? 1 : signs[j];
        if (sparse.empty()) {
            for (std::size_t i = 0; i < d; ++i) to.coef[j * d + i] = sign * coef[source * d + i];
        } else {
            to.sparse[j] = sparse[source];
            for (double& weight : to.sparse[j].values) weight *= sign;
        }
        to.intercept[j] = sign * intercept[source];
        to.converged[j] = converged[source];
        to.iterations[j] = iterations[source];
        if (!classifiers.empty()) to.classifiers.push_back(classifiers[source]);
    }
    return to;
}

}  // namespace ecoc
