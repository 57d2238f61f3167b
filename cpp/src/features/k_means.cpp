// Greedy k-means++, and then a few of Lloyd's rounds. |x - c|^2 = |x|^2 - (2 c . x - |c|^2), so the
// nearest centre is the best class of a linear model, and a predictor does all the products.
#include "features/k_means.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/random.hpp"
#include "data/row_lists.hpp"
#include "ecoc/predictor.hpp"
#include "features/feature_selection.hpp"
#include "runtime/engine/plan_shapes.hpp"

namespace ecoc {
namespace {

constexpr int most_rounds = 10;
constexpr std::size_t most_seeds_a_pass = 8;

// One group's rows in float32, moved to lie round zero and shrunk so that no square overflows.
// Centres are held in those terms too.
class KMeans {
public:
    KMeans(const TrainingSet& group, const Control& control)
        : control_(control),
          rows_(group.features()),
          n_(rows_.n_rows),
          d_(rows_.n_features),
          unit_(std::max(group.largest_magnitude(), 1e-100)),
          origin_(d_),
          weights_(group.weights()),
          squares_(n_) {
        if (!rows_.is_sparse()) rows_.read_row(0, origin_.data());
        values_.resize(rows_.is_sparse() ? rows_.n_values : n_ * d_);
        float* out = values_.data();
        for (std::size_t r = 0; r < n_; ++r) {
            double sum = 0;
            rows_.for_each_entry(r, [&, shrink = 1 / unit_](std::size_t i, double value) {
                const double x = *out++ = float((value - origin_[i]) * shrink);
                sum += x * x;
            });
            squares_[r] = float(sum);
        }
        rows_.values = values_.data();
        rows_.scalar = Scalar::float32;
        weights_.resize(n_, 1);
        const double heaviest = *std::max_element(weights_.begin(), weights_.end());
        for (double& weight : weights_) weight /= heaviest;
    }

    std::vector<double> centres(std::size_t k, Random random) const {
        std::vector<double> centres = copy_rows(seeds(k, random));
        std::vector<std::int32_t> nearest(n_), before;
        for (int round = 0; round < most_rounds; ++round) {
            if (k > 1) nearest = closeness_to(centres).predict(rows_, control_);
            if (nearest == before) break;
            move_to_means(nearest, centres);
            before = nearest;
        }
        for (std::size_t p = 0; p < k * d_; ++p) centres[p] = centres[p] * unit_ + origin_[p % d_];
        return centres;
    }

private:
    std::vector<double> copy_rows(const RowList& chosen) const {
        std::vector<double> points(chosen.size() * d_);
        for (std::size_t c = 0; c < chosen.size(); ++c) rows_.read_row(chosen[c], &points[c * d_]);
        return points;
    }

    // Its scores are c . x - |c|^2 / 2.
    Predictor closeness_to(const std::vector<double>& points) const {
        std::vector<double> bias;
        for (auto point = points.begin(); point != points.end(); point += std::ptrdiff_t(d_))
            bias.push_back(-std::inner_product(point, point + std::ptrdiff_t(d_), point, 0.0) / 2);
        Model model;
        model.n_features = d_;
        model.plan = detail::identity_plan(bias.size());
        model.weights = Weights::from_coefficients(points.data(), d_, std::move(bias));
        return Predictor(compile(model, Precision::float32));
    }

    // Rows drawn in proportion to their weights times `odds`.
    RowList draw(std::size_t count, const std::vector<float>& odds, Random& random) const {
        std::vector<double> sums(n_);
        double total = 0;
        for (std::size_t r = 0; r < n_; ++r) sums[r] = total += weights_[r] * odds[r];
        RowList drawn(count);
        for (std::size_t& row : drawn)
            row = std::size_t(
                std::upper_bound(sums.begin(), sums.end() - 1, total * random.uniform()) -
                sums.begin());
        return drawn;
    }

