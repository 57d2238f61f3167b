// One temperature suits scores that are like log odds. Others aren't: a squared loss grows far
// faster than the odds fall. So each stretch of scores between two knots gets its own slope, which
// begins at the best single temperature t, as t exp(a[m]). With the rows' log loss, we minimise
//
//   smoothness * sum (a[m + 1] - a[m])^2 + tether * sum a[m]^2.
//
// Every class has the same rising curve, so no label changes.
#include "codes/decoders/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

#include "codes/decoders/evidence.hpp"
#include "minimising/lbfgs.hpp"
#include "runtime/engine/plan_shapes.hpp"

namespace ecoc::decoders {
namespace {

using Eigen::Index;
using Eigen::VectorXd;

// Shares of the doubt, which is what the slopes are learnt from, that lie below each knot.
constexpr double knot_shares[] = {0.02, 0.1, 0.25, 0.5, 0.75, 0.9};
constexpr double smoothness = 0.5, tether = 0.02;
constexpr double fewest_mistakes = 5;  // with fewer, the rows can't show a curve
constexpr double negligible_log_odds = -30;
constexpr double least_slope = 1e-6;
constexpr std::size_t most_evaluations = 40;

class CurveFit {
public:
    CurveFit(const Evidence& scores, std::size_t n_classes, double t, Worker& worker)
        : scores_(scores),
          counts_(row_counts(scores)),
          n_classes_(n_classes),
          t_(t),
          worker_(worker),
          odds_(n_classes) {}

    double count_mistakes() const {
        double mistakes = 0;
        for (std::size_t r = 0; r < counts_.size(); ++r)
            if (row(r)[scores_.classes[r]] < *std::max_element(row(r), row(r) + n_classes_))
                mistakes += counts_[r];
        return mistakes;
    }

    const std::vector<double>& place_knots() {
        std::vector<std::pair<double, double>> doubts;  // of a score
        for (std::size_t r = 0; r < counts_.size(); ++r) {
            for (std::size_t k = 0; k < n_classes_; ++k) odds_[k] = t_ * row(r)[k];
            normalise();
            for (std::size_t k = 0; k < n_classes_; ++k) {
                const double p = odds_[k], is_true = std::int32_t(k) == scores_.classes[r];
                const double doubt = (p + is_true) * (1 - p);
                if (doubt > 1e-6) doubts.emplace_back(row(r)[k], counts_[r] * doubt);
            }
        }
        std::sort(doubts.begin(), doubts.end());
        for (const auto& doubt : doubts) total_doubt_ += doubt.second;
        double below = 0;
        const double* share = knot_shares;
        for (const auto& [score, doubt] : doubts)
            for (below += doubt; share != std::end(knot_shares) && below >= *share * total_doubt_;
                 ++share)
                if (std::abs(score) < 1e30 &&
                    (knots_.empty() || float(score) > float(knots_.back())))
                    knots_.push_back(score);
        return knots_;
    }

    Evaluation operator()(const VectorXd& a) {
        const std::size_t n_pieces = knots_.size() + 1;
        const VectorXd slopes = t_ * a.array().exp();
        // Piece 0 ends at the first knot and piece 1 begins there, so both measure from it.
        std::vector<double> starts{knots_[0]}, heights{0, 0};
        starts.insert(starts.end(), knots_.begin(), knots_.end());
        for (std::size_t m = 1; m + 1 < n_pieces; ++m)
            heights.push_back(heights[m] + slopes(Index(m)) * (starts[m + 1] - starts[m]));

        // Of probability less truth, by piece: its sum, and its sum times the way into the piece.
        std::vector<double> excess(n_pieces), moment(n_pieces);
        std::vector<std::size_t> pieces(n_classes_);
        double loss = 0;
        for (std::size_t r = 0; r < counts_.size(); ++r) {
            const auto truth = std::size_t(scores_.classes[r]);
            for (std::size_t k = 0; k < n_classes_; ++k) {
                std::size_t m = 0;
                for (const double knot : knots_) m += row(r)[k] >= knot;
                odds_[k] = heights[m] + slopes(Index(m)) * (row(r)[k] - starts[m]);
                pieces[k] = m;
            }
            const double true_logit = odds_[truth];
            loss += counts_[r] * (normalise() - true_logit);
            odds_[truth] -= 1;
            for (std::size_t k = 0; k < n_classes_; ++k) {
                excess[pieces[k]] += counts_[r] * odds_[k];
                moment[pieces[k]] += counts_[r] * odds_[k] * (row(r)[k] - starts[pieces[k]]);
            }
        }

        Evaluation here{
            loss + tether * a.squaredNorm(), 2 * tether * a,
            VectorXd::Constant(a.size(), total_doubt_ / double(n_pieces) + 4 * smoothness)};
        double above = 0;
        for (std::size_t m = n_pieces; m-- > 0; above += excess[m]) {
            const auto i = Index(m);
            const double width = m + 1 < n_pieces ? starts[m + 1] - starts[m] : 0;
            here.gradient(i) += slopes(i) * (moment[m] + width * above);
            if (m == 0) break;
            const double turn = a(i) - a(i - 1);
            here.value += smoothness * turn * turn;
            here.gradient(i) += 2 * smoothness * turn;
            here.gradient(i - 1) -= 2 * smoothness * turn;
        }
        return here;
    }

private:
    const double* row(std::size_t r) const { return &scores_.margins[r * n_classes_]; }

    // Turns log odds into probabilities, and returns the log of the odds' sum.
    double normalise() {
        worker_.checkpoint();
        const double highest = *std::max_element(odds_.begin(), odds_.end());
        for (double& odds : odds_)
            odds = odds - highest > negligible_log_odds ? std::exp(odds - highest) : 0;
        const double total = std::accumulate(odds_.begin(), odds_.end(), 0.0);
        for (double& odds : odds_) odds *= 1 / total;
        return highest + std::log(total);
    }

    const Evidence& scores_;
    std::vector<double> counts_;
    std::size_t n_classes_;
    double t_;
    Worker& worker_;
    std::vector<double> odds_, knots_;
    double total_doubt_ = 0;
};

}  // namespace

Calibration calibrate(const Evidence& scores, std::size_t n_classes, const Control& control) {
    Calibration found{fit_inverse_temperature(detail::identity_plan(n_classes), scores, control),
                      {}};
    parallel_for(1, control, [&](std::size_t, Worker& worker) {
        CurveFit fit(scores, n_classes, found.inverse_temperature, worker);
        if (fit.count_mistakes() < fewest_mistakes) return;
        found.curve.knots = fit.place_knots();
        if (found.curve.knots.empty()) return;
        const VectorXd start = VectorXd::Zero(Index(found.curve.knots.size() + 1));
        const VectorXd a = minimise_lbfgs(std::ref(fit), start, most_evaluations, 1e-6);
        found.inverse_temperature *= std::exp(a.maxCoeff());
        for (const double log_slope : a)
            found.curve.slopes.push_back(std::max(std::exp(log_slope - a.maxCoeff()), least_slope));
    });
    return found;
}

}  // namespace ecoc::decoders
