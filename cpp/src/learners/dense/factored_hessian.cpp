#include "learners/dense/factored_hessian.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ecoc::learners {
namespace {

// Work is counted in the multiply-adds of a matrix product. It depends on sizes alone, never on a
// clock, so that a column always takes the same path.
constexpr double work_to_read_a_value = 6, work_to_fetch_a_byte = 3;
constexpr double cached_bytes = 1 << 20;
constexpr double usual_iterations = 15;  // of conjugate gradients
constexpr double negligible_work = 3e5;
constexpr double unaffordable = std::numeric_limits<double>::infinity();

// Subtracting from a matrix leaves errors near 1e-16 of its trace, beside eigenvalues down to 1.
constexpr double largest_mass_to_subtract_from = 1e12;

double work_to_factor(std::size_t size) {
    const auto s = double(size);
    return size > largest_gram ? unaffordable : s * s * (s / 5 + 4);
}

double work_to_pass(std::size_t n_rows, const DenseDesign& design) {
    const double n_values = double(n_rows) * double(design.width());
    const double n_bytes = n_values * double(design.value_bytes());
    return n_bytes > cached_bytes ? work_to_fetch_a_byte * n_bytes
                                  : work_to_read_a_value * n_values;
}

}  // namespace

bool FactoredHessian::gains_from_class_grams(const Split& split, Loss loss) {
    // Under the logistic loss they serve for little more than the first step, which is an easy one.
    const double n_passes = loss == Loss::logistic ? 3 : usual_iterations;
    const std::size_t width = split.design.width();
    return split.n_rows > width &&
           work_to_factor(width) <
               n_passes * work_to_pass(split.n_rows, split.design) + negligible_work;
}

void FactoredHessian::start_from(const ClassGrams& grams, const Split& split, double factor) {
    outer_products_.reset(design_.width());
    grams.add_to(outer_products_, split, factor);
    held_ = column_.costs;
    for (double& curvature : held_) curvature *= factor;
    largest_mass_ = factor * split.mass;
}

void FactoredHessian::solve_curved(const Vector& curvatures, Vector& vector) {
    mass_ = 0;
    for (std::size_t r = 0; r < curved_.size(); ++r)
        mass_ += curved_.factors[r] * design_.squared_norms()[curved_.rows[r]];

    const bool afresh = !plan_update(curvatures);
    const auto width = double(design_.width());
    const auto n_updates = double(afresh ? curved_.size() : added_.size() + removed_.size());
    const double by_features = work_to_factor(design_.width()) + n_updates * width * width / 2;
    const double by_rows =
        mass_ > largest_mass_to_subtract_from
            ? unaffordable
            : work_to_factor(curved_.size()) + inner_products_.n_missing(places_) * width;
    const double direct = std::min(by_features, by_rows);
    const double pass = work_to_pass(curved_.size(), design_);
    const double mean_eigenvalue = mass_ / std::min(width, double(curved_.size()));
    const double usual = std::min(usual_iterations, 2 + std::sqrt(mean_eigenvalue)) * pass +
                         work_to_pass(column_.size(), design_) + negligible_work;
    if (direct - iterative_work_ > usual) {
        std::size_t n_passes = 0;
        const bool is_solved =
            solve_iteratively((direct - iterative_work_) / pass, n_passes, vector);
        // Where curvatures keep drifting, a factor does little for the steps that follow.
        iterative_work_ += slack_ > 0 && is_solved ? 0 : double(n_passes) * pass;
        if (is_solved) return;
    }
    if (by_rows < by_features)
        solve_by_rows(vector);
    else
        solve_by_features(curvatures, afresh, vector);
}

// Lists the rows to add and remove. False if it is better to build the matrix afresh.
bool FactoredHessian::plan_update(const Vector& curvatures) {
    if (held_.empty()) return false;
    if (largest_mass_ > largest_mass_to_subtract_from && mass_ < largest_mass_ / 2) return false;
    added_.clear();
    removed_.clear();
    changed_.clear();
    differing_.find_differences(curvatures, held_);
    if (slack_ == 0 && differing_.size() > curved_.size()) return false;
    for (const std::size_t r : differing_) {
        const double change = curvatures[r] - held_[r];
        if (std::abs(change) <= slack_ * held_[r]) continue;
        if (changed_.size() == curved_.size()) return false;
        changed_.push_back(r);
        (change > 0 ? added_ : removed_).append(column_.rows[r], std::abs(change));
    }
    return true;
}

void FactoredHessian::solve_by_features(const Vector& curvatures, bool afresh, Vector& vector) {
    if (afresh) {
        outer_products_.reset(design_.width());
        outer_products_.add(design_, curved_, 1, column_.worker);
        held_ = curvatures;
        largest_mass_ = 0;
    } else {
        outer_products_.add(design_, added_, 1, column_.worker);
        outer_products_.add(design_, removed_, -1, column_.worker);
        for (const std::size_t r : changed_) held_[r] = curvatures[r];
    }
    largest_mass_ = std::max(largest_mass_, mass_);
    outer_products_.copy_to(factor_);
    factor_and_solve(vector);
}

// With A the curved rows times the roots of their curvatures, x = b - A' (I + A A')^-1 A b.
void FactoredHessian::solve_by_rows(Vector& vector) {
    Vector& roots = curved_.factors;
    for (double& root : roots) root = std::sqrt(root);
    inner_products_.copy_to(places_, curved_, factor_);
    Vector products;
    design_.multiply(curved_.rows, vector, products, column_.worker);
    for (std::size_t r = 0; r < roots.size(); ++r) products[r] *= roots[r];
    factor_and_solve(products);
    for (std::size_t r = 0; r < roots.size(); ++r) roots[r] *= -products[r];
    design_.add(curved_, vector, column_.worker);
}

void FactoredHessian::factor_and_solve(Vector& vector) {
    factor_.factor(1, column_.worker);
    factor_.solve_lower(vector.data());
    factor_.solve_upper(vector.data());
}

}  // namespace ecoc::learners
