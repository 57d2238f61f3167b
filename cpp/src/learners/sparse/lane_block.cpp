// A lane's course depends on nothing but its own column: the rows' order is a function of the seed,
// the round and the pass, and a lane that has arrived rests while the others go on.
#include "learners/sparse/lane_block.hpp"

#include <numeric>

#include "simd/dispatch.hpp"

namespace ecoc::learners {
namespace {

constexpr double tightest_smooth_gap = 5e-10;
constexpr double tightest_hinge_gap = 1e-5;
constexpr std::size_t first_review = 24;  // passes
constexpr std::size_t sampling_step = 7;
constexpr double few_rows_share = 0.03;
constexpr std::size_t entries_between_checkpoints = 1 << 14;
// A start whose duals add up to weights this many times its own length is from another problem.
constexpr double most_start_growth = 30;

SweepKind descent_of(Loss loss) {
    if (loss == Loss::squared_hinge) return SweepKind::squared_hinge;
    return loss == Loss::hinge ? SweepKind::hinge : SweepKind::logistic;
}

}  // namespace

LaneBlock::LaneBlock(const Job& job, const LaneRows& rows, std::vector<std::size_t> columns,
                     Worker& worker)
    : job_(job),
      rows_(rows),
      columns_(std::move(columns)),
      worker_(worker),
      width_((columns_.size() + width_step - 1) / width_step * width_step),
      n_slots_(job.used_features.size()),
      // A pass alone costs dozens of these, but for the hinge it can leave most rows out.
      lanes_(columns_.size(),
             {State::moving, 0, Pace(first_review, job.loss == Loss::hinge ? 300 : 500)}),
      order_(rows.rows.size() + Sweep::lookahead),
      class_costs_(job.columns.n_classes * width_),
      duals_(rows.rows.size() * width_),
      centres_(rows.damped.size() * width_),
      weights_((n_slots_ + 1) * width_) {
    for (std::size_t k = 0; k < job.columns.n_classes; ++k)
        for (std::size_t lane = 0; lane < columns_.size(); ++lane) {
            const std::int8_t side = job.columns(k, columns_[lane]);
            class_costs_[k * width_ + lane] = float(side * job.side_cost(side));
        }
    // The hinge's margins say too little about its duals.
    if (job.start && job.loss != Loss::hinge) begin_from(*job.start);
}

void LaneBlock::begin_from(const ColumnWeights& start) {
    const auto narrow = [](double weight) { return float(std::clamp(weight, -1e10, 1e10)); };
    for (std::size_t lane = 0; lane < columns_.size(); ++lane) {
        const double* coef = &start.coef[columns_[lane] * start.n_features];
        for (std::size_t slot = 0; slot < n_slots_; ++slot)
            weights_[slot * width_ + lane] = narrow(coef[job_.used_features[slot]]);
        if (job_.settings.fit_intercept)
            weights_[n_slots_ * width_ + lane] = narrow(start.intercept[columns_[lane]]);
    }
    for (std::size_t i = 0; i < rows_.damped.size(); ++i)
        std::copy_n(&weights_[rows_.damped[i].slot * width_], width_, &centres_[i * width_]);
    const LaneValues before = squared_lengths(weights_);
    reset_order();
    sweep(job_.loss == Loss::logistic ? SweepKind::guess_logistic : SweepKind::guess_squared_hinge,
          weights_);
    std::fill_n(weights_.data(), (n_slots_ + 1) * width_, 0.0f);
    sweep(SweepKind::add_duals, weights_);
    const LaneValues after = squared_lengths(weights_);
    for (std::size_t i = 0; i < rows_.damped.size(); ++i)
        for (std::size_t lane = 0; lane < width_; ++lane) {
            const auto [slot, damping] = rows_.damped[i];
            float& weight = weights_[slot * width_ + lane];
            weight = (weight + damping * centres_[i * width_ + lane]) / (1 + damping);
        }
    for (std::size_t lane = 0; lane < columns_.size(); ++lane) {
        if (after[lane] <= most_start_growth * most_start_growth * before[lane]) continue;
        const auto clear_lane = [&](Floats& values, std::size_t n_rows) {
            for (std::size_t row = 0; row < n_rows; ++row) values[row * width_ + lane] = 0;
        };
        clear_lane(weights_, n_slots_ + 1);
        clear_lane(centres_, rows_.damped.size());
        clear_lane(duals_, rows_.rows.size());
    }
}

LaneBlock::LaneValues LaneBlock::squared_lengths(const Floats& weights) const {
    LaneValues sums{};
    for (std::size_t slot = 0; slot <= n_slots_; ++slot)
        for (std::size_t lane = 0; lane < width_; ++lane) {
            const double weight = weights[slot * width_ + lane];
            sums[lane] += weight * weight;
        }
    return sums;
}

void LaneBlock::descend() {
    const double target = std::max(
        job_.rule.gap, job_.loss == Loss::hinge ? tightest_hinge_gap : tightest_smooth_gap);
    // The gap that a moving pass adds up is only an estimate. Each time it misleads, ask for more.
    double estimate_target = target;
    for (std::size_t round = 0; any_lane_is(State::moving); ++round, estimate_target /= 2) {
        run_round(round, estimate_target);
        if (!any_lane_is(State::resting)) return;
        reset_order();
        sweep(descent_of(job_.loss), weights_);
        const LaneValues drifts = drift_gaps(), lags = lag_gaps();
        for (std::size_t i = 0; i < lanes_.size(); ++i) {
            Lane& lane = lanes_[i];
            if (lane.state != State::resting) continue;
            const double gap = lane.relative(lane.gap + drifts[i]);
            const bool is_rounding = !(lane.relative(drifts[i] - 2 * lags[i]) <= target / 2);
            lane.state = gap <= job_.rule.gap           ? State::converged
                         : gap <= target || is_rounding ? State::near
                                                        : State::moving;
        }
    }
}

// Lag and rounding part w from the sum of a y x, which adds half their squared distance to the gap.
LaneBlock::LaneValues LaneBlock::drift_gaps() {
    Floats drift((n_slots_ + 1) * width_);
    for (std::size_t i = 0; i < (n_slots_ + 1) * width_; ++i) drift[i] = -weights_[i];
    Random random(job_.settings.seed);
    reset_order();
    shuffle_order(random);  // class by class, the partial sums would grow and round coarsely
    sweep(SweepKind::add_duals, drift);
    LaneValues gaps = squared_lengths(drift);
    for (double& gap : gaps) gap /= 2;
    return gaps;
}

void LaneBlock::run_round(std::size_t round, double target) {
    // The other half of the iterations is kept for the methods that take over.
    std::size_t most_passes = job_.settings.max_iterations - job_.settings.max_iterations / 2;
    if (job_.limits_passes()) most_passes = std::min(most_passes, job_.settings.max_hinge_passes);
    for (Lane& lane : lanes_)
        if (lane.state == State::moving && lane.passes >= most_passes) lane.state = State::slow;
    Random random(job_.settings.seed, round);
    reset_order();
    while (any_lane_is(State::moving)) {
        shuffle_order(random);
        recentre();
        sweep(descent_of(job_.loss), weights_);
        // The lag only adds to a gap, so it decides nothing while the rest is too large.
        const bool needs_lags = std::any_of(lanes_.begin(), lanes_.end(), [&](const Lane& lane) {
            return lane.state == State::moving &&
                   (lane.relative(lane.gap) <= target || lane.pace.is_due(double(lane.passes + 1)));
        });
        const LaneValues lags = needs_lags ? lag_gaps() : LaneValues{};
        for (std::size_t i = 0; i < lanes_.size(); ++i) {
            Lane& lane = lanes_[i];
            if (lane.state != State::moving) continue;
            ++lane.passes;
            const double gap = lane.relative(lane.gap + lags[i]);
            if (gap <= target)
                lane.state = State::resting;
            else if (lane.passes >= most_passes || has_few_free_rows(i) ||
                     lane.pace.is_too_slow(double(lane.passes), gap, target))
                lane.state = State::slow;
        }
    }
}

// The hinge converges slowly, but often with nearly every dual at a bound. Alone, a column can
// leave those rows out.
bool LaneBlock::has_few_free_rows(std::size_t lane) const {
    if (job_.loss != Loss::hinge || lanes_[lane].passes != first_review) return false;
    const std::size_t n_rows = rows_.rows.size();
    std::size_t n_free = 0;
    for (std::size_t place = 0; place < n_rows; place += sampling_step) {
        const float p = duals_[place * width_ + lane];
        n_free += p > 0 && p < 1 &&
                  class_costs_[std::size_t(rows_.rows[place].class_index) * width_ + lane] != 0;
    }
    return double(n_free * sampling_step) < few_rows_share * double(n_rows);
}

LaneBlock::LaneFlags LaneBlock::moving_lanes() const {
    LaneFlags moving{};
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane)
        moving[lane] = lanes_[lane].state == State::moving ? 1.0f : 0.0f;
    return moving;
}

