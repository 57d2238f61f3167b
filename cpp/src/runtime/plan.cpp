#include "ecoc/plan.hpp"

#include <algorithm>

#include "base/in_order.hpp"
#include "base/require.hpp"
#include "ecoc/limits.hpp"

namespace ecoc {
namespace {

using Coefficient = std::function<double(std::size_t, std::size_t)>;

// Each column's value for three quarters of the classes, where there is one. That value wins Boyer
// and Moore's majority vote among any classes that are more than twice as many as the others.
std::vector<double> majority_values(Map map, std::size_t n_classes, std::size_t n_columns,
                                    const Coefficient& coefficient, const Control& control) {
    std::vector<double> candidate(n_columns);
    std::vector<std::size_t> count(n_columns);
    in_order(std::min(n_classes, n_classes / 4 * 2 + 1), control, [&](std::size_t k) {
        for (std::size_t j = 0; j < n_columns; ++j) {
            const double value = coefficient(k, j);
            if (count[j] == 0) candidate[j] = value;
            count[j] = value == candidate[j] ? count[j] + 1 : count[j] - 1;
        }
    });
    std::vector<std::size_t> contested;
    for (std::size_t j = 0; j < n_columns; ++j)
        if (candidate[j] != 0) contested.push_back(j);
    std::fill(count.begin(), count.end(), 0);
    in_order(n_classes, control, [&](std::size_t k) {
        for (const std::size_t j : contested) count[j] += coefficient(k, j) == candidate[j];
    });

    // Adding a huge value for all classes and taking it back for some would lose their digits.
    const bool grows_fast = map == Map::square || map == Map::squared_relu || map == Map::exp;
    const std::size_t needed = grows_fast ? n_classes : n_classes - n_classes / 4;
    for (std::size_t j = 0; j < n_columns; ++j)
        if (count[j] < needed) candidate[j] = 0;
    return candidate;
}

// A dense term can take gigabytes, which a vector would move without answering Ctrl-C.
template <class T>
void append(std::vector<T>& values, T value, const Control& control) {
    constexpr std::size_t piece = std::size_t{1} << 20;
    if (values.size() == values.capacity() && values.size() >= piece) {
        std::vector<T> larger;
        larger.reserve(2 * values.size());
        in_order(values.size() / piece + 1, control, [&](std::size_t i) {
            larger.insert(larger.end(), values.data() + i * piece,
                          values.data() + std::min(values.size(), (i + 1) * piece));
        });
        values.swap(larger);
    }
    values.push_back(value);
}

void validate_starts(const std::vector<std::uint32_t>& starts, std::size_t n_classes,
                     std::size_t n_entries) {
    require(starts.size() == n_classes + 1 && starts.front() == 0 && starts.back() == n_entries &&
                std::is_sorted(starts.begin(), starts.end()),
            "the plan's class offsets don't match its entries");
}

void validate_term(const Term& term, std::size_t n_classes, std::size_t n_columns) {
    require(term.map <= Map::clip, "the plan uses an unknown map");
    for (const auto* values : {&term.scale, &term.shift, &term.shared}) {
        require(values->empty() || values->size() == n_columns,
                "a plan term needs one scale, shift and shared value a column");
        require(all_finite(*values), "the plan holds NaN or infinity");
    }
    require(all_finite(term.coefficients), "the plan holds NaN or infinity");
    require(term.columns.size() == term.coefficients.size(),
            "a plan term needs one column a coefficient");
    validate_starts(term.class_starts, n_classes, term.columns.size());
    for (std::size_t k = 0; k < n_classes; ++k)
        for (std::size_t p = term.class_starts[k]; p < term.class_starts[k + 1]; ++p)
            require(term.columns[p] < n_columns &&
                        (p == term.class_starts[k] || term.columns[p - 1] < term.columns[p]),
                    "a plan term's columns must rise and lie within the code");
}

}  // namespace

Term Term::from_coefficients(Map map, std::size_t n_classes, std::size_t n_columns,
                             const Coefficient& coefficient) {
    return from_coefficients(map, n_classes, n_columns, coefficient, host_control());
}

Term Term::from_coefficients(Map map, std::size_t n_classes, std::size_t n_columns,
                             const Coefficient& coefficient, const Control& control) {
    Term term;
    term.map = map;
    term.shared = majority_values(map, n_classes, n_columns, coefficient, control);
    term.class_starts.push_back(0);
    in_order(n_classes, control, [&](std::size_t k) {
        for (std::size_t j = 0; j < n_columns; ++j) {
            const double rest = coefficient(k, j) - term.shared[j];
            if (rest == 0) continue;
            append(term.columns, std::uint32_t(j), control);
            append(term.coefficients, rest, control);
        }
        term.class_starts.push_back(std::uint32_t(term.columns.size()));
    });
    if (std::all_of(term.shared.begin(), term.shared.end(), [](double v) { return v == 0; }))
        term.shared.clear();
    return term;
}

void Plan::validate() const {
    constexpr std::size_t max_terms = 64;
    require(n_classes() >= 2 && n_classes() <= limits::max_classes,
            "a plan needs from 2 to 1000000 classes");
    require(n_columns >= 1 && n_columns <= limits::max_columns,
            "a plan needs from 1 to 1000000 columns");
    require(terms.size() <= max_terms, "a plan has at most 64 terms");
    require(all_finite(constant) && all_finite(table), "the plan holds NaN or infinity");
    for (const Term& term : terms) validate_term(term, n_classes(), n_columns);
    if (table_starts.empty() && table.empty()) return;
    validate_starts(table_starts, n_classes(), table.size());
    require(std::adjacent_find(table_starts.begin(), table_starts.end()) == table_starts.end(),
            "a look-up table needs an entry for every class");
}

}  // namespace ecoc
