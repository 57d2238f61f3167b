#include "learners/sparse/lane_rows.hpp"

#include <numeric>

namespace ecoc::learners {
namespace {

// Damping stays well below the loss's own curvature along a feature, or it would slow that weight.
constexpr double damping_per_curvature = 0.1;
constexpr double least_damping = 0.25;  // less isn't worth a centre
constexpr double most_damping = 4;      // at worst, a pass leaves 4/5 of a weight's error
// The bias is in every row, so it is worth more damping than any feature. These are in units of the
// features' limit.
constexpr double most_extra_bias_damping = 3;
constexpr double most_damping_through_bias = 0.25;
// Long steps make up for the rows' overlap, of which extra damping of the bias leaves less.
constexpr double over_relaxation = 1.3;
constexpr double least_over_relaxation = 1.15;
// A mass is the mean over rows of cost * x^2. Past these, lanes would need hundreds of passes, and
// a column is quicker alone, where its damping has no limit.
constexpr double most_smooth_feature_mass = 500;
constexpr double most_hinge_feature_mass = 8;
constexpr double most_hinge_row_mass = 250;

bool is_moderate(double scale) { return scale >= 1e-10 && scale <= 1e10; }

// Features that add up to a constant, as one-hot ones do, can stand in for the bias. The loss
// doesn't resist a trade between them, so only the centres make it, slowly. But weights that give
// every row 1 are at least 1 / |mean row| long, so the bias's share of it is at most |mean row|^2.
double extra_bias_damping(const std::vector<double>& feature_sums, double total_weight) {
    const double squared_mean =
        std::inner_product(feature_sums.begin(), feature_sums.end(), feature_sums.begin(), 0.0) /
        (total_weight * total_weight);
    return most_damping_through_bias /
           std::max(squared_mean, most_damping_through_bias / most_extra_bias_damping);
}

}  // namespace

LaneRows::LaneRows(const Job& job, Worker& worker) {
    suit_lanes = copy_rows(job, worker) && choose_damping(job, worker);
    if (suit_lanes) apply_damping(job, worker);
}

bool LaneRows::copy_rows(const Job& job, Worker& worker) {
    double heaviest = 0;
    for (const std::size_t r : job.rows) heaviest = std::max(heaviest, job.data.weight(r));
    const double largest = job.data.largest_magnitude();
    if (!is_moderate(largest * largest) || !is_moderate(heaviest) ||
        !is_moderate(heaviest * job.settings.c_positive) ||
        !is_moderate(heaviest * job.settings.c_negative))
        return false;

    entries.reserve(job.data.features().n_values);  // so that the rows' pointers stay good
    rows.reserve(job.rows.size());
    job.for_each_row(worker, [&](std::size_t r) {
        const std::size_t first = entries.size();
        job.data.features().for_each_entry(r, [&](std::size_t i, double value) {
            entries.push_back({job.slot_of_feature[i], float(value), 0});
        });
        rows.push_back({entries.data() + first, std::int32_t(entries.size() - first),
                        job.data.classes()[r], float(job.data.weight(r)), 0});
    });
    return true;
}

bool LaneRows::choose_damping(const Job& job, Worker& worker) {
    const double cost = std::min(job.settings.c_positive, job.settings.c_negative);
    const double typical_curvature = cost * (job.loss == Loss::logistic ? 0.2 : 2);
    std::vector<double> curvatures(job.used_features.size() + 1), sums(job.used_features.size());
    for (const LaneRow& row : rows) {
        if ((&row - rows.data()) % 64 == 0) worker.checkpoint();
        const double curvature = typical_curvature * row.weight;
        if (job.settings.fit_intercept) curvatures.back() += curvature;
        for (const LaneEntry* entry = row.entries; entry != row.entries + row.n_entries; ++entry) {
            curvatures[std::size_t(entry->slot)] += curvature * entry->value * entry->value;
            sums[std::size_t(entry->slot)] += curvature * entry->value;
        }
    }
    const double total = std::accumulate(curvatures.begin(), curvatures.end(), 0.0);
    const double mass_per_curvature = cost / typical_curvature / double(rows.size());
    const double most_feature_mass =
        job.loss == Loss::hinge ? most_hinge_feature_mass : most_smooth_feature_mass;
    if (std::any_of(
            curvatures.begin(), curvatures.end() - 1,
            [&](double curvature) { return curvature * mass_per_curvature > most_feature_mass; }) ||
        (job.loss == Loss::hinge && total * mass_per_curvature > most_hinge_row_mass))
        return false;

    // This balances the passes that the centres need against those that the duals need.
    const double limit = std::min(most_damping, std::sqrt(total / double(rows.size())));
    // Where one side is rare, the logistic loss has too little curvature to bear more.
    const bool bears_more = job.settings.fit_intercept && job.loss != Loss::logistic;
    const double extra = bears_more ? extra_bias_damping(sums, curvatures.back()) : 0;
    relaxation_ = over_relaxation -
                  (over_relaxation - least_over_relaxation) * extra / most_extra_bias_damping;
    for (std::size_t slot = 0; slot < curvatures.size(); ++slot) {
        const double most = slot == sums.size() ? limit * (1 + extra) : limit;
        const double damping = std::min(most, damping_per_curvature * curvatures[slot]);
        if (damping >= least_damping) damped.push_back({slot, float(damping)});
    }
    return true;
}

void LaneRows::apply_damping(const Job& job, Worker& worker) {
    std::vector<float> shares(job.used_features.size() + 1, 1);
    for (const auto& [slot, damping] : damped) shares[slot] = 1 / (1 + damping);
    damped_bias = job.settings.fit_intercept ? shares.back() : 0;
    LaneEntry* entry = entries.data();
    for (LaneRow& row : rows) {
        if ((&row - rows.data()) % 64 == 0) worker.checkpoint();
        double stiffness = damped_bias;
        for (; entry != row.entries + row.n_entries; ++entry) {
            entry->damped_value = entry->value * shares[std::size_t(entry->slot)];
            stiffness += double(entry->value) * entry->damped_value;
        }
        row.stiffness = float(stiffness / relaxation_);
    }
}

}  // namespace ecoc::learners
