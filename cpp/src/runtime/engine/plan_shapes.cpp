#include "runtime/engine/plan_shapes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ecoc::detail {
namespace {

bool takes_plain_margins(const Term& term) { return term.scale.empty() && term.shift.empty(); }

// The most that a term with a map bounded by 1 adds to, or takes from, a score.
double reach(const Term& term) {
    double shared = 0, most = 0;
    for (const double value : term.shared) shared += std::abs(value);
    for (std::size_t k = 0; k + 1 < term.class_starts.size(); ++k) {
        double own = 0;
        for (std::size_t p = term.class_starts[k]; p < term.class_starts[k + 1]; ++p)
            own += std::abs(term.coefficients[p]);
        most = std::max(most, own);
    }
    return shared + most;
}

}  // namespace

Plan identity_plan(std::size_t n_classes) {
    Term term;
    term.class_starts.resize(n_classes + 1);
    std::iota(term.class_starts.begin(), term.class_starts.end(), 0u);
    term.columns.assign(term.class_starts.begin(), term.class_starts.end() - 1);
    term.coefficients.assign(n_classes, 1);
    return {n_classes, std::vector<double>(n_classes), {std::move(term)}, {}, {}};
}

bool is_identity(const Plan& plan) {
    if (plan.terms.size() != 1 || plan.n_columns != plan.n_classes() || !plan.table.empty())
        return false;
    const Term& term = plan.terms[0];
    if (term.map != Map::identity || !takes_plain_margins(term) || !term.shared.empty())
        return false;
    for (std::size_t k = 0; k < plan.n_classes(); ++k)
        if (plan.constant[k] != 0 || term.class_starts[k + 1] != k + 1 || term.columns[k] != k ||
            term.coefficients[k] != 1)
            return false;
    return true;
}

double vote_size(const Term& term, std::size_t n_columns) {
    if (term.map != Map::sign || !takes_plain_margins(term)) return 0;
    double unit = 0;
    bool uniform = true;
    const auto meet = [&](double coefficient) {
        if (unit == 0) unit = std::abs(coefficient);
        uniform &= coefficient == 0 || std::abs(coefficient) == unit;
    };
    std::vector<double> shared = term.shared;
    shared.resize(n_columns);
    for (const double value : shared) meet(value);
    for (std::size_t p = 0; p < term.columns.size(); ++p)
        meet(shared[term.columns[p]] + term.coefficients[p]);
    return uniform ? unit : 0;
}

double vote_unit(const Term& term, std::size_t n_columns) {
    const double unit = vote_size(term, n_columns);
    int exponent;
    return std::frexp(unit, &exponent) == 0.5 && std::abs(exponent) < 32 ? unit : 0;
}

double decisive_lead(const Plan& plan) {
    if (plan.terms.size() < 2 || plan.terms[0].map != Map::sign || !plan.table.empty()) return 0;
    double later = 0, largest_score = 0;
    for (std::size_t t = 1; t < plan.terms.size(); ++t) {
        if (plan.terms[t].map != Map::clip) return 0;
        later += reach(plan.terms[t]);
    }
    for (const double value : plan.constant)
        largest_score = std::max(largest_score, std::abs(value));
    largest_score += reach(plan.terms[0]) + later;
    const double float32_rounding =
        0.2 * later + 0x1p-22 * largest_score * double(plan.terms.size());
    return 2 * later + float32_rounding;
}

}  // namespace ecoc::detail
