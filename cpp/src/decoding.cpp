#include "ecoc/decoding.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "distinct_rows.hpp"
#include "ecoc/predictor.hpp"
#include "memory.hpp"
#include "runtime/require.hpp"

namespace ecoc {
namespace {

using RowList = EvidenceSource::RowList;

void require_room_for_margins(std::size_t n_rows, std::size_t n_columns) {
    require_memory(16 * double(n_rows) * double(n_columns),
                   "fitting a decoder or probabilities to " + std::to_string(n_rows) + " rows of " +
                       std::to_string(n_columns) + " margins",
                   "use an encoder with fewer columns, such as \"ovr\"");
}

void require_margins(const std::vector<double>& margins, std::size_t n_rows,
                     std::size_t n_columns) {
    require(margins.size() == n_rows * n_columns && all_finite(margins),
            "the learners must give one finite margin for each row and column");
}

void scatter_rows(const std::vector<double>& part, const RowList& rows, std::size_t width,
                  std::vector<double>& whole) {
    for (std::size_t r = 0; r < rows.size(); ++r)
        std::copy_n(&part[r * width], width, &whole[rows[r] * width]);
}

Evidence select_rows(const Evidence& evidence, const RowList& rows, std::size_t width) {
    Evidence part;
    part.margins.reserve(rows.size() * width);
    for (const std::size_t row : rows) {
        const double* margins = &evidence.margins[row * width];
        part.margins.insert(part.margins.end(), margins, margins + width);
        part.classes.push_back(evidence.classes[row]);
        if (!evidence.weights.empty()) part.weights.push_back(evidence.weights[row]);
    }
    return part;
}

// Calls `visit(kept, judged, control)` for each fold. A class's only row is always kept, and is
// judged with the first fold, since a decoder that never met a class would never choose it.
template <class Visit>
void for_each_fold(const std::vector<std::int32_t>& classes, const DecodingSettings& settings,
                   const Control& control, Visit&& visit) {
    const auto folds = stratified_folds(classes, settings.n_folds, settings.seed);
    for (std::size_t fold = 0; fold < settings.n_folds; ++fold) {
        RowList kept, judged;
        for (std::size_t row = 0; row < folds.size(); ++row) {
            if (folds[row] != std::int32_t(fold)) kept.push_back(row);
            if (std::max(folds[row], 0) == std::int32_t(fold)) judged.push_back(row);
        }
        Control stage = control;
        if (control.progress)
            stage.progress = [&](std::size_t done, std::size_t total) {
                control.progress(fold * total + done, settings.n_folds * total);
            };
        if (!judged.empty()) visit(kept, judged, stage);
    }
}

Plan identity_plan(std::size_t n_classes) {
    Term term;
    for (std::uint32_t k = 0; k < n_classes; ++k) {
        term.class_starts.push_back(k);
        term.columns.push_back(k);
    }
    term.class_starts.push_back(std::uint32_t(n_classes));
    term.coefficients.assign(n_classes, 1);
    return {n_classes, std::vector<double>(n_classes), {std::move(term)}, {}, {}};
}

// A plan is overconfident on the rows that it learnt from, so each row is scored by another plan.
double cross_fitted_inverse_temperature(const Decoder& decoder, const Codebook& codebook,
                                        const Evidence& held_out, const DecodingSettings& settings,
                                        const Control& control) {
    const std::size_t n_classes = codebook.n_classes(), n_columns = codebook.n_columns();
    Evidence scores{std::vector<double>(held_out.classes.size() * n_classes), held_out.classes,
                    held_out.weights};
    const auto score_fold = [&](const RowList& kept, const RowList& judged, const Control& stage) {
        const Evidence known = select_rows(held_out, kept, n_columns);
        const Evidence unknown = select_rows(held_out, judged, n_columns);
        const Predictor predictor(Model::decoding_only(decoder.plan(codebook, &known, stage)));
        const Rows margins = Rows::dense(unknown.margins.data(), judged.size(), n_columns);
        scatter_rows(predictor.scores(margins, stage), judged, n_classes, scores.margins);
    };
    for_each_fold(held_out.classes, settings, control, score_fold);
    return fit_inverse_temperature(identity_plan(n_classes), scores, control);
}

}  // namespace

void DecodingSettings::validate(std::size_t n_classes) const {
    require(n_folds >= 2 && n_folds <= 1000, "holding rows out needs from 2 to 1000 folds");
    if (costs.empty()) return;
    require(probability, "a cost matrix needs probabilities");
    if (costs.size() != n_classes * n_classes || !all_finite(costs))
        refuse("the cost matrix must hold " + std::to_string(n_classes) + " x " +
               std::to_string(n_classes) + " finite numbers, one for each pair of classes");
}

EvidenceSource::EvidenceSource(TrainingSet data, std::size_t n_columns, Margins margins,
                               FoldMargins fold_margins)
    : data_(std::move(data)),
      n_columns_(n_columns),
      margins_(std::move(margins)),
      fold_margins_(std::move(fold_margins)) {}

const Evidence& EvidenceSource::training(const Control& control) {
    if (training_) return *training_;
    require_room_for_margins(data_.n_rows(), n_columns_);
    Evidence evidence{margins_(control), data_.classes(), data_.weights()};
    require_margins(evidence.margins, data_.n_rows(), n_columns_);
    return training_.emplace(std::move(evidence));
}

const Evidence& EvidenceSource::held_out(const DecodingSettings& settings, const Control& control) {
    if (!fold_margins_) return training(control);
    if (held_out_) return *held_out_;
    const DistinctRows distinct(data_);
    const std::size_t n_groups = distinct.first.size();
    require_room_for_margins(n_groups, n_columns_);
    Evidence evidence{std::vector<double>(n_groups * n_columns_), {}, distinct.weights};
    for (const std::size_t row : distinct.first) evidence.classes.push_back(data_.classes()[row]);

    const auto judge_fold = [&](const RowList& kept, const RowList& judged, const Control& stage) {
        std::vector<bool> is_kept(n_groups);
        for (const std::size_t group : kept) is_kept[group] = true;
        RowList train, test;
        for (std::size_t row = 0; row < data_.n_rows(); ++row)
            if (is_kept[distinct.group_of[row]]) train.push_back(row);
        for (const std::size_t group : judged) test.push_back(distinct.first[group]);
        const std::vector<double> margins = fold_margins_(train, test, stage);
        require_margins(margins, test.size(), n_columns_);
        scatter_rows(margins, judged, n_columns_, evidence.margins);
    };
    for_each_fold(evidence.classes, settings, control, judge_fold);
    return held_out_.emplace(std::move(evidence));
}

Model margin_model(const Codebook& codebook) {
    Model model = Model::decoding_only(
        {codebook.n_columns(), std::vector<double>(codebook.n_classes()), {}, {}, {}});
    model.codebook = codebook.matrix();
    return model;
}

Model with_decoder(Model model, const Decoder& decoder, const DecodingSettings& settings,
                   EvidenceSource* evidence, const Control& control) {
    require(model.codebook.n_columns == model.weights.n_outputs,
            "the decoder can only be changed while the model's outputs are its codebook's margins");
    const Codebook codebook(model.codebook, control);
    settings.validate(codebook.n_classes());
    const EvidenceKind kind = decoder.evidence_kind();
    if (!evidence && kind != EvidenceKind::none)
        refuse("the decoder \"" + decoder.name() + "\" learns from labelled rows, and got none");
    require(evidence || !settings.probability,
            "probabilities are calibrated on labelled rows, and got none");

    const Evidence* rows = nullptr;
    if (kind == EvidenceKind::training) rows = &evidence->training(control);
    if (kind == EvidenceKind::held_out) rows = &evidence->held_out(settings, control);
    Control quiet = control;  // progress counts the folds' training
    quiet.progress = {};
    model.plan = decoder.plan(codebook, rows, quiet);
    model.decoder = decoder.name();
    model.costs = settings.costs;
    model.inverse_temperature = 0;
    if (settings.probability) {
        const Evidence& held_out = evidence->held_out(settings, control);
        model.inverse_temperature =
            kind == EvidenceKind::held_out
                ? cross_fitted_inverse_temperature(decoder, codebook, held_out, settings, quiet)
                : fit_inverse_temperature(model.plan, held_out, quiet);
    }
    model.validate();
    return model;
}

}  // namespace ecoc
