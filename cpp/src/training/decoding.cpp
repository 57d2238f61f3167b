#include "ecoc/decoding.hpp"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include "base/require.hpp"
#include "codes/decoders/calibration.hpp"
#include "codes/decoders/plans.hpp"
#include "data/row_lists.hpp"
#include "training/hit_rates.hpp"

namespace ecoc {
namespace {

// A curve has seven slopes, which a few thousand rows settle.
std::size_t calibration_rows(std::size_t n_classes) {
    constexpr std::size_t most_scores = std::size_t{1} << 21;
    return std::clamp<std::size_t>(most_scores / n_classes, 256, 4000);
}

Evidence select_rows(const Evidence& evidence, const RowList& rows) {
    return {pick_rows(evidence.margins, rows, evidence.margins.size() / evidence.classes.size()),
            pick(evidence.classes, rows),
            evidence.weights.empty() ? evidence.weights : pick(evidence.weights, rows),
            evidence.own_width};
}

void centre_scores(Plan& plan) {
    const double share = 1 / double(plan.n_classes());
    const double mean = share * std::accumulate(plan.constant.begin(), plan.constant.end(), 0.0);
    for (double& constant : plan.constant) constant -= mean;
    for (Term& term : plan.terms) {
        term.shared.assign(plan.n_columns, 0);
        for (std::size_t p = 0; p < term.columns.size(); ++p)
            term.shared[term.columns[p]] -= share * term.coefficients[p];
    }
}

Plan plan_for_model(const Decoder& decoder, const Codebook& codebook, const Evidence* evidence,
                    Control control) {
    control.progress = {};  // it counts the folds' training
    if (decoder.score_kind() == ScoreKind::margins)
        if (auto own = decoders::own_margin_plan(codebook, control)) return std::move(*own);
    Plan plan = decoder.plan(codebook, evidence, control);
    if (decoder.score_kind() == ScoreKind::log_odds) centre_scores(plan);
    return plan;
}

struct Decoding {
    std::string name;
    Plan plan;
    Evidence held_out_scores;  // only for probabilities
};

Decoding fit_decoder(const Decoder& decoder, const Codebook& codebook,
                     const DecodingSettings& settings, EvidenceSource* evidence,
                     const Control& control) {
    const EvidenceKind kind = decoder.evidence_kind();
    if (!evidence && kind != EvidenceKind::none)
        refuse("the decoder \"" + decoder.name() + "\" learns from labelled rows, and got none");
    require(evidence || !settings.probability,
            "probabilities are calibrated on labelled rows, and got none");
    decoder.check(codebook);

    const Codebook* own = decoder.reads_only_own_columns() ? &codebook : nullptr;
    const Evidence* rows = nullptr;
    if (kind == EvidenceKind::training) rows = &evidence->training(control, own);
    if (kind == EvidenceKind::held_out) rows = &evidence->held_out(settings, control, own);
    Decoding fitted{decoder.name(), plan_for_model(decoder, codebook, rows, control), {}};
    if (!settings.probability) return fitted;

    // A plan is overconfident on the rows that it learnt from, so another scores each fold.
    const auto plan_fold = [&](const RowList& kept) {
        if (kind != EvidenceKind::held_out) return fitted.plan;
        const Evidence known = select_rows(*rows, kept);
        return plan_for_model(decoder, codebook, &known, control);
    };
    fitted.held_out_scores = evidence->held_out_scores(
        plan_fold, calibration_rows(codebook.n_classes()), settings, control);
    return fitted;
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
    const std::size_t K = codebook.n_classes();
    Decoding chosen = fit_decoder(decoder, codebook, settings, evidence, control);
    decoders::Calibration found{0, {}};
    if (settings.probability) {
        const HitRates holder(chosen.held_out_scores, K);
        if (settings.challenger && holder.can_be_beaten()) {
            Decoding other =
                fit_decoder(*settings.challenger, codebook, settings, evidence, control);
            if (HitRates(other.held_out_scores, K).clearly_beats(holder)) chosen = std::move(other);
        }
        found = decoders::calibrate(chosen.held_out_scores, K, control);
    }
    model.plan = std::move(chosen.plan);
    model.decoder = std::move(chosen.name);
    model.costs = settings.costs;
    model.inverse_temperature = found.inverse_temperature;
    model.curve = std::move(found.curve);
    model.validate();
    return model;
}

}  // namespace ecoc
