// Dual coordinate descent on one column (Hsieh et al., ICML 2008), with damped weights. Between
// measurements of the whole gap it visits only the rows that may still move, which for the hinge
// soon are few.
#include <numeric>

#include "base/random.hpp"
#include "learners/sparse/damping.hpp"

namespace ecoc::learners {
namespace {

constexpr double gap_fall_between_measurements = 1e-2;
// Up to this mean of cost * |x|^2 rows are light, as TF-IDF's are. Most such columns are solved
// sooner with only the intercept damped, and get some passes to show it.
constexpr double most_light_mass = 4;
constexpr std::size_t most_light_passes = 24;
constexpr double light_over_relaxation = 1.2;  // with stronger damping it would diverge
constexpr double most_light_load = 13;
constexpr std::size_t light_round_passes = 12, heavy_round_passes = 4;
constexpr double heavy_reach_per_move = 3;  // the other rows move a margin too
constexpr int polishing_sweeps = 3;
// Rows can push each other off their bounds by turns, each while the other is left out. So once the
// first upheavals are over, a row that has to leave a bound is visited for some rounds.
constexpr std::size_t unsettled_rounds = 8;
constexpr std::uint8_t rounds_on_watch = 3;

struct Measurement {
    double objective;
    double gap;  // relative
    // With each lag counted as the damping sees it. In the true gap the lags of large features
    // hide all progress until the end.
    double damped_gap;
};

class DualDescent {
public:
    DualDescent(const ColumnProblem& problem, Vector& duals)
        : problem_(problem),
          is_hinge_(problem.job.loss == Loss::hinge),
          w_(problem.width()),
          duals_(duals),
          slacks_(duals.size()),
          softness_(duals.size()),
          stiffness_(duals.size()),
          watch_(duals.size()),
          damping_(problem.width()),
          random_(problem.job.settings.seed) {
        for (std::size_t r = 0; r < duals_.size(); ++r) {
            problem.count_work(1);
            if (duals_[r] != 0) problem.add_row(r, duals_[r], w_);
            if (!is_hinge_) softness_[r] = 0.5 / std::max(problem.costs[r], 1e-305);
        }
    }

    const Vector& weights() const { return w_; }

    /// Also chooses the rows to visit.
    Measurement measure(std::size_t round) {
        double rows_gap = 0, lag_gap = 0, damped_lag_gap = 0, objective = dot(w_, w_) / 2;
        dual_sum_ = 0;
        working_.clear();
        for (std::size_t r = 0; r < duals_.size(); ++r) {
            const double slack = slacks_[r] = 1 - problem_.margin(r, w_);
            rows_gap += gap_of(r, slack, duals_[r]);
            objective += gap_of(r, slack, 0);
            dual_sum_ += duals_[r];
            if (watch_[r] > 0) --watch_[r];
            if (round > unsettled_rounds && must_leave_bound(r, slack)) watch_[r] = rounds_on_watch;
            if (!is_held(r, slack, 0)) working_.push_back(r);
        }
        damping_.for_each_lag(w_, [&](std::size_t i, double lag) {
            lag_gap += lag * lag / 2;
            damped_lag_gap += damping_.share(i) * lag * lag / 2;
        });
        Measurement found{objective, relative(rows_gap + lag_gap),
                          relative(rows_gap + damped_lag_gap)};
        if (found.damped_gap <= problem_.job.rule.gap && found.gap > problem_.job.rule.gap)
            found.gap = std::min(found.gap, relative(polished_gap()));
        return found;
    }

    /// This or adapt_damping() comes before each improve().
    void damp_intercept() {
        const double intercept = problem_.job.settings.fit_intercept;
        const double total_cost =
            std::accumulate(problem_.costs.begin(), problem_.costs.end(), 0.0);
        loads_.assign(1, intercept * std::min(total_cost / 2, most_light_load));
        damping_.adapt(loads_, w_);
        const double held_back = intercept * (1 - damping_.share(0));
        for (const std::size_t r : working_)
            stiffness_[r] = (problem_.squared_norms()[r] - held_back) / light_over_relaxation;
    }

