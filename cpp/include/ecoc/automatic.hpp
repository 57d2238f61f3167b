// What "auto" means. docs/choosing.md states the same rules.
#pragma once

#include <memory>
#include <string>

#include "ecoc/decoding.hpp"
#include "ecoc/feature_space.hpp"
#include "ecoc/learner.hpp"
#include "ecoc/options.hpp"

namespace ecoc {

/// The arguments of create_encoder() or create_decoder().
struct Choice {
    std::string name;
    Options options = {};
};

/// For raw rows, which `features` will map.
Choice auto_encoder(const TrainingSet& data, const FeatureSettings& features = {});
/// `prunes` is as in MachineSettings, and `decoder` is null for "auto".
Choice auto_encoder(const TrainingSet& data, const FeatureSettings& features, bool prunes,
                    const Decoder* decoder);
/// For rows in chunks. Any kernel has its sizes settled.
Choice auto_encoder(const Census& census, const FeatureSettings& features, bool prunes,
                    const Decoder* decoder);

/// Whether the model would be large enough to want a pruning_learner().
bool auto_prunes(const TrainingSet& data, const FeatureSettings& features = {});
bool auto_prunes(const Census& census, const FeatureSettings& features);
/// Whether pruned one-vs-rest would then be slow enough to want a mined_learner().
bool auto_mines(const TrainingSet& data, Loss loss = Loss::squared_hinge,
                const LearnerSettings& settings = {});

/// For the encoder of that name.
Choice auto_decoder(const std::string& encoder, bool is_linear = true);

/// The DecodingSettings::challenger of that decoder, or null. The learners see `width` features.
std::shared_ptr<const Decoder> auto_challenger(const std::string& encoder, std::size_t n_classes,
                                               std::size_t width);

/// The LearnerSettings::max_hinge_passes that keeps the joint solver to LIBLINEAR's time.
std::size_t auto_hinge_passes(Loss loss, const LearnerSettings& settings);

/// The joint solver, with that limit.
std::shared_ptr<const Learner> auto_learner(Loss loss = Loss::squared_hinge,
                                            LearnerSettings settings = {});

}  // namespace ecoc
