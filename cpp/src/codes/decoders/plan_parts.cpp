#include "codes/decoders/plan_parts.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "base/in_order.hpp"

namespace ecoc::decoders {

Plan empty_plan(const Codebook& codebook) {
    Plan plan;
    plan.n_columns = codebook.n_columns();
    plan.constant.resize(codebook.n_classes());
    return plan;
}

void add_term(Plan& plan, const Control& control, Map map, const Coefficient& coefficient,
              double scale, double shift) {
    Term term =
        Term::from_coefficients(map, plan.n_classes(), plan.n_columns, coefficient, control);
    if (term.shared.empty() && term.coefficients.empty()) return;
    if (scale != 1) term.scale.assign(plan.n_columns, scale);
    if (shift != 0) term.shift.assign(plan.n_columns, shift);
    plan.terms.push_back(std::move(term));
}

std::vector<std::size_t> row_supports(const Codebook& codebook, const Control& control) {
    std::vector<std::size_t> supports(codebook.n_classes());
    in_order(supports.size(), control, [&](std::size_t k) {
        const std::int8_t* row = &codebook.matrix().entries[k * codebook.n_columns()];
        supports[k] =
            codebook.n_columns() - std::size_t(std::count(row, row + codebook.n_columns(), 0));
    });
    return supports;
}

std::optional<Plan> match_count_plan(const Codebook& codebook, const Control& control,
                                     std::size_t max_entries, const CountScore& score) {
    const std::vector<std::size_t> supports = row_supports(codebook, control);
    const std::size_t n_entries =
        std::accumulate(supports.begin(), supports.end(), supports.size());
    if (n_entries > max_entries) return std::nullopt;

    // matches = (support + s . b) / 2
    Plan plan = empty_plan(codebook);
    add_term(plan, control, Map::sign,
             [&](std::size_t k, std::size_t j) { return codebook(k, j) / 2.0; });
    std::map<std::size_t, std::vector<double>> scores_by_support;
    plan.table.reserve(n_entries);
    plan.table_starts.push_back(0);
    for (std::size_t k = 0; k < supports.size(); ++k) {
        plan.constant[k] = double(supports[k]) / 2;
        std::vector<double>& scores = scores_by_support[supports[k]];
        while (scores.size() <= supports[k]) scores.push_back(score(scores.size(), supports[k]));
        plan.table.insert(plan.table.end(), scores.begin(), scores.end());
        plan.table_starts.push_back(std::uint32_t(plan.table.size()));
    }
    return plan;
}

}  // namespace ecoc::decoders
