#include <algorithm>
#include <memory>
#include <numeric>
#include <string>
#include <utility>

#include "base/memory.hpp"
#include "base/require.hpp"
#include "codes/decoders/evidence.hpp"
#include "data/distinct_rows.hpp"
#include "data/row_lists.hpp"
#include "ecoc/decoding.hpp"
#include "ecoc/predictor.hpp"

namespace ecoc {
namespace {

using RowMargins = EvidenceSource::RowMargins;

constexpr std::size_t margins_per_block = std::size_t{1} << 20;

void require_margins(const std::vector<double>& margins, std::size_t n_rows,
                     std::size_t n_columns) {
    require(margins.size() == n_rows * n_columns && all_finite(margins),
            "the learners must give one finite margin for each row and column");
}

// Calls `visit(first, count, margins)` on runs of `rows`.
template <class Visit>
void for_each_block(const RowMargins& margins_of, const RowList& rows, std::size_t n_columns,
                    const Control& control, const Visit& visit) {
    const std::size_t step = margins_per_block / n_columns + 1;
    for (std::size_t first = 0; first < rows.size(); first += step) {
        const std::size_t count = std::min(step, rows.size() - first);
        const std::vector<double> margins =
            margins_of({rows.data() + first, rows.data() + first + count}, control);
        require_margins(margins, count, n_columns);
        visit(first, count, margins.data());
    }
}

// Fills in the margins of evidence: all of them or, given a code, each row's own.
class Gatherer {
public:
    Gatherer(Evidence rows, std::size_t n_columns, const Codebook* code)
        : evidence(std::move(rows)), n_columns_(n_columns), width_(n_columns) {
        if (code) {
            own_ = decoders::own_columns(*code);
            for (const auto& own : own_)
                evidence.own_width = std::max(evidence.own_width, own.size());
            width_ = evidence.own_width;
        }
        const std::size_t n_rows = evidence.classes.size();
        require_memory(16 * double(n_rows) * double(width_),
                       "fitting a decoder to " + std::to_string(n_rows) + " rows of " +
                           std::to_string(width_) + " margins",
                       "use an encoder with fewer columns, or a decoder that learns nothing");
        evidence.margins.resize(n_rows * width_);
    }

    /// The margins of `rows` go to those `places` of the evidence.
    void add(const RowMargins& margins_of, const RowList& rows, const RowList& places,
             const Control& control) {
        const auto store = [&](std::size_t first, std::size_t count, const double* margins) {
            for (std::size_t r = first; r < first + count; ++r, margins += n_columns_) {
                double* out = &evidence.margins[places[r] * width_];
                if (own_.empty())
                    std::copy_n(margins, n_columns_, out);
                else
                    for (const std::uint32_t j : own_[std::size_t(evidence.classes[places[r]])])
                        *out++ = margins[j];
            }
        };
        for_each_block(margins_of, rows, n_columns_, control, store);
    }

