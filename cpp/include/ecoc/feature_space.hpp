// The features that learners see: raw, standardised, or a Nystroem map of either. Whichever it is
// gets folded into the model, which always takes raw rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "ecoc/learner.hpp"
#include "ecoc/model.hpp"
#include "ecoc/parallel.hpp"
#include "ecoc/training_set.hpp"

namespace ecoc {

/// Returns n_landmarks x n_features points that stand for `sample`, which has more rows than that.
using LandmarkChooser =
    std::function<std::vector<double>(const TrainingSet& sample, std::size_t n_landmarks)>;

/// The kernel exp(-gamma |x - x'|^2), on standardised features where those are asked for.
struct RbfKernel {
    std::optional<double> gamma;            // by default 1 / (n_features * variance of all values)
    std::size_t n_landmarks = 2048;         // with no more distinct rows, the kernel is exact
    LandmarkChooser choose_landmarks = {};  // by default, k-means centres
    std::uint64_t seed = 0;
    /// Learns the landmarks and a projection of the rows, so that far fewer landmarks will do.
    bool is_learned = false;
    std::size_t n_projections = 0;  // the dimensions of a learned map, at most n_features

    /// Its sizes are 0, which stands for "auto".
    static RbfKernel learned(std::uint64_t seed = 0) { return {{}, 0, {}, seed, true}; }
    /// With the sizes that suit these rows in place of any that are 0.
    RbfKernel settled(const TrainingSet& data) const;
};

struct FeatureSettings {
    /// Gives each feature a weighted variance of 1 and, unless the layout is CSR, a mean of 0.
    bool standardize = false;
    std::optional<RbfKernel> kernel;
    /// Leaves out all but the kept_features(), unless there is a kernel that isn't learned. The
    /// model's first weights then have a row for each of those, and its input stage lists them.
    bool drop_unused = false;
    /// How many of the last features mark categories. Standardising leaves those at 0 and 1, since
    /// it would let the rarest count the most, and centres the others in any layout.
    std::size_t n_indicators = 0;

    bool drops_unused() const { return drop_unused && (!kernel || kernel->is_learned); }
};

struct Census;
struct Moments;
class NystroemMap;

/// Takes raw rows to those that learners see.
struct RowMap {
    std::vector<std::uint32_t> kept;  // empty for all
    std::optional<Scaling> scaling;
    std::shared_ptr<const NystroemMap> nystroem;  // which includes any scaling

    /// The result borrows what `raw` borrows.
    TrainingSet apply(const TrainingSet& raw, const Control& control = {}) const;
};

/// Immutable, and cheap to share between machines. It borrows what the training set borrows.
class FeatureSpace {
public:
    /// Rows of weight zero are left out.
    explicit FeatureSpace(const TrainingSet& data, const FeatureSettings& settings = {},
                          const Control& control = {});
    /// `data` as the learners of a trained model would see it.
    FeatureSpace(const TrainingSet& data, const Model& trained, const Control& control = {});

    /// For rows in chunks. A kernel is fitted to the `sample` of them, which may otherwise be null.
    /// raw() and mapped() are that sample's.
    FeatureSpace(const Census& census, const TrainingSet* sample, const FeatureSettings& settings,
                 const Control& control = {});

    const RowMap& map() const { return map_; }
    /// The number of features that learners see.
    std::size_t width() const { return mapped_ ? mapped_->n_features() : summary_.mean.size(); }
    const TrainingSet& raw() const { return *raw_; }
    const TrainingSet& mapped() const { return *mapped_; }
    /// With a kernel on raw features, one whose scale hides many of the others from it, if any
    /// does.
    std::optional<std::size_t> dominant_feature() const { return dominant_feature_; }
    /// The defaults, for the space of a trained model.
    const FeatureSettings& settings() const { return settings_; }

    /// A model, still without a plan, whose outputs on raw rows are these weights' on mapped rows.
    Model fold(ColumnWeights weights) const;
    /// The inverse; nothing if the model has other features, other landmarks or another precision.
    std::optional<ColumnWeights> unfold(const Model& model) const;

private:
    void select_features();
    void standardize(const Moments& moments, bool is_sparse);
    void map_rows(const Control& control);

    FeatureSettings settings_;
    std::size_t n_features_;
    RowMap map_;
    std::shared_ptr<const TrainingSet> raw_, inputs_, mapped_;
    FeatureSummary summary_;
    std::optional<std::size_t> dominant_feature_;
};

/// The features that some row has, where the rows are sparse, have over 65,536 features and use at
/// most half of them. Otherwise empty, which stands for all.
std::vector<std::uint32_t> kept_features(const TrainingSet& data);

FeatureSummary summarize_features(const TrainingSet& data);
FeatureSummary summarize_features(const TrainingSet& data, const Control& control);

/// `data` without its rows of weight zero.
TrainingSet without_weightless_rows(const TrainingSet& data);

}  // namespace ecoc
