// Learns from a chunk of rows at a time, in one pass, and takes new classes on the way:
//
//   ecoc::OnlineTrainer trainer(first_chunk, {});
//   for (const ecoc::TrainingSet& chunk : chunks) trainer = trainer.learned(chunk);
//   ecoc::Model model = trainer.model();
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ecoc/class_moments.hpp"
#include "ecoc/decoder.hpp"
#include "ecoc/encoder.hpp"
#include "ecoc/feature_space.hpp"
#include "ecoc/learners.hpp"

namespace ecoc {

struct OnlineSettings {
    Loss loss = Loss::squared_hinge;
    double c = 1;
    bool fit_intercept = true;
    FeatureSettings features;
    std::uint64_t seed = 0;
};

/// Immutable, so that a step which fails or is cancelled loses nothing. A trainer shares with the
/// one that it came from whatever the step left alone. Results don't depend on the threads.
class OnlineTrainer {
public:
    /// Has learned nothing. The rows only settle the code, if `encoder` is null, and a kernel map.
    OnlineTrainer(const TrainingSet& first_rows, const OnlineSettings& settings,
                  const Encoder* encoder = nullptr, const Control& control = {});
    /// Goes on from a model of float32 or float64 whose outputs are its codebook's margins. The
    /// model's kernel, if any, stays. Rows are the inputs of its table, if it has one.
    OnlineTrainer(const Model& trained, const ClassMoments& moments, const OnlineSettings& settings,
                  const Control& control = {});

    /// With this chunk too, whose rows it takes in a random order.
    OnlineTrainer learned(const TrainingSet& chunk, const Control& control = {}) const;
    /// Class k is the old class sources[k], or is new if that is negative. Old classes keep their
    /// order, and may be left out only while no column has learned. Until then the code is made
    /// anew, by `encoder` unless that is null; afterwards only "ovo" and "ovr" can grow.
    OnlineTrainer with_classes(const std::vector<std::int32_t>& sources,
                               const Encoder* encoder = nullptr) const;

    /// As LinearMulticlassMachine::train() gives it. `decoder` is null for "auto", and can't be one
    /// that learns from rows. Automatic pruning applies only to a model that auto_prunes().
    Model model(const Decoder* decoder = nullptr, const Pruning& pruning = {},
                const Control& control = {}) const;

    const ClassMoments& moments() const;
    const std::string& encoder_name() const;

    std::string serialize() const;
    static OnlineTrainer deserialize(std::string_view bytes, const Control& control = {});

private:
    struct State;
    explicit OnlineTrainer(State state);

    std::shared_ptr<const State> state_;
};

}  // namespace ecoc
