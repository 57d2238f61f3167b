#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/memory.hpp"
#include "base/progress.hpp"
#include "base/require.hpp"
#include "data/row_lists.hpp"
#include "ecoc/chunks.hpp"
#include "ecoc/distinct_columns.hpp"
#include "ecoc/machine.hpp"
#include "learners/common/pruner.hpp"
#include "training/column_trainer.hpp"

namespace ecoc {
namespace {

// With more rows than this to a weight, a row hardly moves the columns that judge it.
constexpr std::size_t rows_a_weight_to_count_as_unseen = 1000;
// With fewer of its rows to a weight, a sample's optimum is no better a start than zero.
constexpr std::size_t sampled_rows_a_weight = 30;

// Of the features as the learner sees them.
learners::Pruner pruner_for(const Census& census, const FeatureSpace& space,
                            const Pruning& pruning) {
    const RowMap& map = space.map();
    const Census kept =
        map.kept.empty() ? census.describing(every_feature(census.n_features)) : census;
    std::vector<double> largest(kept.features.size());
    double length = 0;
    for (std::size_t i = 0; i < largest.size(); ++i) {
        const double mean = map.scaling ? map.scaling->mean[i] : 0;
        const double scale = map.scaling ? map.scaling->scale[i] : 1;
        largest[i] =
            std::max(mean - kept.summary.minimum[i], kept.summary.maximum[i] - mean) / scale;
        length = std::hypot(length, (kept.mean[i] - mean) / scale, kept.deviation[i] / scale);
    }
    return {std::move(largest), map.scaling ? length : census.typical_length, census.n_classes(),
            pruning};
}

void refuse_without_sample(const std::string& what) {
    refuse(what + " needs rows in one place, and these are only summed where they lie");
}

}  // namespace

ChunkModel LinearMulticlassMachine::train(const ChunkedRows& rows, const ChunkLearner& learner,
                                          const Control& control, const Model* start) const {
    const Census& census = rows.census;
    const TrainingSet* sample = rows.sample;
    const std::size_t K = census.n_classes();
    require(census.n_rows > 0, "training needs at least one row");
    require(!sample || (sample->n_classes() == K && sample->n_features() == census.n_features),
            "the sample has other classes or features than the census");
    require(learner_->is_linear(), "only the built-in linear learner can train in chunks");
    require(settings_.max_bytes == 0,
            "max_bytes tries models out on rows in memory, so it can't train in chunks");
    settings_.decoding.validate(K);

    LinearMulticlassMachine chosen = *this;
    auto& kernel = chosen.settings_.features.kernel;
    if (kernel && !sample) refuse_without_sample("kernel");
    if (kernel) kernel = kernel->settled(*sample);
    if (auto& encoder = chosen.strategy_.encoder_; !encoder) {
        const Choice choice = auto_encoder(census, chosen.settings_.features, settings_.prunes,
                                           strategy_.decoder_.get());
        encoder = create_encoder(choice.name, choice.options);
    }
    const Encoder& encoder = chosen.strategy_.encoder();
    chosen = chosen.settled_decoder(encoder.name(), K, census.n_features);
    const Decoder& decoder = chosen.strategy_.decoder();
    if (!sample && encoder.needs_data())
        refuse_without_sample("the encoder \"" + encoder.name() + "\"");
    if (!sample && decoder.evidence_kind() != EvidenceKind::none)
        refuse_without_sample("the decoder \"" + decoder.name() + "\"");
    if (!sample && settings_.decoding.probability) refuse_without_sample("probability");

    const Control quiet = without_progress(control);
    const FeatureSpace space(census, sample, chosen.settings_.features, quiet);
    if (const auto dominant = space.dominant_feature(); dominant && settings_.on_dominant_feature)
        settings_.on_dominant_feature(*dominant);
    const std::size_t width = space.width();
    const Size size{K, census.is_sparse() ? census.n_nonzeros : 0};
    const Codebook codebook = chosen.encode(size, sample ? &space.mapped() : nullptr, width, quiet);
    chosen.require_room(size, width, codebook.n_columns(), 0);

    const DistinctColumns distinct(codebook.code(), settings_.symmetric_learner, control);
    const CodeMatrix code = codebook.code().select_columns(distinct.first);
    std::optional<ColumnWeights> guess = matching_start(space, code, start);
    // A pass over all the rows costs more than a whole fit to the sample.
    if (!guess && sample && !learner.pruning && 4 * sample->n_rows() <= census.n_rows &&
        sample->n_rows() >= sampled_rows_a_weight * K * width / 2)
        guess = learner_->train_any(space.mapped(), code, nullptr, quiet);

    std::optional<learners::Pruner> pruner;
    if (learner.pruning) pruner = pruner_for(census, space, *learner.pruning);
    ColumnWeights weights = pruner ? ColumnWeights::pruned(code.n_columns, width)
                                   : ColumnWeights(code.n_columns, width);
    const SummedRows summed{width, census.class_rows, census.class_weights,
                            [&](const Pass& pass) { return rows.run(space.map(), pass); }};
    train_by_sums(summed, code, learner.loss, learner.settings, guess ? &*guess : nullptr, control,
                  [&](std::size_t j, ColumnWeights column) {
                      require(
                          all_finite(column.coef) && all_finite(column.intercept),
                          "training overflowed: the scale of the features or of C is too large");
                      if (pruner)
                          column.sparse = {pruner->kept({every_feature(width), column.coef})};
                      weights.set_column(j, std::move(column));
                  });
    weights = weights.gather(distinct.position, distinct.sign);

    ChunkModel trained{{}, weights.unconverged(), weights.iterations};
    Model model = chosen.with_code(space.fold(std::move(weights)), codebook);
    const bool is_unseen = census.n_rows >= rows_a_weight_to_count_as_unseen * width && sample &&
                           sample->n_rows() < census.n_rows;
    trained.model = chosen.change_decoder(std::move(model), sample, !is_unseen, quiet);
    return trained;
}

}  // namespace ecoc