    void adapt_damping() {
        if (is_hinge_) overshoot_ = problem_.job.rule.gap / 8;
        reach_per_move_ = heavy_reach_per_move;
        loads_.assign(w_.size(), 0);
        for (const std::size_t r : working_) {
            problem_.count_work(1);
            const double first_step = std::min(problem_.costs[r], 1 / problem_.squared_norms()[r]);
            problem_.add_squared_row(r, dual_sum_ > 0 ? duals_[r] : first_step, loads_);
        }
        damping_.adapt(loads_, w_);
        for (const std::size_t r : working_) {
            problem_.count_work(1);
            double stiffness = 0;
            problem_.for_each_entry(r, [&](std::size_t i, double value) {
                stiffness += value * value * damping_.share(i);
            });
            stiffness_[r] = stiffness;
        }
    }

    /// Sweeps until the visited rows' relative gap is `target`. Returns the number of visits.
    std::size_t improve(double target, std::size_t most_visits) {
        const std::size_t mean_row_length = problem_.row_length();
        std::size_t n_visits = 0;
        double reach = HUGE_VAL;  // how far a margin may yet move, to judge by the last sweep
        while (n_visits < most_visits && !working_.empty()) {
            if (n_visits > 0) damping_.recentre(w_);
            problem_.count_work(damping_.size());
            random_.shuffle(working_);
            n_visits += std::max(working_.size(), damping_.size() / mean_row_length / 2);
            double gap = 0, largest_move = 0;
            std::size_t kept = 0;
            for (const std::size_t r : working_) {
                const double slack = 1 - problem_.margin(r, w_);
                if (is_held(r, slack, reach)) continue;
                working_[kept++] = r;
                gap += gap_of(r, slack, duals_[r]);
                const double change = step(r, slack, stiffness_[r], duals_[r]);
                if (change == 0) continue;
                dual_sum_ += change;
                problem_.for_each_entry(r, [&](std::size_t i, double value) {
                    w_[i] += change * value * damping_.share(i);
                });
                largest_move = std::max(largest_move, std::abs(change) * stiffness_[r]);
            }
            working_.resize(kept);
            reach = reach_per_move_ * largest_move;
            if (2 * gap <= target * dual_sum_) break;
        }
        return n_visits;
    }

private:
    double relative(double gap) const {
        return gap == 0 ? 0 : dual_sum_ > 0 ? 2 * gap / dual_sum_ : HUGE_VAL;
    }

    // Any duals bound the optimum. Undamped steps on a copy remove the lags of large features, and
    // need hardly move the duals to do so.
    double polished_gap() {
        Vector duals = duals_, resultant = w_;
        damping_.for_each_lag(w_, [&](std::size_t i, double lag) { resultant[i] += lag; });
        for (int sweep = 0; sweep < polishing_sweeps; ++sweep) {
            random_.shuffle(working_);
            for (const std::size_t r : working_) {
                const double slack = 1 - problem_.margin(r, resultant);
                problem_.add_row(r, step(r, slack, problem_.squared_norms()[r], duals[r]),
                                 resultant);
            }
        }
        double gap = 0;
        for (std::size_t r = 0; r < duals.size(); ++r) gap += gap_of(r, slacks_[r], duals[r]);
        for (std::size_t i = 0; i < w_.size(); ++i)
            gap += (resultant[i] - w_[i]) * (resultant[i] - w_[i]) / 2;
        return gap;
    }

    bool must_leave_bound(std::size_t r, double slack) const {
        return slack > 0 ? duals_[r] == 0 : is_hinge_ && duals_[r] == problem_.costs[r];
    }

    // Whether the dual is at a bound, and stays there unless the margin moves by `reach`.
    bool is_held(std::size_t r, double slack, double reach) const {
        if (watch_[r] > 0) return false;
        return (duals_[r] == 0 && slack + overshoot_ < -reach) ||
               (is_hinge_ && duals_[r] == problem_.costs[r] && slack > reach);
    }

