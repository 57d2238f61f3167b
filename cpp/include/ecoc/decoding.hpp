// Fits what follows the margins: the plan, probabilities and costs. Any kind of learner will do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "ecoc/decoder.hpp"
#include "ecoc/model.hpp"
#include "ecoc/training_set.hpp"

namespace ecoc {

struct DecodingSettings {
    /// Calibrates probabilities on held-out rows.
    bool probability = false;
    /// As Model::costs. They need `probability`.
    std::vector<double> costs;
    std::size_t n_folds = 5;
    std::uint64_t seed = 0;
    /// With `probability`, takes the decoder's place if it is clearly more accurate on the held-out
    /// rows and loses no class. Model::decoder then names it.
    std::shared_ptr<const Decoder> challenger = {};

    /// Throws std::invalid_argument that names the setting at fault.
    void validate(std::size_t n_classes) const;
};

/// Margins on labelled rows, computed when first asked for, a block of rows at a time. Not for
/// sharing by threads.
class EvidenceSource {
public:
    using RowList = std::vector<std::size_t>;
    /// The trained columns' margins on every row.
    using Margins = std::function<std::vector<double>(const Control&)>;
    /// Trains the same columns on some rows, and returns their margins on others.
    using FoldMargins = std::function<std::vector<double>(const RowList& train, const RowList& test,
                                                          const Control&)>;

    /// Trained columns' margins on the given rows.
    using RowMargins = std::function<std::vector<double>(const RowList&, const Control&)>;
    struct Columns {
        RowMargins trained;
        /// Trains the same columns on `train`, to be asked about rows of `test`. Empty if `trained`
        /// never saw any of the rows, which are then held out already.
        std::function<RowMargins(const RowList& train, const RowList& test, const Control&)>
            retrain;
    };

    EvidenceSource(TrainingSet data, std::size_t n_columns, Columns columns);
    /// For learners that give all their margins at once, which takes more memory.
    EvidenceSource(TrainingSet data, std::size_t n_columns, Margins margins,
                   FoldMargins fold_margins = {});

    // Given a code, these two hold only each row's own columns. A result lasts until the same
    // function is asked for the other layout.

    const Evidence& training(const Control& control, const Codebook* code = nullptr);
    /// Equal rows are merged first, so that no copy of a row trains the columns that judge it.
    /// The folds of the first call are kept.
    const Evidence& held_out(const DecodingSettings& settings, const Control& control,
                             const Codebook* code = nullptr);

    /// Makes the plan that will score a fold, from which rows of held_out() it may have seen.
    using FoldPlanner = std::function<Plan(const RowList& kept)>;
    /// Evidence whose margins are the K scores of up to `most_rows` held-out rows. Only the folds
    /// that those rows need are trained.
    Evidence held_out_scores(const FoldPlanner& plan_fold, std::size_t most_rows,
                             const DecodingSettings& settings, const Control& control);

private:
    struct Fold {
        RowList kept, judged;  // groups
        RowMargins margins;    // empty until it is trained
    };

    void deal_folds(const DecodingSettings& settings);
    const RowMargins& trained_fold(std::size_t fold, std::size_t n_folds, const Control& control);

    TrainingSet data_;
    std::size_t n_columns_;
    Columns columns_;
    // Equal rows of one class form a group, unless the rows are held out already.
    RowList first_rows_, group_of_;
    Evidence groups_;  // without margins
    std::vector<Fold> folds_;
    std::optional<Evidence> training_, held_out_;
};

/// For learners of another kind: a model, still without a plan, whose input rows are their margins.
Model margin_model(const Codebook& codebook);

/// `model`, whose outputs are its codebook's margins, with another plan, probabilities and costs.
/// `evidence` may be null if neither the decoder nor the settings learn from rows.
Model with_decoder(Model model, const Decoder& decoder, const DecodingSettings& settings = {},
                   EvidenceSource* evidence = nullptr, const Control& control = {});

}  // namespace ecoc
