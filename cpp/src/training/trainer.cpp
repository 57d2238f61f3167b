#include "base/require.hpp"
#include "ecoc/machine.hpp"

namespace ecoc {

// Mapping can take minutes, so it comes after whatever can be refused without it.
const TrainedColumns& Trainer::train_columns(const LinearMulticlassMachine& machine,
                                             const Control& control, const Model* start) {
    const LinearMulticlassMachine chosen = machine.settled(data_);
    const auto& kernel = chosen.settings_.features.kernel;
    return map_and_train(chosen, control, start,
                         chosen.early_codebook(data_, kernel ? kernel->n_landmarks : 0, control));
}

const TrainedColumns& Trainer::retrain_columns(const LinearMulticlassMachine& machine,
                                               const Control& control) {
    const LinearMulticlassMachine chosen = machine.settled(data_);
    const Model& last = last_columns().model;
    std::optional<Codebook> code;
    if (!chosen.strategy_.encoder().needs_data()) code.emplace(last.codebook, control);
    return map_and_train(chosen, control, &last, code);
}

Model Trainer::decode(const LinearMulticlassMachine& machine, const Control& control) {
    TrainedColumns& columns = last_columns();
    return machine.settled_decoder(columns.model.encoder, data_.n_classes(), data_.n_features())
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
    if (!space_) {
        const MachineSettings& settings = machine.settings_;
        const auto dominant = space_.emplace(data_, settings.features, control).dominant_feature();
        if (dominant && settings.on_dominant_feature) settings.on_dominant_feature(*dominant);
    }
    return columns_.emplace(machine.train_columns(*space_, control, start, code));
}

}  // namespace ecoc