    // At a dual of 0 this is the row's loss.
    double gap_of(std::size_t r, double slack, double dual) const {
        const double c = problem_.costs[r];
        if (is_hinge_) return hinge_gap(slack, dual, c);
        const double miss = std::max(slack, 0.0) - dual * softness_[r];
        return c * miss * miss + dual * std::max(-slack, 0.0);
    }

    // Returns the dual's change.
    double step(std::size_t r, double slack, double stiffness, double& dual) const {
        const double before = dual;
        // Dividing first doesn't have to wait for the margin.
        const double step_size = 1 / std::max(softness_[r] + stiffness, 1e-100);
        dual += step_size * (slack + overshoot_ - dual * softness_[r]);
        dual = std::clamp(dual, 0.0, is_hinge_ ? problem_.costs[r] : HUGE_VAL);
        return dual - before;
    }

    const ColumnProblem& problem_;
    bool is_hinge_;
    // Steps aim this far beyond the hinge's corner, which uses a quarter of the allowed gap. Then
    // small errors don't leave rows short of it, where a large cost would multiply them.
    double overshoot_ = 0;
    double reach_per_move_ = 1;
    Vector w_;
    Vector& duals_;
    Vector slacks_;     // as last measured
    Vector softness_;   // the slack that a dual of 1 stands for
    Vector stiffness_;  // how far a change of 1 in the dual moves the row's own margin
    std::vector<std::uint8_t> watch_;  // rounds left
    Vector loads_;
    Damping damping_;
    Random random_;
    std::vector<std::size_t> working_;
    double dual_sum_ = 0;
};

}  // namespace

void descend_alone(const ColumnProblem& problem, Solution& solution) {
    const Job& job = problem.job;
    const std::size_t n = problem.n_rows();
    const std::size_t left = job.settings.max_iterations - solution.iterations;
    const bool is_last_method = job.limits_passes();
    const std::size_t most_passes =
        is_last_method ? std::min(left, job.settings.max_hinge_passes) : left - left / 2;
    const bool has_light_rows =
        dot(problem.costs, problem.squared_norms()) <= most_light_mass * double(n);
    DualDescent descent(problem, solution.duals);
    // Newton's method is a poor successor for the hinge, and a good one for the squared hinge.
    Pace approach = job.loss == Loss::hinge ? Pace(24, 2000) : Pace(10, 150), arrival = approach;
    // The objective doesn't fall steadily, so the best weights are kept.
    solution.weights.assign(problem.width(), 0);
    double least_objective = std::accumulate(problem.costs.begin(), problem.costs.end(), 0.0);
    for (std::size_t passes = 0, round = 1;; ++round) {
        const auto [objective, gap, damped_gap] = descent.measure(round);
        solution.converged = gap <= job.rule.gap;
        if (solution.converged || objective < least_objective) solution.weights = descent.weights();
        least_objective = std::min(least_objective, objective);
        if (solution.converged || passes >= most_passes) return;
        const bool is_too_slow =
            damped_gap > job.rule.gap
                ? approach.is_too_slow(double(passes), damped_gap, job.rule.gap)
                : arrival.is_too_slow(double(passes), gap, job.rule.gap);
        if (is_too_slow && !is_last_method) return;
        const bool is_light = has_light_rows && passes < most_light_passes;
        if (is_light)
            descent.damp_intercept();
        else
            descent.adapt_damping();
        // With heavy rows the first rounds are short, since the damping has yet to find its level.
        const std::size_t allowed =
            std::min(is_light ? light_round_passes : std::min(round, heavy_round_passes),
                     most_passes - passes);
        const double target = std::max(std::min(job.rule.gap, damped_gap) / 2,
                                       gap_fall_between_measurements * std::min(damped_gap, 1.0));
        const std::size_t spent =
            std::clamp<std::size_t>(descent.improve(target, allowed * n) / n, 1, allowed);
        passes += spent;
        solution.iterations += spent;
    }
}

}  // namespace ecoc::learners
