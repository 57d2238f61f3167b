#include "ecoc/automatic.hpp"

#include <algorithm>
#include <cmath>

#include "data/row_lists.hpp"
#include "ecoc/census.hpp"
#include "ecoc/learners.hpp"

namespace ecoc {
namespace {

// All that the choices ask of raw rows.
struct Outline {
    std::size_t n_rows, n_features, n_classes;
    bool is_sparse;
    std::size_t n_kept;  // 0 for all
    double typical_length;

    Outline(const TrainingSet& data, const FeatureSettings& features)
        : n_rows(data.n_rows()),
          n_features(data.n_features()),
          n_classes(data.n_classes()),
          is_sparse(data.features().is_sparse()),
          n_kept(features.drop_unused ? kept_features(data).size() : 0),
          typical_length(n_classes >= fewest_classes ? median_length(data.features()) : 0) {}
    Outline(const Census& census, const FeatureSettings& features)
        : n_rows(census.n_rows),
          n_features(census.n_features),
          n_classes(census.n_classes()),
          is_sparse(census.is_sparse()),
          n_kept(features.drop_unused ? census.kept_features().size() : 0),
          typical_length(census.typical_length) {}

    std::size_t n_read() const { return n_kept > 0 ? n_kept : n_features; }

    // Whether the rows are wide and short, and each pair of classes has few of them. The penalty
    // then holds a duel's weights near zero, while one-vs-rest learns from every row.
    bool are_embeddings() const {
        constexpr std::size_t fewest_features = 64, most_duel_rows_a_feature = 4;
        constexpr double longest_row = 1.5;
        return n_classes >= fewest_classes && n_features >= fewest_features &&
               2 * n_rows <= most_duel_rows_a_feature * n_features * n_classes &&
               typical_length <= longest_row;
    }

    static constexpr std::size_t fewest_classes = 20;  // of embeddings
};

bool prunes_for(const Outline& rows, const FeatureSettings& features) {
    constexpr std::uint64_t most_unpruned_weights = 2'000'000;
    constexpr std::size_t fewest_classes = 20;  // with fewer, a dense row is one or two vectors
    return rows.is_sparse && !features.kernel && features.n_indicators == 0 &&
           rows.n_classes >= fewest_classes &&
           std::uint64_t(rows.n_read()) * rows.n_classes > most_unpruned_weights;
}

Choice encoder_for(const Outline& rows, const FeatureSettings& features, bool prunes,
                   const Decoder* decoder) {
    constexpr std::size_t most_paired_classes = 100, most_paired_weights = 4'000'000;
    constexpr std::size_t most_weights = 250'000'000, fewest_short_columns = 64;
    const std::size_t K = rows.n_classes;
    const std::size_t width = features.kernel ? features.kernel->n_landmarks : rows.n_read();

    const bool pairs_fit =
        K <= most_paired_classes && K * (K - 1) / 2 * width <= most_paired_weights;
    // Kernels, sparse features and embeddings can cut a class from the rest; other rows seldom can.
    const bool is_dense = !features.kernel && (!rows.is_sparse || features.n_indicators > 0);
    if (K > 2 && pairs_fit && is_dense && (features.standardize || !rows.are_embeddings()))
        return {"ovo"};
    const std::size_t n_columns = std::max(fewest_short_columns, most_weights / std::max(width, K));
    // Other decoders need a number for every entry of one-vs-rest, or tie where no margin is
    // positive.
    const bool bears_any_size =
        prunes && rows.is_sparse &&
        (!decoder || decoder->score_kind() == ScoreKind::margins ||
         decoder->name() == "loss_based" || decoder->name() == "loss_weighted");
    if (K <= n_columns || bears_any_size) return {"ovr"};
    return {"similarity", {{"n_columns", std::int64_t(n_columns)}}};
}

}  // namespace

bool auto_prunes(const TrainingSet& data, const FeatureSettings& features) {
    return prunes_for({data, features}, features);
}

bool auto_prunes(const Census& census, const FeatureSettings& features) {
    return prunes_for({census, features}, features);
}

bool auto_mines(const TrainingSet& data, Loss loss, const LearnerSettings& settings) {
    constexpr std::size_t fewest_classes = 2000;
    constexpr double most_exact_work = 2e9;  // multiply-adds a pass
    return data.features().is_sparse() && loss == Loss::squared_hinge && settings.fit_intercept &&
           settings.tolerance >= LearnerSettings().tolerance &&
           data.n_classes() >= fewest_classes &&
           double(data.features().n_values) * double(data.n_classes()) > most_exact_work;
}

Choice auto_encoder(const TrainingSet& data, const FeatureSettings& features) {
    return auto_encoder(data, features, false, nullptr);
}

Choice auto_encoder(const TrainingSet& data, const FeatureSettings& features, bool prunes,
                    const Decoder* decoder) {
    FeatureSettings settled = features;
    if (features.kernel) settled.kernel = features.kernel->settled(data);
    return encoder_for({data, features}, settled, prunes, decoder);
}

Choice auto_encoder(const Census& census, const FeatureSettings& features, bool prunes,
                    const Decoder* decoder) {
    return encoder_for({census, features}, features, prunes, decoder);
}

Choice auto_decoder(const std::string& encoder, bool is_linear) {
    if (encoder == "ovr") return {"llb"};
    // The margins of other learners may have any scale.
    if (encoder == "ovo" && !is_linear) return {"hd", {{"break_ties", true}}};
    return {"loss_weighted", {{"loss", std::string("squared_hinge")}}};
}

// Probabilities hold rows out anyway, and weak columns gain much from being weighed anew.
std::shared_ptr<const Decoder> auto_challenger(const std::string& encoder, std::size_t n_classes,
                                               std::size_t width) {
    constexpr std::size_t most_classes = 50, most_features = 256;
    const bool are_weak = encoder != "ovo" && width <= most_features;
    if (!are_weak || n_classes == 2 || n_classes > most_classes) return nullptr;
    return create_decoder("learned");
}

std::size_t auto_hinge_passes(Loss loss, const LearnerSettings& settings) {
    // By default this allows 167 passes, which take about as long as LIBLINEAR's 300.
    constexpr std::size_t iterations_a_pass = 6;
    if (loss != Loss::hinge || settings.tolerance < LearnerSettings().tolerance) return 0;
    return (settings.max_iterations - 1) / iterations_a_pass + 1;
}

std::shared_ptr<const Learner> auto_learner(Loss loss, LearnerSettings settings) {
    settings.max_hinge_passes = auto_hinge_passes(loss, settings);
    return joint_learner(loss, settings);
}

}  // namespace ecoc
