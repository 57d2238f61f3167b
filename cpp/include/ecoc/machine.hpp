// Trains a model:
//
//   const ecoc::LinearMulticlassMachine machine({"auto", "auto"});
//   ecoc::Model model = machine.train(ecoc::TrainingSet(rows, classes, n_classes));
//   ecoc::Predictor predictor(ecoc::compile(model, ecoc::Precision::float32));
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "ecoc/automatic.hpp"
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
    /// Tries columns out for encoders such as ecoc_one, in place of the machine's own learner.
    std::shared_ptr<const Learner> trial_learner = {};
    /// Whether the model records what float32 and int8 lose; see measure_narrowing().
    bool try_narrowing = true;
    /// Is told of a FeatureSpace::dominant_feature() before the columns are trained.
    std::function<void(std::size_t feature)> on_dominant_feature = {};
    /// The most that Model::n_bytes() may be once the model is compiled to int8, or 0 for no limit.
    /// Whatever is left to "auto" is chosen to fit.
    std::uint64_t max_bytes = 0;
    /// The part of that which a table will take; see with_table().
    std::uint64_t table_bytes = 0;
    /// Promises that the learner keeps few of its weights, so that a long code takes little memory.
    bool prunes = false;
    /// Lets Model::codebook be sparse even where its entries would fit.
    bool keeps_code_sparse = false;
};

/// The costly half of training, ready for any number of calls to with_decoder().
struct TrainedColumns {
    Model model;                            // without a plan
    std::vector<std::size_t> unconverged;   // columns
    std::vector<std::uint32_t> iterations;  // L
    EvidenceSource evidence;                // borrows what the training set borrows
    /// Of a learner that isn't linear. The model's input rows are then their margins.
    Classifiers classifiers = {};
};

struct ChunkedRows;
struct ChunkLearner;
struct ChunkModel;

class LinearMulticlassMachine {
public:
    LinearMulticlassMachine(ECOCStrategy strategy = {},
                            std::shared_ptr<const Learner> learner = auto_learner(),
                            MachineSettings settings = {});

    /// A float64 model whose outputs are the codebook's margins. Columns that the model `start` has
    /// too begin from its weights. A job too large for memory or for the decoder throws
    /// std::invalid_argument at once.
    Model train(const TrainingSet& data, const Control& control = {},
                const Model* start = nullptr) const;

    /// The same for rows in chunks; see ecoc/chunks.hpp. The machine's own learner, which should
    /// have the same objective, sees only their sample.
    ChunkModel train(const ChunkedRows& rows, const ChunkLearner& learner,
                     const Control& control = {}, const Model* start = nullptr) const;

    /// `trained`, with the `classifiers` that it came with if any, under this machine's decoder.
    /// Decoders that learn need rows. Unless it was `trained_on` them, they count as held out.
    Model change_decoder(Model trained, const TrainingSet* data = nullptr, bool trained_on = true,
                         const Control& control = {}, const Classifiers& classifiers = {}) const;

    // The steps that a Trainer takes.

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
    friend class Budget;
    friend class Trainer;

    /// What the memory of a model depends on.
    struct Size {
        Size(std::size_t classes, std::size_t sparse_values)
            : n_classes(classes), n_sparse_values(sparse_values) {}
        Size(const TrainingSet& data)
            : Size(data.n_classes(), data.features().is_sparse() ? data.features().n_values : 0) {}

        std::size_t n_classes, n_sparse_values;  // 0 for dense rows
    };

    bool is_settled() const { return strategy_.encoder_ && strategy_.decoder_; }
    LinearMulticlassMachine sized_like(const Model& trained) const;
    LinearMulticlassMachine settled(const TrainingSet& data) const;
    LinearMulticlassMachine settled_decoder(const std::string& encoder, std::size_t n_classes,
                                            std::size_t n_features) const;
    double kept_weights(const Size& size, std::size_t width) const;
    void require_room(const Size& size, std::size_t width, std::size_t n_columns,
                      double decoding_bytes) const;
    double decoding_bytes(const TrainingSet& data, std::size_t width, const CodeMatrix& code) const;
    Codebook encode(const Size& size, const TrainingSet* data, std::size_t width,
                    const Control& control) const;
    Model with_code(Model model, const Codebook& codebook) const;
    TrainedColumns train_on(const TrainingSet& data, const FeatureSpace* space,
                            const Control& control, const Model* start,
                            const std::optional<Codebook>& early) const;
    Model decode(Model model, EvidenceSource* evidence, const TrainingSet* data,
                 const Control& control) const;

    ECOCStrategy strategy_;
    std::shared_ptr<const Learner> learner_;
    MachineSettings settings_;
};

/// Takes rows the one way that all training goes: choose, map, train, fit the decoder. It keeps the
/// last mapped rows and the last columns, so a search pays for each once. Not for sharing by
/// threads; it borrows what the training set borrows.
class Trainer {
public:
    /// Rows of weight zero are left out.
    explicit Trainer(const TrainingSet& data) : data_(without_weightless_rows(data)) {}

    /// The result lasts until columns are trained again.
    const TrainedColumns& train_columns(const LinearMulticlassMachine& machine,
                                        const Control& control = {}, const Model* start = nullptr);
    /// For a machine with the last one's encoder, such as one with the next C. It begins from the
    /// last weights, and keeps the code unless the encoder needs data.
    const TrainedColumns& retrain_columns(const LinearMulticlassMachine& machine,
                                          const Control& control = {});
    /// The last columns under this machine's decoder, probabilities and costs.
    Model decode(const LinearMulticlassMachine& machine, const Control& control = {});

private:
    TrainedColumns& last_columns();
    const TrainedColumns& map_and_train(const LinearMulticlassMachine& machine,
                                        const Control& control, const Model* start,
                                        const std::optional<Codebook>& code);
    const TrainedColumns& train_within_budget(const LinearMulticlassMachine& machine,
                                              const Control& control, const Model* start);

    TrainingSet data_;
    std::shared_ptr<const Decoder> budgeted_decoder_;  // what "auto" means for the last columns
    FeatureSettings features_;                         // those that the space was asked for
    std::optional<FeatureSpace> space_;
    std::optional<TrainedColumns> columns_;
};

/// For another decoder on a trained model, from rows that it never saw.
EvidenceSource unseen_evidence(const Model& trained, const TrainingSet& data);

}  // namespace ecoc