    // Each seed is the best of a few rows, drawn by their squared distances from the seeds so far.
    // The rows for several seeds are drawn together, since a wide product is far quicker.
    RowList seeds(std::size_t k, Random& random) const {
        if (k == 1) return {0};
        const auto n_trials = 2 + std::size_t(std::log(double(k)));
        std::vector<float> distances(n_, 1), closeness;
        RowList chosen;
        while (chosen.size() < k) {
            const std::size_t n_new =
                std::min({chosen.size() / 4 + 1, most_seeds_a_pass, k - chosen.size()});
            const RowList trials = draw(n_new * n_trials, distances, random);
            closeness.resize(n_ * trials.size());
            Results results;
            results.outputs = closeness.data();
            closeness_to(copy_rows(trials)).run(rows_, results, control_);
            const auto least_with = [&](std::size_t r, std::size_t trial) {
                const float distance = squares_[r] - 2 * closeness[r * trials.size() + trial];
                return std::min(distances[r], std::max(distance, 0.0F));
            };
            if (chosen.empty()) distances.assign(n_, HUGE_VALF);
            for (std::size_t first = 0; first < trials.size(); first += n_trials) {
                std::vector<double> costs(n_trials);
                for (std::size_t r = 0; r < n_; ++r)
                    for (std::size_t t = 0; t < n_trials; ++t)
                        costs[t] += weights_[r] * least_with(r, first + t);
                const std::size_t best =
                    first +
                    std::size_t(std::min_element(costs.begin(), costs.end()) - costs.begin());
                for (std::size_t r = 0; r < n_; ++r) distances[r] = least_with(r, best);
                chosen.push_back(trials[best]);
            }
        }
        return chosen;
    }

    // A centre that no row is nearest to stays where it is.
    void move_to_means(const std::vector<std::int32_t>& nearest,
                       std::vector<double>& centres) const {
        std::vector<double> totals(centres.size() / d_);
        for (std::size_t r = 0; r < n_; ++r) totals[std::size_t(nearest[r])] += weights_[r];
        for (std::size_t c = 0; c < totals.size(); ++c)
            if (totals[c] > 0) std::fill_n(&centres[c * d_], d_, 0.0);
        for (std::size_t r = 0; r < n_; ++r) {
            const auto c = std::size_t(nearest[r]);
            const double share = totals[c] > 0 ? weights_[r] / totals[c] : 0;
            double* centre = &centres[c * d_];
            rows_.for_each_entry(r, [=](std::size_t i, double x) { centre[i] += share * x; });
        }
    }

    const Control& control_;
    Rows rows_;
    std::size_t n_, d_;
    double unit_;
    std::vector<double> origin_, weights_;
    std::vector<float> values_, squares_;
};

// In proportion to the groups' sizes, but far from every centre a class can't be learnt.
std::vector<std::size_t> share_out(const std::vector<RowList>& groups, std::size_t n_rows,
                                   std::size_t n_centres) {
    std::vector<std::size_t> shares;
    std::size_t rows_so_far = 0, dealt = 0;
    for (const RowList& group : groups) {
        rows_so_far += group.size();
        shares.push_back(rows_so_far * n_centres / n_rows - dealt);
        dealt += shares.back();
    }
    for (std::size_t g = 0; g < groups.size(); ++g)
        if (shares[g] == 0 && !groups[g].empty()) {
            --*std::max_element(shares.begin(), shares.end());
            shares[g] = 1;
        }
    return shares;
}

}  // namespace

std::vector<double> cluster_centres(const TrainingSet& sample, std::size_t n_centres,
                                    std::uint64_t seed, const Control& control) {
    // Centres that mix no classes separate them better.
    const bool by_class = n_centres >= 2 * sample.n_classes();
    std::vector<RowList> groups(by_class ? sample.n_classes() : 1);
    for (std::size_t row = 0; row < sample.n_rows(); ++row)
        groups[by_class ? std::size_t(sample.classes()[row]) : 0].push_back(row);
    const std::vector<std::size_t> shares = share_out(groups, sample.n_rows(), n_centres);

    const std::size_t d = sample.n_features();
    std::vector<double> centres(n_centres * d);
    double* centre = centres.data();
    for (std::size_t g = 0; g < groups.size(); ++g) {
        if (shares[g] == 0) continue;
        TrainingSet group = sample.subset(groups[g]);
        InputStage used;  // a class of texts has few of the words
        if (group.features().is_sparse()) {
            used.features = used_features(group.features());
            group = with_only(group, used.features);
        }
        const std::size_t width = group.n_features();
        const auto found = KMeans(group, control).centres(shares[g], Random(seed, g + 1));
        for (std::size_t c = 0; c < shares[g]; ++c, centre += d)
            for (std::size_t i = 0; i < width; ++i)
                centre[used.feature_of(i)] = found[c * width + i];
    }
    return centres;
}

}  // namespace ecoc
