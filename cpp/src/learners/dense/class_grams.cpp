#include "learners/dense/class_grams.hpp"

#include <algorithm>
#include <cmath>

namespace ecoc::learners {
namespace {

// With fewer rows than this to a class, adding its matrix is no quicker than adding its rows.
constexpr std::size_t least_class_rows = 16;
constexpr double most_bytes = 128 << 20;

bool fits_by_class(const DenseDesign& design) {
    const double triangle_bytes =
        double(design.width()) * double(design.width()) / 2 * sizeof(double);
    return design.n_rows() >= least_class_rows * design.n_classes() &&
           double(design.n_classes()) * triangle_bytes <= most_bytes;
}

}  // namespace

ClassGrams::ClassGrams(const DenseDesign& design)
    : design_(design),
      by_class_(fits_by_class(design)),
      requested_(by_class_ ? design.n_classes() : 1),
      triangles_(requested_.size()) {}

bool ClassGrams::covers(const Split& split) const {
    const Vector& costs = split.signed_costs;
    const auto is_as_first = [&](double cost) { return std::abs(cost) == std::abs(costs[0]); };
    return design_.width() <= largest_gram &&
           (by_class_ || std::all_of(costs.begin(), costs.end(), is_as_first));
}

void ClassGrams::request(const Split& split) {
    for (std::size_t k = 0; k < requested_.size(); ++k)
        if (split.signed_costs[k] != 0) requested_[k] = true;
}

void ClassGrams::compute(const Control& control) {
    if (std::none_of(requested_.begin(), requested_.end(), [](bool asked) { return asked; }))
        return;
    parallel_for(triangles_.size(), control, [&](std::size_t group, Worker& worker) {
        if (!requested_[group]) return;
        Combination terms;
        for (std::size_t k = group; k < (by_class_ ? group + 1 : design_.n_classes()); ++k)
            for (const std::size_t row : design_.rows_of_class(k)) {
                terms.rows.push_back(row);
                terms.factors.push_back(design_.weight(row));
            }
        OuterProducts gram;
        gram.reset(design_.width());
        gram.add(design_, terms, 1, worker);
        triangles_[group] = gram.triangle();
    });
}

void ClassGrams::add_to(OuterProducts& gram, const Split& split, double factor) const {
    for (std::size_t k = 0; k < triangles_.size(); ++k)
        if (split.signed_costs[k] != 0)
            gram.add_triangle(factor * std::abs(split.signed_costs[k]), triangles_[k]);
}

}  // namespace ecoc::learners
