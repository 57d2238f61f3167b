#include "ecoc/machine.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "base/memory.hpp"
#include "base/progress.hpp"
#include "base/require.hpp"
#include "ecoc/narrowing.hpp"
#include "training/budget.hpp"
#include "training/column_trainer.hpp"
#include "training/retraining.hpp"

namespace ecoc {

LinearMulticlassMachine::LinearMulticlassMachine(ECOCStrategy strategy,
                                                 std::shared_ptr<const Learner> learner,
                                                 MachineSettings settings)
    : strategy_(std::move(strategy)), learner_(std::move(learner)), settings_(std::move(settings)) {
    require(learner_ != nullptr, "a machine needs a learner");
    require(learner_->is_linear() || !(settings_.features.standardize || settings_.features.kernel),
            "standardising and the kernel can only be folded into a linear learner's weights");
    require(!settings_.prunes || !settings_.features.kernel,
            "a kernel's weights can't be pruned; leave prune and solver at \"auto\"");
    require(learner_->is_linear() || settings_.max_bytes == 0,
            "only a linear learner's model has a size for max_bytes to limit");
}

Model LinearMulticlassMachine::train(const TrainingSet& data, const Control& control,
                                     const Model* start) const {
    require(learner_->is_linear(), "a model can't hold classifiers; get them from a Trainer");
    Trainer trainer(data);
    trainer.train_columns(*this, control, start);
    return trainer.decode(*this, control);
}

Model LinearMulticlassMachine::change_decoder(Model trained, const TrainingSet* data,
                                              bool trained_on, const Control& control,
                                              const Classifiers& classifiers) const {
    require(classifiers.size() == (learner_->is_linear() ? 0 : trained.codebook.n_columns),
            "the model's columns are of another kind than the learner's");
    const std::size_t n_features = data ? data->n_features() : trained.n_features;
    const LinearMulticlassMachine chosen = sized_like(trained).settled_decoder(
        strategy_.encoder_ ? strategy_.encoder_->name() : trained.encoder,
        trained.codebook.n_classes, n_features);
    if (!data) return chosen.decode(std::move(trained), nullptr, nullptr, control);

    const CodeMatrix& code = trained.codebook;
    code.validate();
    require(code.n_classes > 0, "only a model that has its codebook can take another decoder");
    const TrainingSet rows = without_weightless_rows(*data);
    require_memory(chosen.decoding_bytes(rows, trained.weights.n_inputs, code),
                   "the decoder \"" + chosen.strategy_.decoder().name() + "\" on " +
                       std::to_string(rows.n_rows()) + " rows",
                   "use fewer rows, or a decoder that learns from none");
    Retrain retrain;
    if (trained_on && !classifiers.empty()) retrain = retrain_classifiers({learner_}, code, rows);
    EvidenceSource evidence = trained_on && classifiers.empty()
                                  ? training_evidence(trained, rows)
                                  : evidence_of(trained, rows, retrain, classifiers);
    return chosen.decode(std::move(trained), &evidence, &rows, control);
}

LinearMulticlassMachine LinearMulticlassMachine::sized_like(const Model& trained) const {
    LinearMulticlassMachine sized = *this;
    if (auto& kernel = sized.settings_.features.kernel; kernel && trained.kernel) {
        if (kernel->n_landmarks == 0) kernel->n_landmarks = trained.kernel->n_landmarks();
        if (kernel->n_projections == 0)
            kernel->n_projections = trained.kernel->projection.n_outputs;
    }
    return sized;
}

LinearMulticlassMachine LinearMulticlassMachine::settled(const TrainingSet& data) const {
    LinearMulticlassMachine chosen = *this;
    if (auto& kernel = chosen.settings_.features.kernel) kernel = kernel->settled(data);
    auto& encoder = chosen.strategy_.encoder_;
    if (!encoder) {
        const Choice choice = auto_encoder(data, chosen.settings_.features, settings_.prunes,
                                           strategy_.decoder_.get());
        encoder = create_encoder(choice.name, choice.options);
    }
    return chosen.settled_decoder(encoder->name(), data.n_classes(), data.n_features());
}

LinearMulticlassMachine LinearMulticlassMachine::settled_decoder(const std::string& encoder,
                                                                 std::size_t n_classes,
                                                                 std::size_t n_features) const {
    LinearMulticlassMachine chosen = *this;
    if (strategy_.decoder_) return chosen;
    const Choice choice = auto_decoder(encoder, learner_->is_linear());
    chosen.strategy_.decoder_ = create_decoder(choice.name, choice.options);
    const auto& kernel = settings_.features.kernel;
    // A challenger's plan is larger, by an amount that a budget can't foresee.
    if (auto& challenger = chosen.settings_.decoding.challenger;
        !challenger && !settings_.max_bytes)
        challenger = auto_challenger(encoder, n_classes, kernel ? kernel->n_landmarks : n_features);
    return chosen;
}

Codebook LinearMulticlassMachine::create_codebook(const TrainingSet& data,
                                                  const Control& control) const {
    return settled(data).encode(data, &data, data.n_features(), control);
}

std::optional<Codebook> LinearMulticlassMachine::early_codebook(const TrainingSet& data,
                                                                std::size_t n_landmarks,
                                                                const Control& control) const {
    if (!is_settled()) return settled(data).early_codebook(data, n_landmarks, control);
    settings_.decoding.validate(data.n_classes());
    std::size_t width = n_landmarks > 0 ? std::min(n_landmarks, data.n_rows()) : data.n_features();
    if (n_landmarks == 0 && settings_.features.drop_unused)
        if (const auto kept = kept_features(data); !kept.empty()) width = kept.size();
    if (strategy_.encoder().needs_data()) {
        std::size_t fewest_columns = 1;  // that any ternary code can have
        for (std::size_t words = 3; words < data.n_classes(); words *= 3) ++fewest_columns;
        require_room(data, width, fewest_columns, 0);
        return std::nullopt;
    }
    Codebook codebook = encode(data, &data, width, control);
    require_room(data, width, codebook.n_columns(), decoding_bytes(data, width, codebook.code()));
    return codebook;
}

Codebook LinearMulticlassMachine::encode(const Size& size, const TrainingSet* data,
                                         std::size_t width, const Control& control) const {
    const std::size_t n_classes = size.n_classes;
    // One-vs-one's codebook alone may be too large to make and then measure.
    if (strategy_.encoder().name() == "ovo")
        require_room(size, width, n_classes * (n_classes - 1) / 2, 0);

    const Learner& tester = settings_.trial_learner ? *settings_.trial_learner : *learner_;
    const EncodingTask task{n_classes, data, trial_training_by(tester, control), settings_.seed,
                            without_progress(control)};
    Codebook codebook = strategy_.encoder().create_codebook(task);
    if (codebook.n_classes() != n_classes)
        refuse("the codebook has " + std::to_string(codebook.n_classes()) +
               " rows, but the labels hold " + std::to_string(n_classes) + " classes");
    strategy_.decoder().check(codebook);
    return codebook;
}

Model LinearMulticlassMachine::with_code(Model model, const Codebook& codebook) const {
    model.codebook = codebook.code();
    if (!settings_.keeps_code_sparse) model.codebook.write_out_if_it_fits();
    model.encoder = strategy_.encoder().name();
    return model;
}

TrainedColumns LinearMulticlassMachine::train_columns(const FeatureSpace& space,
                                                      const Control& control, const Model* start,
                                                      const std::optional<Codebook>& early) const {
    require(learner_->is_linear(), "a feature space is for linear learners; use a Trainer");
    return settled(space.raw()).train_on(space.mapped(), &space, control, start, early);
}

// `data` are the space's mapped rows. A learner that isn't linear has no space.
TrainedColumns LinearMulticlassMachine::train_on(const TrainingSet& data, const FeatureSpace* space,
                                                 const Control& control, const Model* start,
                                                 const std::optional<Codebook>& early) const {
    settings_.decoding.validate(data.n_classes());
    const Codebook codebook = early ? *early : create_codebook(data, control);
    require(codebook.n_classes() == data.n_classes(), "the codebook is for other classes");
    require_room(data, data.n_features(), codebook.n_columns(),
                 decoding_bytes(data, data.n_features(), codebook.code()));

    const ColumnTrainer trainer{learner_, settings_.symmetric_learner};
    const auto first_guess = space ? matching_start(*space, codebook.code(), start) : std::nullopt;
    ColumnWeights weights =
        trainer.train(data, codebook.code(), first_guess ? &*first_guess : nullptr, control);

    std::vector<std::size_t> unconverged = weights.unconverged();
    std::vector<std::uint32_t> iterations = weights.iterations;
    Classifiers classifiers = std::move(weights.classifiers);

    Model model =
        with_code(space ? space->fold(std::move(weights)) : margin_model(codebook), codebook);
    Retrain retrain;
    if (!space)
        retrain = retrain_classifiers(trainer, codebook.code(), data);
    else if (space->settings().kernel)
        retrain = retrain_with_new_landmarks(trainer, codebook, space->raw(), space->settings());
    else
        retrain = retrain_in([same = *space](const Control&) -> auto& { return same; }, trainer,
                             codebook);
    EvidenceSource evidence =
        evidence_of(model, space ? space->raw() : data, std::move(retrain), classifiers);
    return {std::move(model), std::move(unconverged), std::move(iterations), std::move(evidence),
            std::move(classifiers)};
}

Model LinearMulticlassMachine::decode(Model model, EvidenceSource* evidence,
                                      const TrainingSet* data, const Control& control) const {
    model =
        with_decoder(std::move(model), strategy_.decoder(), settings_.decoding, evidence, control);
    if (settings_.max_bytes) Budget::require_fit(model, settings_, control);
    if (!data || !settings_.try_narrowing || !learner_->is_linear()) return model;
    return measure_narrowing(std::move(model), *data, control);
}

}  // namespace ecoc
