#pragma once

#include <memory>
#include <optional>

#include "ecoc/feature_space.hpp"
#include "learners/online/fields.hpp"

namespace ecoc {

/// A FeatureSpace for rows that come in chunks. Its scaling follows the rows so far, and it takes
/// in sparse features as they occur. A kernel map stays as it is.
class RunningSpace {
public:
    /// Of no rows yet, though a kernel is fitted to these.
    RunningSpace(const TrainingSet& first_rows, const FeatureSettings& settings,
                 const Control& control);
    /// That of a model. Its `ghosts` tell whatever it doesn't record of its training rows.
    RunningSpace(const Model& trained, const TrainingSet& ghosts, const FeatureSettings& settings,
                 const Control& control);
    RunningSpace(file::Reader& in, const Control& control);
    void write(file::Writer& out) const;

    /// Centres the rows even without standardising, for learners whose intercepts can follow.
    void centre();

    /// If the rows have features that are new, returns where each old one now is.
    std::optional<std::vector<std::size_t>> observe(const TrainingSet& rows);
    TrainingSet mapped(const TrainingSet& rows, const Control& control) const;

    bool has_kernel() const { return map_ != nullptr; }
    bool can_widen() const { return !kept_.empty() && !map_; }
    std::size_t n_indicators() const { return n_indicators_; }
    /// How many features the mapped rows have.
    std::size_t width() const { return scaling_.mean.size(); }
    /// What mapped() applies. With a kernel it changes nothing.
    const Scaling& scaling() const { return scaling_; }
    /// The largest size that a mapped feature has had. Not for a kernel.
    double reach(std::size_t i) const;

    /// A model's weights, for mapped rows.
    Weights unfold(const Model& trained) const;
    /// A model without a plan, from weights that have had their scaling() taken out.
    Model fold(ColumnWeights weights) const;

private:
    template <class Self, class Visit>
    static void for_each_field(Self& self, Visit visit) {
        visit(self.n_features_, self.n_indicators_, self.standardizes_, self.centres_, self.weight_,
              self.kept_, self.summary_.minimum, self.summary_.maximum, self.summary_.mean,
              self.summary_.whole_numbers, self.deviation_, self.scaling_.mean,
              self.scaling_.scale);
    }

    std::size_t n_kept() const { return kept_.empty() ? n_features_ : kept_.size(); }
    void begin(const Model* mapper, const Control& control);
    std::optional<std::vector<std::size_t>> widen(const Rows& rows);
    void add_moments(const TrainingSet& rows);
    void follow_moments();

    std::uint64_t n_features_ = 0, n_indicators_ = 0;
    bool standardizes_ = false, centres_ = false;
    double weight_ = 0;                // of the rows so far
    std::vector<std::uint32_t> kept_;  // empty for all
    FeatureSummary summary_;
    std::vector<double> deviation_;
    Scaling scaling_;
    std::shared_ptr<const NystroemMap> map_;
    std::optional<Scaling> kernel_scaling_;  // the record of what the map has folded in
};

}  // namespace ecoc
