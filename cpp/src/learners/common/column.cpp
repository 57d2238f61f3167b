#include "learners/common/column.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace ecoc::learners {

Column::Column(const Design& all_rows, Indices its_rows, Vector signed_costs, double mass,
               std::size_t n_positive, Worker& its_worker)
    : design(all_rows),
      worker(its_worker),
      rows(std::move(its_rows)),
      signs(size()),
      costs(std::move(signed_costs)),
      mean_mass(mass / double(size())),
      minority_share(double(std::max<std::size_t>(std::min(n_positive, size() - n_positive), 1)) /
                     double(size())),
      frozen_resultant(design.width()) {
    for (std::size_t r = 0; r < size(); ++r) {
        signs[r] = std::copysign(1.0, costs[r]);
        // It is divided by.
        costs[r] = std::max(std::abs(costs[r]), std::numeric_limits<double>::min());
    }
}

Column::Column(const Column& whole, const Indices& places, const Vector& pulls,
               const Vector& resultant)
    : design(whole.design),
      worker(whole.worker),
      rows(places.size()),
      signs(places.size()),
      costs(places.size()),
      mean_mass(whole.mean_mass),
      minority_share(whole.minority_share),
      is_whole(false),
      frozen_resultant(resultant),
      frozen_cost(std::accumulate(pulls.begin(), pulls.end(), 0.0)) {
    for (std::size_t r = 0; r < size(); ++r) {
        rows[r] = whole.rows[places[r]];
        signs[r] = whole.signs[places[r]];
        costs[r] = whole.costs[places[r]];
        frozen_cost -= pulls[places[r]];
    }
    whole.add_pulls(places, [&](std::size_t r) { return -pulls[r]; }, frozen_resultant);
}

double Column::base_objective(const Vector& weights) const {
    return dot(weights, weights) / 2 + (frozen_cost - dot(frozen_resultant, weights));
}

void Column::find_margins(const Vector& weights, Vector& margins) const {
    design.multiply(rows, weights, margins, worker);
    for (std::size_t r = 0; r < size(); ++r) margins[r] *= signs[r];
}

}  // namespace ecoc::learners
