#include "training/online/running_space.hpp"

#include <numeric>

#include "base/progress.hpp"
#include "base/require.hpp"
#include "features/feature_selection.hpp"
#include "features/moments.hpp"
#include "features/nystroem.hpp"
#include "features/scaling.hpp"
#include "runtime/engine/plan_shapes.hpp"

namespace ecoc {
namespace {

using namespace learners;

// Columns pay for each change of scaling, and the penalty needn't be exact.
constexpr double tolerated_ratio = 1.25, tolerated_deviations = 0.25;

// As float64 weights for rows that haven't had `offsets`, which may be empty, taken from them.
ColumnWeights columns_of(const Weights& weights, const std::vector<double>& offsets) {
    require(weights.has_values() && weights.precision != Precision::int8,
            "only a model with weights of float32 or float64 can go on learning");
    const std::size_t L = weights.n_outputs, d = weights.n_inputs;
    ColumnWeights columns = weights.n_sparse ? ColumnWeights::pruned(L, d) : ColumnWeights(L, d);
    columns.intercept = weights.bias;
    for (std::size_t i = 0; i < d; ++i) {
        const auto take = [&](std::size_t j, double weight) {
            if (!offsets.empty()) columns.intercept[j] -= weight * offsets[i];
            if (!weights.n_sparse) return void(columns.coef[j * d + i] = weight);
            columns.sparse[j].inputs.push_back(std::uint32_t(i));
            columns.sparse[j].values.push_back(weight);
        };
        if (weights.n_sparse || weights.precision == Precision::float64)
            weights.for_each_of_input(i, take);
        else
            for (std::size_t j = 0; j < L; ++j)
                take(j, std::get<RealWeights<float>>(weights.kind()).values[i * L + j]);
    }
    return columns;
}

// In float64, for rows that haven't had the input stage's offsets taken from them.
RbfMap kernel_of(const Model& model) {
    RbfMap rbf = *model.kernel;
    const std::vector<double>& offsets = model.input.offsets;
    if (rbf.is_projected()) rbf.projection = columns_of(rbf.projection, offsets).as_weights();
    for (std::size_t i = 0; !rbf.is_projected() && i < offsets.size(); ++i)
        rbf.offset[i] += offsets[i];
    return rbf;
}

template <class T>
void spread(std::vector<T>& values, const std::vector<std::size_t>& places, std::size_t size,
            T fresh) {
    std::vector<T> wider(size, fresh);
    for (std::size_t i = 0; i < places.size(); ++i) wider[places[i]] = values[i];
    values = std::move(wider);
}

}  // namespace

RunningSpace::RunningSpace(const TrainingSet& first_rows, const FeatureSettings& settings,
                           const Control& control)
    : n_features_(first_rows.n_features()),
      n_indicators_(settings.n_indicators),
      standardizes_(settings.standardize && !settings.kernel),
      centres_(standardizes_ && (!first_rows.features().is_sparse() || n_indicators_ > 0)) {
    if (!settings.kernel) {
        if (settings.drop_unused) kept_ = kept_features(first_rows);
        begin(nullptr, control);
        return;
    }
    const FeatureSpace space(first_rows, settings, control);
    const Model mapper = space.fold(ColumnWeights(1, space.mapped().n_features()));
    kept_ = mapper.input.features;
    begin(&mapper, control);
}

RunningSpace::RunningSpace(const Model& trained, const TrainingSet& ghosts,
                           const FeatureSettings& settings, const Control& control)
    : n_features_(trained.n_table_inputs()),
      n_indicators_(settings.n_indicators),
      standardizes_((settings.standardize || trained.scaling) && !trained.kernel),
      centres_(standardizes_ && (!trained.scaling || n_centred(*trained.scaling) > 0)),
      kept_(trained.input.features) {
    begin(trained.kernel ? &trained : nullptr, control);
    add_moments(ghosts);
    if (trained.feature_summary) summary_ = *trained.feature_summary;
    if (!standardizes_ || !trained.scaling) {
        follow_moments();
        return;
    }
    scaling_ = *trained.scaling;
    for (std::size_t i = 0; i < width(); ++i) {
        if (scaling_.scale[i] != 1) deviation_[i] = scaling_.scale[i];
        if (scaling_.mean[i] != 0) summary_.mean[i] = scaling_.mean[i];
    }
}

void RunningSpace::begin(const Model* mapper, const Control& control) {
    const std::vector<double> zeros(n_kept());
    summary_ = {zeros, zeros, zeros, true};
    deviation_ = zeros;
    if (mapper) {
        map_ = std::make_shared<NystroemMap>(kernel_of(*mapper), control);
        kernel_scaling_ = mapper->scaling;
    }
    const std::size_t n = map_ ? map_->rbf().n_landmarks() : n_kept();
    scaling_ = {std::vector<double>(n), std::vector<double>(n, 1.0)};
}

RunningSpace::RunningSpace(file::Reader& in, const Control& control) {
    for_each_field(*this, getting(in));
    if (const auto bytes = in.get<std::string>(); !bytes.empty()) {
        const Model mapper = deserialize(bytes.data(), bytes.size());
        expect_sound(mapper.kernel && mapper.n_kept_features() == n_kept());
        map_ = std::make_shared<NystroemMap>(kernel_of(mapper), control);
        kernel_scaling_ = mapper.scaling;
    }
    for (const auto* values : {&summary_.minimum, &summary_.maximum, &summary_.mean, &deviation_})
        expect_sound(values->size() == n_kept());
    expect_sound(rises(kept_) && scaling_.scale.size() == width() &&
                 width() == (map_ ? map_->rbf().n_landmarks() : n_kept()));
}

void RunningSpace::write(file::Writer& out) const {
    for_each_field(*this, putting(out));
    if (!map_) return out.put(std::string());
    Model mapper = fold(ColumnWeights(2, width()));
    mapper.plan = detail::identity_plan(2);
    out.put(serialize(mapper));
}

void RunningSpace::centre() {
    centres_ = true;
    follow_moments();
}

std::optional<std::vector<std::size_t>> RunningSpace::observe(const TrainingSet& rows) {
    auto places = can_widen() ? widen(rows.features()) : std::nullopt;
    add_moments(rows);
    follow_moments();
    return places;
}

std::optional<std::vector<std::size_t>> RunningSpace::widen(const Rows& rows) {
    std::vector<std::uint32_t> fresh, all;
    for (std::size_t row = 0; row < rows.n_rows; ++row)
        rows.for_each_entry(row, [&](std::size_t i, double value) {
            if (value != 0 && !std::binary_search(kept_.begin(), kept_.end(), i))
                fresh.push_back(std::uint32_t(i));
        });
    if (fresh.empty()) return std::nullopt;
    std::sort(fresh.begin(), fresh.end());
    std::merge(kept_.begin(), kept_.end(), fresh.begin(), std::unique(fresh.begin(), fresh.end()),
               std::back_inserter(all));

    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < all.size() && places.size() < kept_.size(); ++i)
        if (all[i] == kept_[places.size()]) places.push_back(i);
    for (auto* values :
         {&summary_.minimum, &summary_.maximum, &summary_.mean, &deviation_, &scaling_.mean})
        spread(*values, places, all.size(), 0.0);
    spread(scaling_.scale, places, all.size(), 1.0);
    kept_ = std::move(all);
    return places;
}

