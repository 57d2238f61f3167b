#include "ecoc/machine.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "base/memory.hpp"
#include "base/require.hpp"
#include "codes/decoders/plan_parts.hpp"
#include "data/row_lists.hpp"
#include "ecoc/narrowing.hpp"
#include "runtime/output_predictor.hpp"
#include "training/column_trainer.hpp"
#include "training/trial_training.hpp"

namespace ecoc {
namespace {

using RowMargins = EvidenceSource::RowMargins;
using Retrain = decltype(EvidenceSource::Columns::retrain);

Control without_progress(Control control) {
    control.progress = {};
    return control;
}

// `width` counts the features that the learners see.
void require_room_to_train(const TrainingSet& data, std::size_t width, std::size_t n_columns,
                           double decoding_bytes) {
    // The weights exist in the solver, in its result and in the model.
    const double column_bytes = 24 * double(width + 1) + 3 * double(data.n_classes());
    constexpr double feature_bytes = 160;  // its summary and scaling, in a few copies of the model
    const std::string shorter_code = "\"similarity\" or \"random_dense\" with a small n_columns";
    require_memory(
        double(n_columns) * column_bytes + double(width) * feature_bytes + decoding_bytes,
        "training " + std::to_string(n_columns) + " columns for " +
            std::to_string(data.n_classes()) + " classes and " + std::to_string(width) +
            " features",
        n_columns > data.n_classes()
            ? "use the encoder \"ovr\" (" + std::to_string(data.n_classes()) + " columns), or " +
                  shorter_code
            : "use the encoder " + shorter_code);
}

RowMargins margins_of(const Model& trained, const TrainingSet& data) {
    require(data.n_features() == trained.n_features, "the rows have other features than the model");
    // Preparing a predictor takes a pass over the weights, and most fits never ask for margins.
    const auto predictor = std::make_shared<std::optional<Predictor>>();
    return [predictor, data, model = outputs_only(trained)](const RowList& rows,
                                                            const Control& control) {
        if (!*predictor) predictor->emplace(model);
        return (*predictor)->outputs(data.subset(rows).features(), control);
    };
}

EvidenceSource evidence_of(const Model& trained, const TrainingSet& data, Retrain retrain) {
    require(data.n_classes() == trained.codebook.n_classes,
            "the rows have other classes than the model");
    return {data, trained.codebook.n_columns,
            EvidenceSource::Columns{margins_of(trained, data), std::move(retrain)}};
}

// A fold begins from zero, since weights that had seen its held-out rows would leak them through a
// solver that stops early.
Model train_fold(const ColumnTrainer& trainer, const Codebook& codebook, const FeatureSpace& space,
                 const TrainingSet& mapped, const Control& control) {
    return space.fold(trainer.train(mapped, codebook.matrix(), nullptr, control));
}

// Landmarks are chosen by class, so each fold needs its own.
Retrain retrain_with_new_landmarks(ColumnTrainer trainer, Codebook codebook, TrainingSet raw,
                                   FeatureSettings features) {
    return [=](const RowList& train, const RowList&, const Control& control) {
        const FeatureSpace space(raw.subset(train), features, without_progress(control));
        return margins_of(train_fold(trainer, codebook, space, space.mapped(), control), raw);
    };
}

Retrain retrain_in(std::function<const FeatureSpace&(const Control&)> space_on_demand,
                   ColumnTrainer trainer, Codebook codebook) {
    return [=](const RowList& train, const RowList&, const Control& control) {
        const FeatureSpace& space = space_on_demand(control);
        return margins_of(
            train_fold(trainer, codebook, space, space.mapped().subset(train), control),
            space.raw());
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
    Model model = with_decoder(std::move(columns.model), strategy_.decoder(), settings_.decoding,
                               &columns.evidence, control);
    return measure_narrowing(std::move(model), without_weightless_rows(data), control);
}

Codebook LinearMulticlassMachine::create_codebook(const TrainingSet& data,
                                                  const Control& control) const {
    return encode(data, data.n_features(), control);
}

std::optional<Codebook> LinearMulticlassMachine::early_codebook(const TrainingSet& data,
                                                                std::size_t n_landmarks,
                                                                const Control& control) const {
    settings_.decoding.validate(data.n_classes());
    std::size_t width = n_landmarks > 0 ? std::min(n_landmarks, data.n_rows()) : data.n_features();
    if (n_landmarks == 0 && settings_.features.drop_unused)
        if (const auto kept = kept_features(data); !kept.empty()) width = kept.size();
    if (strategy_.encoder().needs_data()) {
        std::size_t fewest_columns = 1;  // that any ternary code can have
        for (std::size_t words = 3; words < data.n_classes(); words *= 3) ++fewest_columns;
        require_room_to_train(data, width, fewest_columns, 0);
        return std::nullopt;
    }
    Codebook codebook = encode(data, width, control);
    require_room_to_train(data, width, codebook.n_columns(), decoding_bytes(data, width, codebook));
    return codebook;
}

double LinearMulticlassMachine::decoding_bytes(const TrainingSet& data, std::size_t width,
                                               const Codebook& codebook) const {
    const Decoder& decoder = strategy_.decoder();
    const EvidenceKind kind = decoder.evidence_kind();
    double bytes = 0;
    if (settings_.decoding.probability || kind == EvidenceKind::held_out)  // the folds' weights
        bytes += 8 * double(settings_.decoding.n_folds) * double(width + 1) *
                 double(codebook.n_columns());
    if (settings_.decoding.probability && settings_.decoding.challenger)
        return bytes + 16 * double(data.n_rows()) * double(codebook.n_columns());
    if (kind == EvidenceKind::none) return bytes;
    std::size_t row_margins = codebook.n_columns();
    if (decoder.reads_only_own_columns()) {
        const std::vector<std::size_t> supports = decoders::row_supports(codebook, host_control());
        row_margins = *std::max_element(supports.begin(), supports.end());
    }
    return bytes + 16 * double(data.n_rows()) * double(row_margins);
}

Codebook LinearMulticlassMachine::encode(const TrainingSet& data, std::size_t width,
                                         const Control& control) const {
    const std::size_t n_classes = data.n_classes();
    // One-vs-one's codebook alone may be too large to make and then measure.
    if (strategy_.encoder().name() == "ovo")
        require_room_to_train(data, width, n_classes * (n_classes - 1) / 2, 0);

    const EncodingTask task{n_classes, &data, trial_training_by(*learner_, control), settings_.seed,
                            without_progress(control)};
    Codebook codebook = strategy_.encoder().create_codebook(task);
    if (codebook.n_classes() != n_classes)
        refuse("the codebook has " + std::to_string(codebook.n_classes()) +
               " rows, but the labels hold " + std::to_string(n_classes) + " classes");
    strategy_.decoder().check(codebook);
    return codebook;
}

TrainedColumns LinearMulticlassMachine::train_columns(const FeatureSpace& space,
                                                      const Control& control, const Model* start,
                                                      const std::optional<Codebook>& early) const {
    const TrainingSet& data = space.mapped();
    settings_.decoding.validate(data.n_classes());
    const Codebook codebook = early ? *early : create_codebook(data, control);
    require(codebook.n_classes() == data.n_classes(), "the codebook is for other classes");
    require_room_to_train(data, data.n_features(), codebook.n_columns(),
                          decoding_bytes(data, data.n_features(), codebook));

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
    EvidenceSource evidence = evidence_of(
        model, space.raw(),
        space.settings().kernel
            ? retrain_with_new_landmarks(trainer, codebook, space.raw(), space.settings())
            : retrain_in(same_space, trainer, codebook));
    return {std::move(model), std::move(unconverged), std::move(iterations), std::move(evidence)};
}

EvidenceSource LinearMulticlassMachine::training_evidence(const Model& trained,
                                                          const TrainingSet& data) const {
    const TrainingSet rows = without_weightless_rows(data);
    const ColumnTrainer trainer{learner_, settings_.symmetric_learner};
    const Codebook codebook(trained.codebook);
    if (trained.kernel && settings_.features.kernel)
        return evidence_of(trained, rows,
                           retrain_with_new_landmarks(trainer, codebook, rows, settings_.features));
    const auto kept = std::make_shared<std::optional<FeatureSpace>>();
    const auto rebuilt_space = [=](const Control& control) -> const FeatureSpace& {
        return *kept ? **kept : kept->emplace(rows, trained, control);
    };
    return evidence_of(trained, rows, retrain_in(rebuilt_space, trainer, codebook));
}

EvidenceSource unseen_evidence(const Model& trained, const TrainingSet& data) {
    return evidence_of(trained, data, {});
}

}  // namespace ecoc