    Evidence evidence;

private:
    std::size_t n_columns_, width_;
    std::vector<std::vector<std::uint32_t>> own_;
};

bool has_layout(const std::optional<Evidence>& evidence, const Codebook* code) {
    return evidence && (evidence->own_width > 0) == (code != nullptr);
}

// Answers from the margins of `rows`, which `compute` gives when they are first needed.
RowMargins remembering(EvidenceSource::Margins compute, const RowList& rows, std::size_t n_rows,
                       std::size_t n_columns) {
    RowList place_of(n_rows);
    for (std::size_t place = 0; place < rows.size(); ++place) place_of[rows[place]] = place;
    const auto all = std::make_shared<std::vector<double>>();
    return [=, n_known = rows.size()](const RowList& asked, const Control& control) {
        if (all->empty()) *all = compute(control);
        require(all->size() == n_known * n_columns,
                "the learners must give one finite margin for each row and column");
        return pick_rows(*all, pick(place_of, asked), n_columns);
    };
}

}  // namespace

EvidenceSource::EvidenceSource(TrainingSet data, std::size_t n_columns, Columns columns)
    : data_(std::move(data)), n_columns_(n_columns), columns_(std::move(columns)) {}

EvidenceSource::EvidenceSource(TrainingSet data, std::size_t n_columns, Margins margins,
                               FoldMargins fold_margins)
    : data_(std::move(data)), n_columns_(n_columns) {
    const std::size_t n_rows = data_.n_rows();
    columns_.trained = remembering(std::move(margins), every_row(n_rows), n_rows, n_columns);
    if (!fold_margins) return;
    columns_.retrain = [=](const RowList& train, const RowList& test, const Control&) {
        const auto compute = [=](const Control& control) {
            return fold_margins(train, test, control);
        };
        return remembering(compute, test, n_rows, n_columns);
    };
}

const Evidence& EvidenceSource::training(const Control& control, const Codebook* code) {
    if (has_layout(training_, code)) return *training_;
    training_.reset();
    Gatherer gatherer({{}, data_.classes(), data_.weights()}, n_columns_, code);
    const RowList rows = every_row(data_.n_rows());
    gatherer.add(columns_.trained, rows, rows, control);
    return training_.emplace(std::move(gatherer.evidence));
}

// A class's only row is always kept, and is judged with the first fold, since a decoder that never
// met a class would never choose it.
void EvidenceSource::deal_folds(const DecodingSettings& settings) {
    if (!folds_.empty()) return;
    if (columns_.retrain) {
        DistinctRows distinct(data_);
        groups_ = {{}, pick(data_.classes(), distinct.first), std::move(distinct.weights)};
        first_rows_ = std::move(distinct.first);
        group_of_ = std::move(distinct.group_of);
    } else {
        groups_ = {{}, data_.classes(), data_.weights()};
        first_rows_ = every_row(data_.n_rows());
    }
    const auto dealt = stratified_folds(groups_.classes, settings.n_folds, settings.seed);
    for (std::int32_t number = 0; number < std::int32_t(settings.n_folds); ++number) {
        Fold fold;
        for (std::size_t group = 0; group < dealt.size(); ++group) {
            if (dealt[group] != number) fold.kept.push_back(group);
            if (std::max(dealt[group], 0) == number) fold.judged.push_back(group);
        }
        if (!fold.judged.empty()) folds_.push_back(std::move(fold));
    }
}

const RowMargins& EvidenceSource::trained_fold(std::size_t number, std::size_t n_folds,
                                               const Control& control) {
    if (!columns_.retrain) return columns_.trained;
    Fold& fold = folds_[number];
    if (fold.margins) return fold.margins;
    std::vector<bool> is_kept(first_rows_.size());
    for (const std::size_t group : fold.kept) is_kept[group] = true;
    RowList train;
    for (std::size_t row = 0; row < data_.n_rows(); ++row)
        if (is_kept[group_of_[row]]) train.push_back(row);
    Control stage = control;
    if (control.progress)
        stage.progress = [&](std::size_t done, std::size_t total) {
            control.progress(number * total + done, n_folds * total);
        };
    return fold.margins = columns_.retrain(train, pick(first_rows_, fold.judged), stage);
}

const Evidence& EvidenceSource::held_out(const DecodingSettings& settings, const Control& control,
                                         const Codebook* code) {
    if (!columns_.retrain) return training(control, code);
    if (has_layout(held_out_, code)) return *held_out_;
    held_out_.reset();
    deal_folds(settings);
    Gatherer gatherer(groups_, n_columns_, code);
    for (std::size_t number = 0; number < folds_.size(); ++number) {
        const RowList& judged = folds_[number].judged;
        gatherer.add(trained_fold(number, folds_.size(), control), pick(first_rows_, judged),
                     judged, control);
    }
    return held_out_.emplace(std::move(gatherer.evidence));
}

Evidence EvidenceSource::held_out_scores(const FoldPlanner& plan_fold, std::size_t most_rows,
                                         const DecodingSettings& settings, const Control& control) {
    deal_folds(settings);
    // One more fold isn't worth its training for less than a fifth of the rows.
    std::size_t n_folds = 0;
    for (std::size_t n_rows = 0; n_folds < folds_.size() && 5 * n_rows < 4 * most_rows; ++n_folds)
        n_rows += folds_[n_folds].judged.size();

    Evidence scores;
    for (std::size_t number = 0; number < n_folds; ++number) {
        const Fold& fold = folds_[number];
        const RowList judged =
            pick(fold.judged, spread_rows(fold.judged.size(), most_rows - scores.classes.size()));
        const RowMargins& margins_of = trained_fold(number, n_folds, control);
        const Predictor predictor(Model::decoding_only(plan_fold(fold.kept)));
        const auto score = [&](std::size_t, std::size_t count, const double* margins) {
            const auto block = predictor.scores(Rows::dense(margins, count, n_columns_), control);
            scores.margins.insert(scores.margins.end(), block.begin(), block.end());
        };
        for_each_block(margins_of, pick(first_rows_, judged), n_columns_, control, score);
        for (const std::size_t group : judged) {
            scores.classes.push_back(groups_.classes[group]);
            if (!groups_.weights.empty()) scores.weights.push_back(groups_.weights[group]);
        }
    }
    return scores;
}

}  // namespace ecoc
