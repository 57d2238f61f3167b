// Trains a model:
//
//   ecoc::LinearMulticlassMachine machine({"ovo", "hd"}, ecoc::joint_learner(ecoc::Loss::hinge));
//   ecoc::Model model = machine.train(ecoc::TrainingSet(rows, classes, n_classes));
//   ecoc::Predictor predictor(ecoc::compile(model, ecoc::Precision::float32));
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "ecoc/decoding.hpp"
#include "ecoc/feature_space.hpp"
#include "ecoc/learner.hpp"
#include "ecoc/model.hpp"
#include "ecoc/strategy.hpp"

namespace ecoc {

struct MachineSettings {
    FeatureSettings features;
    DecodingSettings decoding;
    /// For encoders without a seed of their own.
    std::uint64_t seed = 0;
    /// Promises that negating a column negates its weights, as it does when both sides have one C.
    /// A negated column is then trained once, as a repeated one always is.
    bool symmetric_learner = false;
};

/// The costly half of training, ready for any number of calls to with_decoder().
struct TrainedColumns {
    Model model;                            // without a plan
    std::vector<std::size_t> unconverged;   // columns
    std::vector<std::uint32_t> iterations;  // L
    EvidenceSource evidence;                // borrows what the training set borrows
};

class LinearMulticlassMachine {
public:
    LinearMulticlassMachine(ECOCStrategy strategy, std::shared_ptr<const Learner> learner,
                            MachineSettings settings = {});

    /// A float64 model whose outputs are the codebook's margins. Columns that the model `start` has
    /// too begin from its weights. A job too large for memory or for the decoder throws
    /// std::invalid_argument at once.
    Model train(const TrainingSet& data, const Control& control = {},
                const Model* start = nullptr) const;

    // The steps of train(), for those who try several encoders, learners or decoders.

    Codebook create_codebook(const TrainingSet& data, const Control& control = {}) const;
    /// The code of an encoder that needs no data, so that a job which can't be done is refused
    /// before the raw rows `data` are mapped. `n_landmarks` is 0 without a kernel.
    std::optional<Codebook> early_codebook(const TrainingSet& data, std::size_t n_landmarks,
                                           const Control& control = {}) const;
    TrainedColumns train_columns(const FeatureSpace& space, const Control& control = {},
                                 const Model* start = nullptr,
                                 const std::optional<Codebook>& early = {}) const;

    /// For another decoder on a model that this machine trained on `data`.
    EvidenceSource training_evidence(const Model& trained, const TrainingSet& data) const;

private:
    double decoding_bytes(const TrainingSet& data, std::size_t width,
                          const Codebook& codebook) const;
    Codebook encode(const TrainingSet& data, std::size_t width, const Control& control) const;

    ECOCStrategy strategy_;
    std::shared_ptr<const Learner> learner_;
    MachineSettings settings_;
};

/// For another decoder on a trained model, from rows that it never saw.
EvidenceSource unseen_evidence(const Model& trained, const TrainingSet& data);

}  // namespace ecoc
