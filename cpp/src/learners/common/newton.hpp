// Newton's method with a line search, on |w|^2 / 2 + a penalty on the margins.
#pragma once

#include <functional>

#include "learners/common/hessian.hpp"
#include "learners/common/penalties.hpp"

namespace ecoc::learners {

/// From zero weights, this many steps show whether few rows stay curved.
inline constexpr std::size_t probing_steps = 2;
/// More steps than this towards one minimum are a sign that rows are blocking them.
inline constexpr std::size_t usual_most_steps = 25;
/// Stiffening by degrees begins where a row's stiffness * squared norm is this on average, and
/// multiplies it by the other at each step.
inline constexpr double softest_mass = 16, stiffening = 2.1;

class Newton {
public:
    /// Empty `weights` are zeros.
    Newton(const Column& column, const Penalty& penalty, Hessian& hessian,
           const Vector& weights = {});

    /// Moves to `weights` if the objective is lower there.
    void try_weights(const Vector& weights);
    /// Call it after a change to the penalty.
    void refresh();
    /// False once rounding error leaves nothing to gain.
    bool step();

    /// Lets rows that lie far beyond a ramp's corner rest: steps no longer read them, and take it
    /// that they stay there. Everything below then describes the problem without them.
    void allow_rest(bool is_allowed) { may_rest_ = is_allowed; }
    /// Brings their margins up to date. False if there are none.
    bool wake_rows();

    /// Where few stiff rows are curved, as on separable data, each step ends at the first row that
    /// it meets. Stiffening a ramp penalty by degrees then takes far fewer steps.
    bool has_few_curved_rows() const;
    /// `soften(share)` makes the penalty that share of `stiffness` * cost. The share rises to 1, or
    /// until stiffness * squared norm is `enough_mass` a row. Returns the number of steps.
    std::size_t stiffen_by_degrees(double stiffness, double enough_mass, std::size_t most_steps,
                                   const std::function<void(double share)>& soften);

    const Vector& weights() const { return weights_; }
    const Vector& margins() const { return margins_; }
    const Vector& pulls() const { return pulls_; }
    /// The sum over rows of pull * sign * row.
    const Vector& resultant() const { return resultant_; }
    double objective() const { return objective_; }
    double squared_gradient() const { return squared_gradient_; }

private:
    void begin_at_zero();
    void evaluate();
    void rest_far_rows();
    void find_changes();
    std::size_t n_curved_rows() const;
    double search_line(double first_slope) const;

    const Column& column_;
    const Penalty& penalty_;
    Hessian& hessian_;
    Vector weights_, gradient_, direction_;
    Vector margins_, changes_, pulls_, curvatures_;
    Vector summed_pulls_, resultant_;
    Places pulling_, changed_;
    bool may_rest_ = false;
    Indices awake_;  // their places; empty if all are
    std::size_t n_wakings_ = 0;
    double objective_ = 0;
    double squared_gradient_ = 0;
    double least_objective_ = 0, least_squared_gradient_ = 0;  // since refresh()
};

}  // namespace ecoc::learners
