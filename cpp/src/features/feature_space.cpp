#include "ecoc/feature_space.hpp"

#include <utility>

#include "base/require.hpp"
#include "ecoc/census.hpp"
#include "features/feature_selection.hpp"
#include "features/learned_map.hpp"
#include "features/moments.hpp"
#include "features/nystroem.hpp"
#include "features/outliers.hpp"
#include "features/scaling.hpp"

namespace ecoc {
namespace {

bool is_same_map(const RbfMap& a, const RbfMap& b) {
    return a.offset == b.offset && a.scale == b.scale && a.landmarks == b.landmarks &&
           a.projection.bias == b.projection.bias;
}

// `inputs` have only the kept features.
TrainingSet map_inputs(const RowMap& map, const TrainingSet& inputs, const Control& control) {
    if (map.nystroem) return map.nystroem->transform(inputs, control);
    if (!map.scaling) return inputs;
    require(map.scaling->mean.size() == inputs.n_features() &&
                map.scaling->scale.size() == inputs.n_features(),
            "the rows have other features than their scaling");
    return scaled(inputs, *map.scaling, control);
}

}  // namespace

TrainingSet RowMap::apply(const TrainingSet& raw, const Control& control) const {
    return kept.empty() ? map_inputs(*this, raw, control)
                        : map_inputs(*this, with_only(raw, kept), control);
}

RbfKernel RbfKernel::settled(const TrainingSet& data) const {
    RbfKernel kernel = *this;
    if (!is_learned) {
        if (n_landmarks == 0) kernel.n_landmarks = RbfKernel().n_landmarks;
        return kernel;
    }
    // Beside the projection of wide rows, a larger map costs little more.
    const std::size_t K = data.n_classes(), d = data.n_features();
    const bool is_wide = d > 256;
    if (n_landmarks == 0)
        kernel.n_landmarks = std::clamp<std::size_t>(4 * K, is_wide ? 512 : 256, 2048);
    // Few rows can't show which dimensions to do without.
    const bool are_few = data.n_rows() < 30 * d;
    if (n_projections == 0) kernel.n_projections = are_few ? 128 : K > 32 ? 64 : is_wide ? 48 : 32;
    kernel.n_projections = std::min(kernel.n_projections, d);
    return kernel;
}

TrainingSet without_weightless_rows(const TrainingSet& data) {
    std::vector<std::size_t> kept;
    for (std::size_t row = 0; row < data.weights().size(); ++row)
        if (data.weight(row) > 0) kept.push_back(row);
    if (kept.size() == data.weights().size()) return data;
    require(!kept.empty(), "every row's weight is zero");
    return data.subset(kept);
}

FeatureSpace::FeatureSpace(const TrainingSet& data, const FeatureSettings& settings,
                           const Control& control)
    : settings_(settings),
      n_features_(data.n_features()),
      raw_(std::make_shared<TrainingSet>(without_weightless_rows(data))) {
    if (settings.drops_unused()) map_.kept = kept_features(*raw_);
    select_features();
    if (settings.kernel) {
        settings_.kernel = settings.kernel->settled(*inputs_);
        check_rbf_kernel(*inputs_, *settings_.kernel);
    }
    summary_ = summarize_features(*inputs_, control);
    if (settings.standardize || settings.kernel) {
        const auto& kernel = settings_.kernel;
        const bool is_learned = kernel && kernel->is_learned;
        // On the scale that a few wild rows would set, a map sees all the others as one point.
        const auto typical = is_learned ? typical_rows(*inputs_, summary_) : std::nullopt;
        const TrainingSet rows = typical ? inputs_->subset(*typical) : *inputs_;
        const FeatureSummary summary = typical ? summarize_features(rows, control) : summary_;
        const Moments moments(rows, summary, control);
        if (!settings.standardize) dominant_feature_ = moments.dominant_feature(summary);
        // A learned map promises to need no tuning, and a gamma is for the features as they are.
        if (settings.standardize || (dominant_feature_ && is_learned && !kernel->gamma)) {
            standardize(moments, raw_->features().is_sparse());
            dominant_feature_.reset();
        } else if (!dominant_feature_ && !is_learned && !kernel->gamma) {
            dominant_feature_ = moments.distant_feature();
        }
        if (dominant_feature_ && !map_.kept.empty())
            dominant_feature_ = map_.kept[*dominant_feature_];
        if (kernel)
            map_.nystroem =
                std::make_shared<NystroemMap>((is_learned ? learn_rbf_map : fit_rbf_map)(
                                                  rows, moments, map_.scaling, *kernel, control),
                                              control);
    }
    map_rows(control);
}

FeatureSpace::FeatureSpace(const TrainingSet& data, const Model& trained, const Control& control)
    : n_features_(data.n_features()),
      map_{trained.input.features, trained.scaling, {}},
      raw_(std::make_shared<TrainingSet>(without_weightless_rows(data))) {
    require(data.n_features() == trained.n_features, "the rows have other features than the model");
    select_features();
    summary_ = summarize_features(*inputs_, control);
    if (trained.kernel) map_.nystroem = std::make_shared<NystroemMap>(*trained.kernel, control);
    map_rows(control);
}

FeatureSpace::FeatureSpace(const Census& census, const TrainingSet* sample,
                           const FeatureSettings& settings, const Control& control)
    : settings_(settings), n_features_(census.n_features) {
    if (settings.kernel) {
        require(sample != nullptr, "a kernel is fitted to a sample of the rows, and got none");
        *this = FeatureSpace(*sample, settings, control);
        return;
    }
    if (settings.drops_unused()) map_.kept = census.kept_features();
    Census inputs = map_.kept.empty() ? census.describing(every_feature(n_features_)) : census;
    summary_ = std::move(inputs.summary);
    if (settings.standardize)
        standardize({std::move(inputs.mean), std::move(inputs.deviation), summary_,
                     census.is_float32 ? Scalar::float32 : Scalar::float64},
                    census.is_sparse());
    if (!sample) return;
    raw_ = std::make_shared<TrainingSet>(without_weightless_rows(*sample));
    select_features();
    map_rows(control);
}

void FeatureSpace::select_features() {
    inputs_ = map_.kept.empty() ? raw_ : std::make_shared<TrainingSet>(with_only(*raw_, map_.kept));
}

void FeatureSpace::standardize(const Moments& moments, bool is_sparse) {
    Scaling& scaling =
        map_.scaling.emplace(moments.standardizing(!is_sparse || settings_.n_indicators > 0));
    for (std::size_t i = 0; i < scaling.scale.size(); ++i)
        if ((map_.kept.empty() ? i : map_.kept[i]) + settings_.n_indicators >= n_features_)
            scaling.mean[i] = 0, scaling.scale[i] = 1;
}

void FeatureSpace::map_rows(const Control& control) {
    mapped_ = map_.nystroem || map_.scaling
                  ? std::make_shared<TrainingSet>(map_inputs(map_, *inputs_, control))
                  : inputs_;
}

Model FeatureSpace::fold(ColumnWeights weights) const {
    Model model;
    if (map_.nystroem) {
        require(weights.sparse.empty(), "a kernel's weights can't be pruned");
        map_.nystroem->fold(weights.coef);
        model.kernel = map_.nystroem->rbf();
    } else if (map_.scaling) {
        fold_scaling(*map_.scaling, weights);
    }
    model.n_features = n_features_;
    model.weights = weights.as_weights();
    model.scaling = map_.scaling;
    model.input.features = map_.kept;
    model.feature_summary = summary_;
    if (inputs_ && model.first_weights())
        if (const auto typical = typical_rows(*inputs_, model))
            model.feature_summary = summarize_features(*inputs_, *typical);
    return model;
}

std::optional<ColumnWeights> FeatureSpace::unfold(const Model& model) const {
    const bool same_kernel = map_.nystroem
                                 ? model.kernel && is_same_map(*model.kernel, map_.nystroem->rbf())
                                 : !model.kernel;
    if (!same_kernel || model.n_features != n_features_ || !model.input.offsets.empty() ||
        !model.weights.has_values() || model.weights.precision != Precision::float64)
        return std::nullopt;

    constexpr std::uint64_t most_written_out = 250'000'000;
    const std::size_t d = width(), n_columns = model.weights.n_outputs;
    if (model.weights.n_sparse && std::uint64_t(d) * n_columns > most_written_out)
        return std::nullopt;
    ColumnWeights weights(n_columns, d);
    weights.intercept = model.weights.bias;
    for (std::size_t i = 0, theirs = 0; i < d; ++i) {  // the model may have kept other features
        const std::size_t feature = map_.kept.empty() ? i : map_.kept[i];
        if (model.input.features.empty()) theirs = feature;
        while (theirs + 1 < model.weights.n_inputs && model.input.feature_of(theirs) < feature)
            ++theirs;
        if (model.input.feature_of(theirs) != feature) continue;
        model.weights.for_each_of_input(
            theirs, [&](std::size_t j, double weight) { weights.coef[j * d + i] = weight; });
    }
    if (map_.nystroem)
        map_.nystroem->unfold(weights.coef);
    else if (map_.scaling)
        unfold_scaling(*map_.scaling, weights);
    return weights;
}

}  // namespace ecoc