void LaneBlock::recentre() {
    const LaneFlags moving = moving_lanes();
    float* centres = centres_.data();
    for (const auto& [slot, damping] : rows_.damped) {
        float* weights = &weights_[slot * width_];
        const float pull = damping / (1 + damping);
        for (std::size_t lane = 0; lane < width_; ++lane) {
            const float shift = moving[lane] * (weights[lane] - centres[lane]);
            weights[lane] += pull * shift;
            centres[lane] += shift;
        }
        centres += width_;
    }
}

LaneBlock::LaneValues LaneBlock::lag_gaps() const {
    LaneValues gaps{};
    const float* centres = centres_.data();
    for (const auto& [slot, damping] : rows_.damped) {
        const float* weights = weights_.data() + slot * width_;
        for (std::size_t lane = 0; lane < width_; ++lane) {
            const float lag = damping * (weights[lane] - centres[lane]);
            gaps[lane] += lag * lag / 2;
        }
        centres += width_;
    }
    return gaps;
}

void LaneBlock::reset_order() {
    std::iota(order_.begin(), order_.end() - Sweep::lookahead, std::size_t{0});
}

void LaneBlock::shuffle_order(Random& random) {
    for (std::size_t n = rows_.rows.size(); n > 1; --n)
        std::swap(order_[n - 1], order_[random.below(n)]);
}

