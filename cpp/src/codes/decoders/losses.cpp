// Decoders whose score is minus a weighted sum of a loss g(u), u = b f, with g(0) = 1/2.
#include <cmath>
#include <numeric>
#include <utility>

#include "base/in_order.hpp"
#include "codes/decoders/evidence.hpp"
#include "codes/decoders/plan_parts.hpp"
#include "codes/decoders/plans.hpp"

namespace ecoc::decoders {
namespace {

// Minus the sum, over non-zero entries, of weight(k, j) g(u).
Plan weighted_loss_plan(const Codebook& codebook, const Control& control, MarginLoss loss,
                        const Coefficient& weight) {
    Plan plan = empty_plan(codebook);

    // g = (1 - b map(f)) / 2, with the second part times `slope`.
    const auto add_odd_loss = [&](Map map, double slope) {
        in_order(plan.n_classes(), control, [&](std::size_t k) {
            for (std::size_t j = 0; j < plan.n_columns; ++j)
                if (codebook(k, j) != 0) plan.constant[k] -= weight(k, j) / 2;
        });
        add_term(plan, control, map, [&](std::size_t k, std::size_t j) {
            return slope * codebook(k, j) * weight(k, j) / 2;
        });
    };
    // g = factor map(shift - slope u): a term for the +1 entries and one for the -1 entries.
    const auto add_sided_loss = [&](Map map, double factor, double slope, double shift) {
        for (const int side : {1, -1}) {
            const auto coefficient = [&](std::size_t k, std::size_t j) {
                return codebook(k, j) == side ? -factor * weight(k, j) : 0.0;
            };
            add_term(plan, control, map, coefficient, -side * slope, shift);
        }
    };

    const double per_bit = 1 / (2 * std::log(2.0));
    switch (loss) {
        case MarginLoss::hamming: add_odd_loss(Map::sign, 1); break;
        case MarginLoss::linear: add_odd_loss(Map::identity, 1); break;
        case MarginLoss::hinge: add_sided_loss(Map::relu, 0.5, 1, 1); break;
        case MarginLoss::squared_hinge: add_sided_loss(Map::squared_relu, 0.5, 1, 1); break;
        case MarginLoss::exponential: add_sided_loss(Map::exp, 0.5, 1, 0); break;
        case MarginLoss::logit: add_sided_loss(Map::softplus, per_bit, 1, 0); break;
        case MarginLoss::binodeviance: add_sided_loss(Map::softplus, per_bit, 2, 0); break;
        case MarginLoss::quadratic:  // (1 - 2 b f) / 2 + f^2 / 2
            add_odd_loss(Map::identity, 2);
            add_term(plan, control, Map::square, [&](std::size_t k, std::size_t j) {
                return codebook(k, j) != 0 ? -weight(k, j) / 2 : 0.0;
            });
            break;
    }
    return plan;
}

// K x L: the weight of class k's rows that learner j puts on the class's own side.
std::vector<double> correct_weights(const Codebook& codebook, const Evidence& training,
                                    const Control& control) {
    const std::size_t n_columns = codebook.n_columns();
    const std::vector<double> counts = row_counts(training);
    const MarginReader margins(codebook, training);
    const auto own = own_columns(codebook);
    std::vector<double> correct(codebook.n_classes() * n_columns);
    parallel_for(1, control, [&](std::size_t, Worker& worker) {
        for (std::size_t r = 0; r < counts.size(); ++r) {
            worker.checkpoint();
            const auto k = std::size_t(training.classes[r]);
            for (std::size_t p = 0; p < own[k].size(); ++p) {
                const std::size_t j = own[k][p];
                const int sign = margins.at(r, training.own_width ? p : j) >= 0 ? 1 : -1;
                correct[k * n_columns + j] += sign == codebook(k, j) ? counts[r] : 0;
            }
        }
    });
    return correct;
}

}  // namespace

Plan loss_based_plan(const Codebook& codebook, MarginLoss loss, const Control& control) {
    Plan plan =
        weighted_loss_plan(codebook, control, loss, [](std::size_t, std::size_t) { return 1.0; });
    const std::vector<std::size_t> supports = row_supports(codebook, control);
    for (std::size_t k = 0; k < supports.size(); ++k)
        plan.constant[k] -= double(codebook.n_columns() - supports[k]) / 2;
    return plan;
}

Plan loss_weighted_plan(const Codebook& codebook, MarginLoss loss, const Control& control) {
    const auto minus_error_rate = [](std::size_t matches, std::size_t support) {
        return -double(support - matches) / double(support);
    };
    if (loss == MarginLoss::hamming)
        if (auto plan = match_count_plan(codebook, control, small_table_entries, minus_error_rate))
            return std::move(*plan);

    const std::vector<std::size_t> supports = row_supports(codebook, control);
    return weighted_loss_plan(codebook, control, loss,
                              [&](std::size_t k, std::size_t) { return 1 / double(supports[k]); });
}

Plan accuracy_weighted_plan(const Codebook& codebook, MarginLoss loss, const Evidence& training,
                            const Control& control) {
    const std::size_t n_columns = codebook.n_columns();
    const std::vector<std::size_t> supports = row_supports(codebook, control);
    const std::vector<double> correct = correct_weights(codebook, training, control);
    std::vector<double> totals(codebook.n_classes());
    for (std::size_t k = 0; k < totals.size(); ++k) {
        const double* row = &correct[k * n_columns];
        totals[k] = std::accumulate(row, row + n_columns, 0.0);
    }
    // A class that no learner ever gets right trusts them all alike.
    return weighted_loss_plan(codebook, control, loss, [&](std::size_t k, std::size_t j) {
        return totals[k] > 0 ? correct[k * n_columns + j] / totals[k] : 1 / double(supports[k]);
    });
}

}  // namespace ecoc::decoders
