// Shogun's distances between the margins and a code row. A score is minus the distance, less any
// part that is the same for every class and would keep the plan from being folded.
#include <algorithm>

#include "base/in_order.hpp"
#include "codes/decoders/plan_parts.hpp"
#include "codes/decoders/plans.hpp"

namespace ecoc::decoders {
namespace {

// Margins past this count as this when they break a tie.
constexpr double widest_margin = 16;

// Moves a score by at most 1/8, so classes a whole vote apart keep their order.
void add_tie_breaker(Plan& plan, const Codebook& codebook, std::size_t largest_support,
                     const Control& control) {
    double weight = 0.125;  // kept a power of two, which multiplies exactly
    while (weight * double(largest_support) > 0.125) weight /= 2;
    add_term(
        plan, control, Map::clip,
        [&](std::size_t k, std::size_t j) { return weight * codebook(k, j); }, 1 / widest_margin);
}

}  // namespace

// floor(sum |s - b| / 2) = floor(zeros / 2) + (support - s . b) / 2
Plan hamming_plan(const Codebook& codebook, bool break_ties, const Control& control) {
    const std::vector<std::size_t> supports = row_supports(codebook, control);
    const std::size_t largest_support = *std::max_element(supports.begin(), supports.end());
    const auto cost_of_zeros = [&](std::size_t support) {
        return (codebook.n_columns() - support) / 2;
    };
    // One-vs-one's zeros cost every class about K^2 / 4, which in float32 would swamp the margins.
    const std::size_t common_cost = break_ties ? cost_of_zeros(largest_support) : 0;

    Plan plan = empty_plan(codebook);
    for (std::size_t k = 0; k < supports.size(); ++k)
        plan.constant[k] =
            -double(cost_of_zeros(supports[k]) - common_cost) - double(supports[k]) / 2;
    add_term(plan, control, Map::sign,
             [&](std::size_t k, std::size_t j) { return codebook(k, j) / 2.0; });
    if (break_ties) add_tie_breaker(plan, codebook, largest_support, control);
    return plan;
}

// sum (f - b)^2 = |f|^2 - 2 f . b + support
Plan euclidean_plan(const Codebook& codebook, const Control& control) {
    const std::vector<std::size_t> supports = row_supports(codebook, control);
    Plan plan = empty_plan(codebook);
    for (std::size_t k = 0; k < supports.size(); ++k) plan.constant[k] = -double(supports[k]);
    add_term(plan, control, Map::identity,
             [&](std::size_t k, std::size_t j) { return 2.0 * codebook(k, j); });
    return plan;
}

// sum |b| (f - b)^2 = |b| . f^2 - 2 f . b + support
Plan attenuated_euclidean_plan(const Codebook& codebook, const Control& control) {
    std::vector<bool> has_zero(codebook.n_columns());
    in_order(codebook.n_classes(), control, [&](std::size_t k) {
        for (std::size_t j = 0; j < has_zero.size(); ++j)
            if (codebook(k, j) == 0) has_zero[j] = true;
    });

    Plan plan = euclidean_plan(codebook, control);
    add_term(plan, control, Map::square, [&](std::size_t k, std::size_t j) {
        return has_zero[j] && codebook(k, j) != 0 ? -1.0 : 0.0;
    });
    return plan;
}

Plan linear_loss_plan(const Codebook& codebook, const Control& control) {
    Plan plan = empty_plan(codebook);
    add_term(plan, control, Map::identity,
             [&](std::size_t k, std::size_t j) { return codebook(k, j); });
    return plan;
}

std::optional<Plan> own_margin_plan(const Codebook& codebook, const Control& control) {
    const std::size_t K = codebook.n_classes();
    if (K < 3 || codebook.n_columns() != K) return std::nullopt;
    std::vector<int> side_of_most(K);
    for (std::size_t j = 0; j < K; ++j)
        side_of_most[j] = codebook(0, j) + codebook(1, j) + codebook(2, j) > 0 ? 1 : -1;

    // Each class must stand alone in one column, which no other class does.
    Term term;
    std::vector<bool> is_taken(K);
    bool fits = true;
    in_order(K, control, [&](std::size_t k) {
        term.class_starts.push_back(std::uint32_t(k));
        for (std::size_t j = 0; j < K && fits; ++j) {
            if (codebook(k, j) == side_of_most[j]) continue;
            fits = codebook(k, j) != 0 && !is_taken[j];
            is_taken[j] = true;
            term.columns.push_back(std::uint32_t(j));
            term.coefficients.push_back(codebook(k, j));
        }
        fits = fits && term.columns.size() == k + 1;
    });
    if (!fits) return std::nullopt;
    term.class_starts.push_back(std::uint32_t(K));
    Plan plan = empty_plan(codebook);
    plan.terms.push_back(std::move(term));
    return plan;
}

}  // namespace ecoc::decoders
