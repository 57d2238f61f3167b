#include "training/retraining.hpp"

#include <optional>
#include <utility>

#include "base/progress.hpp"
#include "base/require.hpp"
#include "data/row_lists.hpp"
#include "ecoc/machine.hpp"
#include "runtime/output_predictor.hpp"

namespace ecoc {
namespace {

using RowMargins = EvidenceSource::RowMargins;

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

// A fold begins from zero, since weights that had seen its held-out rows would leak them through a
// solver that stops early.
Model train_fold(const ColumnTrainer& trainer, const Codebook& codebook, const FeatureSpace& space,
                 const TrainingSet& mapped, const Control& control) {
    return space.fold(trainer.train(mapped, codebook.code(), nullptr, control));
}

}  // namespace

EvidenceSource evidence_of(const Model& trained, const TrainingSet& data, Retrain retrain,
                           const Classifiers& classifiers) {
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
