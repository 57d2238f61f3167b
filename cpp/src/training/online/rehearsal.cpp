#include "training/online/rehearsal.hpp"

namespace ecoc {
namespace {

// Among more, a new class is too small a part of a column for the rest to be worth rehearsing.
constexpr std::size_t most_classes_loosened = 128;
// Ghosts are poorer than rows, so they replace only a few times the new classes' share of a column.
constexpr double rehearsal_a_newcomer = 8;

// Calls visit(k, place) for each entry of a class that has weight, with its place in
// side_weights().
template <class Visit>
void for_each_entry(const CodeMatrix& code, const std::vector<double>& weights, Visit visit) {
    for (std::size_t k = 0; k < code.n_classes; ++k) {
        const std::int8_t* row = code.entries.data() + k * code.n_columns;
        for (std::size_t j = 0; weights[k] > 0 && j < code.n_columns; ++j)
            if (row[j] != 0) visit(k, 2 * j + (row[j] > 0));
    }
}

double median_of_positive(std::vector<double> weights) {
    weights.erase(std::remove(weights.begin(), weights.end(), 0.0), weights.end());
    std::sort(weights.begin(), weights.end());
    return weights.empty() ? 1 : weights[weights.size() / 2];
}

}  // namespace

std::vector<double> side_weights(const CodeMatrix& code, const std::vector<double>& weights) {
    std::vector<double> sides(2 * code.n_columns);
    for_each_entry(code, weights,
                   [&](std::size_t k, std::size_t place) { sides[place] += weights[k]; });
    return sides;
}

Rehearsal plan_rehearsal(const CodeMatrix& code, const std::vector<double>& past,
                         const std::vector<double>& fresh, std::vector<double>& owed) {
    const std::size_t K = code.n_classes, L = code.n_columns;
    const std::vector<double> before = side_weights(code, past);
    std::vector<double> added(2 * L), heaviest(L);
    std::vector<std::uint8_t> has_newcomer(L);
    for_each_entry(code, fresh, [&](std::size_t k, std::size_t place) {
        added[place] += fresh[k];
        heaviest[place / 2] = std::max(heaviest[place / 2], fresh[k]);
        has_newcomer[place / 2] |= past[k] == 0;
    });

    Rehearsal plan{std::vector<learners::ColumnShares>(L), std::vector<double>(K), {}};
    const double typical = median_of_positive(past);
    double n_newcomers = 0;
    for (std::size_t k = 0; k < K; ++k) n_newcomers += past[k] == 0 && fresh[k] > 0;
    plan.forgotten_share = std::min(0.5, rehearsal_a_newcomer * n_newcomers / double(K));
    bool needs_ghosts = false;
    for (std::size_t j = 0; j < L; ++j) {
        const double *had = &before[2 * j], *gets = &added[2 * j];
        if (heaviest[j] == 0 || had[0] + gets[0] == 0 || had[1] + gets[1] == 0) continue;
        const bool is_born = had[0] == 0 || had[1] == 0;
        const bool loosens = !is_born && has_newcomer[j] && K <= most_classes_loosened;
        if (loosens) plan.loosened.push_back(j);
        plan.shares[j].of_rows = 1;
        const double pace = heaviest[j] / typical;
        for (const std::size_t side : {0u, 1u}) {
            double& debt = owed[2 * j + side];
            if (is_born) debt = had[side];
            if (loosens) debt += (had[side] - debt) * plan.forgotten_share;
            const double paid = std::clamp(pace * had[side] - gets[side], 0.0, debt);
            if (paid == 0) continue;
            debt -= paid;
            plan.shares[j].of_ghosts[side] = paid / had[side];
            needs_ghosts = true;
        }
    }
    if (needs_ghosts)
        for_each_entry(code, past, [&](std::size_t k, std::size_t place) {
            plan.ghost_shares[k] =
                std::max(plan.ghost_shares[k], plan.shares[place / 2].of_ghosts[place % 2]);
        });
    return plan;
}

Rehearsal plan_recall(const CodeMatrix& code, const std::vector<double>& weights) {
    const std::vector<double> sides = side_weights(code, weights);
    Rehearsal plan{{}, std::vector<double>(code.n_classes, 1.0), {}};
    for (std::size_t j = 0; j < code.n_columns; ++j) {
        const double share = sides[2 * j] > 0 && sides[2 * j + 1] > 0;
        plan.shares.push_back({0, {share, share}});
    }
    return plan;
}

}  // namespace ecoc
