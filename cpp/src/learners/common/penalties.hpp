// The loss term of a column's objective, as a function of its rows' margins.
#pragma once

#include "learners/common/column.hpp"

namespace ecoc::learners {

class Penalty {
public:
    /// Returns the term. A row's pull is minus the first derivative, and its curvature the second.
    virtual double evaluate(const Vector& margins, Vector& pulls, Vector& curvatures) const = 0;
    /// Of the term at margins + step * changes, with respect to the step.
    virtual Slope slope(const Vector& margins, const Vector& changes, double step) const = 0;

protected:
    ~Penalty() = default;
};

/// A row's pull grows in proportion to how far its margin is short of a target, up to a limit.
class RampPenalty final : public Penalty {
public:
    /// Is zero until it becomes one of the following.
    explicit RampPenalty(const Column& column);
    /// With every cost multiplied by `share`.
    void become_squared_hinge(double share);
    /// Becomes the hinge's augmented Lagrangian at `multipliers`: the pull is
    /// clamp(multiplier + sharpness * cost * (corner - margin), 0, cost).
    void become_smoothed_hinge(const Vector& multipliers, double sharpness, double corner);

    double evaluate(const Vector& margins, Vector& pulls, Vector& curvatures) const override;
    Slope slope(const Vector& margins, const Vector& changes, double step) const override;

private:
    Ramps ramps() const { return {stiffness_.data(), targets_.data(), width_, targets_.size()}; }

    const Column& column_;
    Vector stiffness_, targets_;
    double width_ = 0;
};

class LogisticPenalty final : public Penalty {
public:
    /// Curvatures that add less than `negligible_mass` to the Hessian's trace count as zero.
    LogisticPenalty(const Column& column, double negligible_mass)
        : column_(column), negligible_mass_(negligible_mass) {}

    double evaluate(const Vector& margins, Vector& pulls, Vector& curvatures) const override;
    Slope slope(const Vector& margins, const Vector& changes, double step) const override;

private:
    const Column& column_;
    double negligible_mass_;
};

}  // namespace ecoc::learners