void RunningSpace::add_moments(const TrainingSet& rows) {
    const TrainingSet inputs = kept_.empty() ? rows : with_only(rows, kept_);
    const FeatureSummary found = summarize_features(inputs);
    const Moments moments(inputs, found, host_control());
    double added = 0;
    for (std::size_t row = 0; row < rows.n_rows(); ++row) added += rows.weight(row);
    const bool is_first = weight_ == 0;
    const double share = added / (weight_ += added);
    require(is_finite(weight_), "the rows' weights are too large to add up");
    const double old_root = std::sqrt(1 - share), new_root = std::sqrt(share);
    summary_.whole_numbers &= found.whole_numbers;
    for (std::size_t i = 0; i < n_kept(); ++i) {
        double &least = summary_.minimum[i], &most = summary_.maximum[i], &mean = summary_.mean[i];
        least = is_first ? found.minimum[i] : std::min(least, found.minimum[i]);
        most = is_first ? found.maximum[i] : std::max(most, found.maximum[i]);
        const double gap = moments.mean[i] - mean;
        mean = std::clamp(mean + share * gap, least, most);
        // A constant may differ between chunks by float32's rounding.
        const bool was_constant = deviation_[i] == 0 && moments.deviation[i] == 0;
        if (was_constant && std::abs(gap) <= 0x1p-22 * std::abs(mean)) continue;
        deviation_[i] = std::hypot(old_root * deviation_[i], new_root * moments.deviation[i],
                                   old_root * new_root * gap);
    }
}

void RunningSpace::follow_moments() {
    for (std::size_t i = 0; !map_ && (standardizes_ || centres_) && i < width(); ++i) {
        const bool is_indicator = (kept_.empty() ? i : kept_[i]) + n_indicators_ >= n_features_;
        if (is_indicator) break;
        const double deviation = deviation_[i], mean = summary_.mean[i];
        double& scale = scaling_.scale[i];
        if (standardizes_ && deviation > 0 &&
            (scale == 1 || std::max(scale / deviation, deviation / scale) > tolerated_ratio))
            scale = deviation;
        if (centres_ && std::abs(mean - scaling_.mean[i]) > tolerated_deviations * deviation)
            scaling_.mean[i] = mean;
    }
}

TrainingSet RunningSpace::mapped(const TrainingSet& rows, const Control& control) const {
    RowMap map{kept_, {}, map_};
    if (!map_ && (standardizes_ || centres_)) map.scaling = scaling_;
    return map.apply(rows, without_progress(control));
}

double RunningSpace::reach(std::size_t i) const {
    return std::max(summary_.maximum[i] - scaling_.mean[i],
                    scaling_.mean[i] - summary_.minimum[i]) /
           scaling_.scale[i];
}

Weights RunningSpace::unfold(const Model& trained) const {
    ColumnWeights columns =
        columns_of(trained.weights, map_ ? std::vector<double>() : trained.input.offsets);
    if (map_) {
        require(columns.sparse.empty(), "a kernel's weights can't be pruned");
        map_->unfold(columns.coef);
    }
    unfold_scaling(scaling_, columns);
    return columns.as_weights();
}

Model RunningSpace::fold(ColumnWeights weights) const {
    Model model;
    if (map_) {
        map_->fold(weights.coef);
        model.kernel = map_->rbf();
    }
    model.n_features = n_features_;
    model.weights = weights.as_weights();
    model.scaling = standardizes_ ? scaling_ : kernel_scaling_;
    model.input.features = kept_;
    model.feature_summary = summary_;
    return model;
}

}  // namespace ecoc
