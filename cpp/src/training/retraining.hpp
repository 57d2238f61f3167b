// Gives a decoder the margins of a trained model, and of models that are trained again without
// some of its rows.
#pragma once

#include <functional>

#include "ecoc/decoding.hpp"
#include "training/column_trainer.hpp"

namespace ecoc {

using Retrain = decltype(EvidenceSource::Columns::retrain);

/// Without `retrain`, the rows count as held out. `classifiers` stand in for the model's weights.
EvidenceSource evidence_of(const Model& trained, const TrainingSet& data, Retrain retrain,
                           const Classifiers& classifiers = {});

/// For a learner that isn't linear.
Retrain retrain_classifiers(ColumnTrainer trainer, CodeMatrix code, TrainingSet data);
/// For a kernel. Landmarks are chosen by class, so each fold needs its own.
Retrain retrain_with_new_landmarks(ColumnTrainer trainer, Codebook codebook, TrainingSet raw,
                                   FeatureSettings features);
/// For any other model. Its folds share one space.
Retrain retrain_in(std::function<const FeatureSpace&(const Control&)> space_on_demand,
                   ColumnTrainer trainer, Codebook codebook);

}  // namespace ecoc
