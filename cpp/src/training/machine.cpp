#include "ecoc/machine.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "base/memory.hpp"
#include "base/progress.hpp"
#include "base/require.hpp"
#include "codes/decoders/plan_parts.hpp"
#include "data/row_lists.hpp"
#include "ecoc/limits.hpp"
#include "ecoc/narrowing.hpp"
#include "runtime/output_predictor.hpp"
#include "training/budget.hpp"
#include "training/column_trainer.hpp"

namespace ecoc {
namespace {

using RowMargins = EvidenceSource::RowMargins;
using Retrain = decltype(EvidenceSource::Columns::retrain);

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

RowMargins margins_of(const Classifiers& classifiers, const TrainingSet& data) {
    return [=](const RowList& rows, const Control& control) {
        return classifier_margins(classifiers, data.subset(rows).features(), control);
    };
}

EvidenceSource evidence_of(const Model& trained, const TrainingSet& data, Retrain retrain,
                           const Classifiers& classifiers = {}) {
    require(data.n_classes() == trained.codebook.n_classes,
            "the rows have other classes than the model");
    RowMargins margins =
        classifiers.empty() ? margins_of(trained, data) : margins_of(classifiers, data);
    return {data, trained.codebook.n_columns,
            EvidenceSource::Columns{std::move(margins), std::move(retrain)}};
}

Retrain retrain_classifiers(ColumnTrainer trainer, CodeMatrix code, TrainingSet data) {
    return [=](const RowList& train, const RowList&, const Control& control) {
        return margins_of(trainer.train(data.subset(train), code, nullptr, control).classifiers,
                          data);
    };
}

// A fold begins from zero, since weights that had seen its held-out rows would leak them through a
// solver that stops early.
Model train_fold(const ColumnTrainer& trainer, const Codebook& codebook, const FeatureSpace& space,
                 const TrainingSet& mapped, const Control& control) {
    return space.fold(trainer.train(mapped, codebook.code(), nullptr, control));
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

}  // namespace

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

    const TrainingSet rows = without_weightless_rows(*data);
    require_memory(
        chosen.decoding_bytes(rows, trained.weights.n_inputs, Codebook(trained.codebook, control)),
        "the decoder \"" + chosen.strategy_.decoder().name() + "\" on " +
            std::to_string(rows.n_rows()) + " rows",
        "use fewer rows, or a decoder that learns from none");
    Retrain retrain;
    if (trained_on && !classifiers.empty())
        retrain = retrain_classifiers({learner_}, trained.codebook, rows);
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
    require_room(data, width, codebook.n_columns(), decoding_bytes(data, width, codebook));
    return codebook;
}

// Of one column. Pruned one-vs-rest keeps about as many weights in all as the rows have values.
double LinearMulticlassMachine::kept_weights(const Size& size, std::size_t width) const {
    if (!learner_->is_linear()) return 0;
    if (!settings_.prunes || size.n_sparse_values == 0) return double(width);
    return std::min(double(width), 2 * double(size.n_sparse_values) / double(size.n_classes));
}

// `width` counts the features that the learners see.
void LinearMulticlassMachine::require_room(const Size& size, std::size_t width,
                                           std::size_t n_columns, double decoding_bytes) const {
    const double n_weights = learner_->is_linear() ? double(width) : 0;
    // The weights exist in the solver, in its result and in the model.
    double column_bytes = 24 * (kept_weights(size, width) + 1) + 256;
    if (const std::string code = strategy_.encoder().name();
        !settings_.keeps_code_sparse || (code != "ovr" && code != "ovo"))
        column_bytes += 3 * std::min(double(size.n_classes),
                                     double(limits::max_codebook_entries) / double(n_columns));
    constexpr double feature_bytes = 160;  // its summary and scaling, in a few copies of the model
    if (settings_.prunes)                  // a block of columns is whole until it is pruned
        decoding_bytes +=
            8 * std::min(n_weights * double(std::min<std::size_t>(n_columns, 48)), 0x1p27);
    const std::string shorter_code = "\"similarity\" or \"random_dense\" with a small n_columns";
    require_memory(
        double(n_columns) * column_bytes + n_weights * feature_bytes + decoding_bytes,
        "training " + std::to_string(n_columns) + " columns for " + std::to_string(size.n_classes) +
            " classes and " + std::to_string(width) + " features",
        n_columns > size.n_classes ? "use the encoder \"ovr\" (" + std::to_string(size.n_classes) +
                                         " columns), or " + shorter_code
                                   : "use the encoder " + shorter_code);
}

double LinearMulticlassMachine::decoding_bytes(const TrainingSet& data, std::size_t width,
                                               const Codebook& codebook) const {
    const Decoder& decoder = strategy_.decoder();
    const EvidenceKind kind = decoder.evidence_kind();
    double bytes = 0;
    const bool trains_folds = settings_.decoding.probability || kind == EvidenceKind::held_out;
    if (trains_folds && learner_->is_linear())
        bytes += 8 * double(settings_.decoding.n_folds) * (kept_weights(data, width) + 1) *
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
                 decoding_bytes(data, data.n_features(), codebook));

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

EvidenceSource LinearMulticlassMachine::training_evidence(const Model& trained,
                                                          const TrainingSet& data) const {
    const TrainingSet rows = without_weightless_rows(data);
    const ColumnTrainer trainer{learner_, settings_.symmetric_learner};
    const Codebook codebook(trained.codebook);
    if (trained.kernel && settings_.features.kernel)
        return evidence_of(trained, rows,
                           retrain_with_new_landmarks(trainer, codebook, rows,
                                                      sized_like(trained).settings_.features));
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
