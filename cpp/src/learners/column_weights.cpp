#include <algorithm>
#include <utility>

#include "ecoc/learner.hpp"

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

void ColumnWeights::set_column(std::size_t j, ColumnWeights one) {
    if (sparse.empty())
        std::copy_n(one.coef.data(), n_features, coef.data() + j * n_features);
    else
        sparse[j] = std::move(one.sparse[0]);
    intercept[j] = one.intercept[0];
    converged[j] = one.converged[0];
    iterations[j] = one.iterations[0];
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
