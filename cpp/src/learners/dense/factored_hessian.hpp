#pragma once

#include "learners/common/hessian.hpp"
#include "learners/dense/class_grams.hpp"

namespace ecoc::learners {

/// Each solve takes the cheapest of three ways: to factor H, kept up to date by the rows whose
/// curvature changed; to factor the smaller matrix of the curved rows' inner products; or
/// conjugate gradients, until they have cost as much as factoring would have.
class FactoredHessian final : public Hessian {
public:
    /// Curvatures may be out of date by the share `slack`.
    FactoredHessian(const DenseDesign& design, const Column& column, double slack)
        : Hessian(column), design_(design), slack_(slack), inner_products_(design, column) {}

    std::unique_ptr<Hessian> for_part(const Column& part) const override {
        return std::make_unique<FactoredHessian>(design_, part, slack_);
    }

    /// Whether a split is solved sooner by starting from its classes' matrices.
    static bool gains_from_class_grams(const Split& split, Loss loss);
    /// Starts with every curvature at factor * cost.
    void start_from(const ClassGrams& grams, const Split& split, double factor);

private:
    void solve_curved(const Vector& curvatures, Vector& vector) override;
    bool plan_update(const Vector& curvatures);
    void solve_by_features(const Vector& curvatures, bool afresh, Vector& vector);
    void solve_by_rows(Vector& vector);
    void factor_and_solve(Vector& vector);

    const DenseDesign& design_;
    double slack_;
    OuterProducts outer_products_;
    InnerProducts inner_products_;
    Cholesky factor_;
    Vector held_;              // the curvatures in outer_products_; empty until it is built
    double largest_mass_ = 0;  // its largest trace since it was built
    double mass_ = 0;          // the trace that it should have now
    double iterative_work_ = 0;
    Combination added_, removed_;
    Places differing_;
    Indices changed_;  // the places in the column of added_ and removed_
};

}  // namespace ecoc::learners