void LaneBlock::sweep(SweepKind kind, Floats& weights) {
    const LaneFlags moving = moving_lanes();
    std::array<float, widest_block> chunk_gaps{}, chunk_sums{};
    const std::size_t n_rows = rows_.rows.size();
    const std::size_t chunk = 1 + entries_between_checkpoints / (rows_.entries.size() / n_rows + 1);
    LaneValues gaps{}, dual_sums{};
    for (std::size_t first = 0; first < n_rows; first += chunk) {
        worker_.checkpoint();
        simd::active_table<SweepKernel>().run(
            {kind, width_, rows_.rows.data(), &order_[first], std::min(chunk, n_rows - first),
             kind == SweepKind::add_duals ? float(job_.settings.fit_intercept) : rows_.damped_bias,
             class_costs_.data(), moving.data(), duals_.data(), weights.data(),
             &weights[n_slots_ * width_], chunk_gaps.data(), chunk_sums.data()});
        for (std::size_t lane = 0; lane < width_; ++lane) {
            gaps[lane] += chunk_gaps[lane];
            dual_sums[lane] += chunk_sums[lane];
        }
    }
    if (kind != descent_of(job_.loss)) return;
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
        lanes_[lane].gap = gaps[lane];
        lanes_[lane].scale = dual_sums[lane] / 2;
    }
}

bool LaneBlock::any_lane_is(State state) const {
    return std::any_of(lanes_.begin(), lanes_.end(),
                       [&](const Lane& lane) { return lane.state == state; });
}

void LaneBlock::write_weights(ColumnWeights& weights) const {
    constexpr std::size_t tile = 128;  // slots, whose lines stay in the cache from lane to lane
    // Adding zero clears the sign of a zero, which the other lanes' updates can flip.
    for (std::size_t first = 0; first < n_slots_; first += tile)
        for (std::size_t lane = 0; lane < columns_.size(); ++lane) {
            double* coef = &weights.coef[columns_[lane] * weights.n_features];
            for (std::size_t slot = first; slot < std::min(first + tile, n_slots_); ++slot)
                coef[job_.used_features[slot]] = weights_[slot * width_ + lane] + 0.0;
        }
    for (std::size_t lane = 0; lane < columns_.size(); ++lane)
        weights.intercept[columns_[lane]] = weights_[n_slots_ * width_ + lane] + 0.0;
}

}  // namespace ecoc::learners
