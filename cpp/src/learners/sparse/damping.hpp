// The proximal term of a column that descends alone. As in lane_rows.hpp, a step moves weight i by
// only the share 1 / (1 + damping[i]) of what it adds to the sum of a y x, and the weight catches
// up between sweeps.
//
// Here the damping has no limit, and follows the sum of a x[i]^2 over the rows that can still move.
// So a feature is damped as far as rows pull against each other on it, and however large it is, it
// takes no more than an even part of a step.
#pragma once

#include "learners/sparse/column_problem.hpp"

namespace ecoc::learners {

class Damping {
public:
    explicit Damping(std::size_t n_weights) : shares_(n_weights, 1) {}

    double share(std::size_t i) const { return shares_[i]; }
    std::size_t size() const { return damped_.size(); }

    /// Calls visit(i, lag) with what each damped weight lacks of the sum of a y x.
    template <class Visit>
    void for_each_lag(const Vector& w, Visit visit) const {
        for (const auto& [i, damping, centre] : damped_) visit(i, damping * (w[i] - centre));
    }

    void recentre(Vector& w) {
        for (auto& [i, damping, centre] : damped_) {
            const double lag = damping * (w[i] - centre);
            centre = w[i];
            w[i] += shares_[i] * lag;
        }
    }

    /// Recentres with a new damping. `loads` holds the sums of a x^2 of the first weights, and at
    /// least of all that are damped.
    void adapt(const Vector& loads, Vector& w) {
        before_.swap(damped_);
        damped_.clear();
        auto old = before_.begin();
        for (std::size_t i = 0; i < loads.size(); ++i) {
            double damping = damping_per_load * loads[i], lag = 0;
            if (old != before_.end() && old->index == i) {
                lag = old->damping * (w[i] - old->centre);
                damping = std::max(damping, old->damping * least_share_kept);
                ++old;
            } else if (damping < least_damping) {
                continue;
            }
            if (damping < least_damping)
                damping = 0;
            else
                damped_.push_back({i, damping, w[i]});
            shares_[i] = 1 / (1 + damping);
            w[i] += shares_[i] * lag;
        }
    }

private:
    static constexpr double damping_per_load = 0.3;
    static constexpr double least_damping = 0.25;    // less isn't worth a centre
    static constexpr double least_share_kept = 0.5;  // a sudden fall would release all the lag

    struct Damped {
        std::size_t index;
        double damping, centre;
    };

    Vector shares_;
    std::vector<Damped> damped_, before_;  // by rising index
};

}  // namespace ecoc::learners
