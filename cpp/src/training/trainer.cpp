#include <tuple>
#include <utility>

#include "base/progress.hpp"
#include "base/require.hpp"
#include "ecoc/machine.hpp"
#include "training/budget.hpp"

namespace ecoc {
namespace {

bool map_alike(const FeatureSettings& a, const FeatureSettings& b) {
    const auto facts = [](const FeatureSettings& settings) {
        const RbfKernel kernel = settings.kernel.value_or(RbfKernel{{}, 0});
        return std::tuple(settings.standardize, settings.drop_unused, settings.n_indicators,
                          kernel.gamma, kernel.seed, kernel.n_landmarks, kernel.is_learned,
                          kernel.n_projections);
    };
    return facts(a) == facts(b);
}

}  // namespace

// Mapping can take minutes, so it comes after whatever can be refused without it.
const TrainedColumns& Trainer::train_columns(const LinearMulticlassMachine& machine,
                                             const Control& control, const Model* start) {
    budgeted_decoder_.reset();
    if (machine.settings_.max_bytes) return train_within_budget(machine, control, start);
    const LinearMulticlassMachine chosen = machine.settled(data_);
    const auto& kernel = chosen.settings_.features.kernel;
    return map_and_train(chosen, control, start,
                         chosen.early_codebook(data_, kernel ? kernel->n_landmarks : 0, control));
}

const TrainedColumns& Trainer::train_within_budget(const LinearMulticlassMachine& machine,
                                                   const Control& control, const Model* start) {
    Budget budget(machine, data_, control);
    for (;;) {
        const LinearMulticlassMachine chosen = budget.choose();
        const TrainedColumns& columns = train_columns(chosen, control, start);
        if (!budget.admits(decode(chosen, control))) continue;
        budgeted_decoder_ = chosen.strategy_.decoder_;
        return columns;
    }
}

const TrainedColumns& Trainer::retrain_columns(const LinearMulticlassMachine& machine,
                                               const Control& control) {
    if (machine.settings_.max_bytes) return train_columns(machine, control);
    const LinearMulticlassMachine chosen = machine.settled(data_);
    const Model& last = last_columns().model;
    std::optional<Codebook> code;
    const Encoder& encoder = chosen.strategy_.encoder();
    if (!encoder.needs_data() && encoder.name() == last.encoder)
        code.emplace(last.codebook, control);
    return map_and_train(chosen, control, &last, code);
}

Model Trainer::decode(const LinearMulticlassMachine& machine, const Control& control) {
    TrainedColumns& columns = last_columns();
    LinearMulticlassMachine chosen = machine.sized_like(columns.model);
    if (!chosen.strategy_.decoder_) chosen.strategy_.decoder_ = budgeted_decoder_;
    return chosen.settled_decoder(columns.model.encoder, data_.n_classes(), data_.n_features())
        .decode(columns.model, &columns.evidence, &data_, control);
}

TrainedColumns& Trainer::last_columns() {
    require(columns_.has_value(), "the trainer has no columns yet; call train_columns() first");
    return *columns_;
}

const TrainedColumns& Trainer::map_and_train(const LinearMulticlassMachine& machine,
                                             const Control& control, const Model* start,
                                             const std::optional<Codebook>& code) {
    if (!machine.learner_->is_linear())
        return columns_.emplace(machine.train_on(data_, nullptr, control, nullptr, code));
    const MachineSettings& settings = machine.settings_;
    if (!map_alike(std::exchange(features_, settings.features), settings.features)) space_.reset();
    const bool learns_map =
        !space_ && settings.features.kernel && settings.features.kernel->is_learned;
    if (!space_) {
        space_.emplace(data_, settings.features, half_of(control, 0));
        const auto dominant = space_->dominant_feature();
        if (dominant && settings.on_dominant_feature) settings.on_dominant_feature(*dominant);
    }
    return columns_.emplace(
        machine.train_columns(*space_, learns_map ? half_of(control, 1) : control, start, code));
}

}  // namespace ecoc
