#include "ecoc/machine.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "column_trainer.hpp"
#include "learners/trial_training.hpp"
#include "memory.hpp"
#include "output_predictor.hpp"
#include "runtime/require.hpp"

namespace ecoc {
namespace {

using RowList = EvidenceSource::RowList;
using SpaceOnDemand = std::function<const FeatureSpace&(const Control&)>;

Control without_progress(Control control) {
    control.progress = {};
    return control;
}

// `width` counts the features that the learners see.
void require_room_to_train(const TrainingSet& data, std::size_t width, std::size_t n_columns,
                           bool needs_margins) {
    // The weights exist in the solver, in its result and in the model.
    const double column_bytes = 24 * double(width + 1) + 3 * double(data.n_classes()) +
                                (needs_margins ? 16 * double(data.n_rows()) : 0);
    const std::string shorter_code = "\"similarity\" or \"random_dense\" with a small n_columns";
    require_memory(double(n_columns) * column_bytes,
                   "training " + std::to_string(n_columns) + " columns for " +
                       std::to_string(data.n_classes()) + " classes and " + std::to_string(width) +
                       " features",
                   n_columns > data.n_classes()
                       ? "use the encoder \"ovr\" (" + std::to_string(data.n_classes()) +
                             " columns), or " + shorter_code
                       : "use the encoder " + shorter_code);
}

EvidenceSource::Margins margins_of(const Model& trained, const TrainingSet& data) {
    require(data.n_features() == trained.n_features, "the rows have other features than the model");
    require(data.n_classes() == trained.codebook.n_classes,
            "the rows have other classes than the model");
    return [weights = trained.weights, kernel = trained.kernel, data](const Control& control) {
        return output_predictor(weights, kernel).outputs(data.features(), control);
    };
}

EvidenceSource::FoldMargins fold_margins_of(ColumnTrainer trainer, Codebook codebook,
                                            SpaceOnDemand space) {
    return [=](const RowList& train, const RowList& test, const Control& control) {
        const TrainingSet& data = space(control).mapped();
        return trainer.trial(data.subset(train), codebook.matrix(), data.subset(test).features(),
                             control);
    };
}

std::optional<ColumnWeights> starting_weights(const FeatureSpace& space, const CodeMatrix& code,
                                              const Model* start) {
    if (!start || start->codebook.n_classes != code.n_classes ||
        start->codebook.n_columns != start->weights.n_outputs)
        return std::nullopt;
    std::optional<ColumnWeights> known = space.unfold(*start);
    if (!known || start->codebook.entries == code.entries) return known;
    return matching_weights(code, start->codebook, *known);
}

}  // namespace

LinearMulticlassMachine::LinearMulticlassMachine(ECOCStrategy strategy,
                                                 std::shared_ptr<const Learner> learner,
                                                 MachineSettings settings)
    : strategy_(std::move(strategy)), learner_(std::move(learner)), settings_(std::move(settings)) {
    require(learner_ != nullptr, "a machine needs a learner");
}

Model LinearMulticlassMachine::train(const TrainingSet& data, const Control& control,
                                     const Model* start) const {
    const auto& kernel = settings_.features.kernel;
    const auto codebook = early_codebook(data, kernel ? kernel->n_landmarks : 0, control);
    TrainedColumns columns =
        train_columns(FeatureSpace(data, settings_.features, control), control, start, codebook);
    return with_decoder(std::move(columns.model), strategy_.decoder(), settings_.decoding,
                        &columns.evidence, control);
}

Codebook LinearMulticlassMachine::create_codebook(const TrainingSet& data,
                                                  const Control& control) const {
    return encode(data, data.n_features(), control);
}

std::optional<Codebook> LinearMulticlassMachine::early_codebook(const TrainingSet& data,
                                                                std::size_t n_landmarks,
                                                                const Control& control) const {
    settings_.decoding.validate(data.n_classes());
    const std::size_t width =
        n_landmarks > 0 ? std::min(n_landmarks, data.n_rows()) : data.n_features();
    if (strategy_.encoder().needs_data()) {
        std::size_t fewest_columns = 1;  // that any ternary code can have
        for (std::size_t words = 3; words < data.n_classes(); words *= 3) ++fewest_columns;
        require_room_to_train(data, width, fewest_columns, needs_margins());
        return std::nullopt;
    }
    Codebook codebook = encode(data, width, control);
    require_room_to_train(data, width, codebook.n_columns(), needs_margins());
    return codebook;
}

bool LinearMulticlassMachine::needs_margins() const {
    return settings_.decoding.probability ||
           strategy_.decoder().evidence_kind() != EvidenceKind::none;
}

Codebook LinearMulticlassMachine::encode(const TrainingSet& data, std::size_t width,
                                         const Control& control) const {
    const std::size_t n_classes = data.n_classes();
    // One-vs-one's codebook alone may be too large to make and then measure.
    if (strategy_.encoder().name() == "ovo")
        require_room_to_train(data, width, n_classes * (n_classes - 1) / 2, false);

    const EncodingTask task{n_classes, &data, trial_training_by(*learner_, control), settings_.seed,
                            without_progress(control)};
    Codebook codebook = strategy_.encoder().create_codebook(task);
    if (codebook.n_classes() != n_classes)
        refuse("the codebook has " + std::to_string(codebook.n_classes()) +
               " rows, but the labels hold " + std::to_string(n_classes) + " classes");
    return codebook;
}

TrainedColumns LinearMulticlassMachine::train_columns(const FeatureSpace& space,
                                                      const Control& control, const Model* start,
                                                      const std::optional<Codebook>& early) const {
    const TrainingSet& data = space.mapped();
    settings_.decoding.validate(data.n_classes());
    const Codebook codebook = early ? *early : create_codebook(data, control);
    require(codebook.n_classes() == data.n_classes(), "the codebook is for other classes");
    require_room_to_train(data, data.n_features(), codebook.n_columns(), needs_margins());

    const ColumnTrainer trainer{learner_, settings_.symmetric_learner};
    const auto first_guess = starting_weights(space, codebook.matrix(), start);
    ColumnWeights weights =
        trainer.train(data, codebook.matrix(), first_guess ? &*first_guess : nullptr, control);

    std::vector<std::size_t> unconverged;
    for (std::size_t j = 0; j < weights.n_columns(); ++j)
        if (!weights.converged[j]) unconverged.push_back(j);
    std::vector<std::uint32_t> iterations = weights.iterations;

    Model model = space.fold(std::move(weights));
    model.codebook = codebook.matrix();
    model.encoder = strategy_.encoder().name();
    const auto same_space = [space](const Control&) -> const FeatureSpace& { return space; };
    EvidenceSource evidence(space.raw(), codebook.n_columns(), margins_of(model, space.raw()),
                            fold_margins_of(trainer, codebook, same_space));
    return {std::move(model), std::move(unconverged), std::move(iterations), std::move(evidence)};
}

EvidenceSource LinearMulticlassMachine::training_evidence(const Model& trained,
                                                          const TrainingSet& data) const {
    const TrainingSet rows = without_weightless_rows(data);
    const auto kept = std::make_shared<std::optional<FeatureSpace>>();
    const auto rebuilt_space = [=](const Control& control) -> const FeatureSpace& {
        return *kept ? **kept : kept->emplace(rows, trained, control);
    };
    return {rows, trained.codebook.n_columns, margins_of(trained, rows),
            fold_margins_of({learner_, settings_.symmetric_learner}, Codebook(trained.codebook),
                            rebuilt_space)};
}

EvidenceSource unseen_evidence(const Model& trained, const TrainingSet& data) {
    return {data, trained.codebook.n_columns, margins_of(trained, data)};
}

}  // namespace ecoc
