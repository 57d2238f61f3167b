#include "training/budget.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "base/progress.hpp"
#include "base/require.hpp"
#include "data/row_lists.hpp"
#include "ecoc/predictor.hpp"

namespace ecoc {
namespace {

constexpr std::size_t fewest_landmarks = 8, fewest_projections = 2;
constexpr std::size_t pilot_rows_a_class = 10;

ModelShape shape_of(const Model& model) {
    return {Precision::int8, model.n_kept_features(), model.weights.n_outputs,
            model.kernel ? model.kernel->n_landmarks() : 0,
            model.kernel ? model.kernel->projection.n_outputs : 0};
}

TrainingSet few_rows_of(const TrainingSet& data) {
    RowList rows, n_taken(data.n_classes());
    for (std::size_t row = 0; row < data.n_rows(); ++row)
        if (n_taken[std::size_t(data.classes()[row])]++ < pilot_rows_a_class) rows.push_back(row);
    return data.subset(rows);
}

[[noreturn]] void refuse_budget(std::uint64_t max_bytes, std::uint64_t least) {
    refuse("no model of these settings fits max_bytes=" + std::to_string(max_bytes) +
           "; the least that would do is " + std::to_string(least));
}

}  // namespace

Budget::Budget(const LinearMulticlassMachine& machine, const TrainingSet& data, Control control)
    : data_(data),
      control_(without_progress(std::move(control))),
      max_bytes_(machine.settings_.max_bytes),
      table_bytes_(machine.settings_.table_bytes) {
    const FeatureSettings& features = machine.settings_.features;
    if (features.drops_unused()) n_kept_ = kept_features(data).size();
    const std::size_t width = n_kept_ ? n_kept_ : data.n_features(), K = data.n_classes();
    if (const auto& given = features.kernel) {
        const RbfKernel kernel = given->settled(data);
        least_ = usual_ = {std::min(kernel.n_landmarks, data.n_rows()),
                           kernel.is_learned ? std::min(kernel.n_projections, width) : 0};
        if (!given->n_landmarks)
            least_.n_landmarks = std::min(usual_.n_landmarks, fewest_landmarks);
        if (!given->n_projections)
            least_.n_projections = std::min(usual_.n_projections, fewest_projections);
    }

    codes_.push_back({machine.settled(data)});
    if (machine.strategy_.encoder_) return;
    // A linear decoder is folded into the weights where the code has more columns than classes.
    if (!features.kernel && auto_challenger("random_dense", K, width))
        add_code(machine, {"random_dense"}, "learned");
    const Encoder& usual = codes_.front().machine.strategy_.encoder();
    if (usual.name() == "ovo") add_code(machine, {"ovr"}, "llb");
    for (std::size_t length = std::min<std::size_t>(K / 2, 1024);
         double(length) >= 2 * std::log2(K); length /= 2)
        add_code(machine, {"similarity", {{"n_columns", std::int64_t(length)}}}, "llb");
}

void Budget::add_code(const LinearMulticlassMachine& machine, const Choice& encoder,
                      const char* decoder) {
    ECOCStrategy& strategy = codes_.emplace_back(Code{machine}).machine.strategy_;
    strategy.encoder_ = create_encoder(encoder.name, encoder.options);
    if (!strategy.decoder_) strategy.decoder_ = create_decoder(decoder);
}

LinearMulticlassMachine Budget::choose() {
    chosen_ = 0;
    if (bytes(codes_[0], usual_) <= max_bytes_) return machine_of(codes_[0], usual_);

    std::vector<std::vector<Sizes>> fitting;
    std::size_t n_fitting = 0;
    std::uint64_t least = UINT64_MAX;
    for (Code& code : codes_) {
        n_fitting += fitting.emplace_back(largest_sizes(code)).size();
        if (bytes(code, least_) < least) {
            least = bytes(code, least_);
            chosen_ = std::size_t(&code - codes_.data());
        }
    }
    if (n_fitting == 0) {
        // Where the plan's size depends on the rows, only training tells it to the byte.
        const LinearMulticlassMachine smallest = machine_of(codes_[chosen_], least_);
        const ECOCStrategy& strategy = smallest.strategy_;
        if (strategy.encoder().needs_data() ||
            strategy.decoder().evidence_kind() != EvidenceKind::none)
            least = measure(codes_[chosen_], smallest.train(data_, control_));
        if (least > max_bytes_) refuse_budget(max_bytes_, least);
        if (++n_last_tries_ > 1) refuse_budget(max_bytes_, bytes(codes_[chosen_], least_));
        return smallest;
    }

    // Accuracy rises and then falls along each list, so a search ends at the first fall.
    Sizes best;
    double most_hits = -1;
    for (std::size_t c = 0; c < codes_.size(); ++c) {
        double last_hits = -1;
        for (const Sizes sizes : fitting[c]) {
            const double hits = n_fitting > 1 ? held_out_hits(machine_of(codes_[c], sizes)) : 0;
            if (hits < last_hits) break;
            last_hits = hits;
            if (hits <= most_hits) continue;
            most_hits = hits;
            chosen_ = c;
            best = sizes;
        }
        if (!fitting[c].empty() && chosen_ != c) break;
    }
    return machine_of(codes_[chosen_], best);
}

bool Budget::admits(const Model& trained) {
    return measure(codes_[chosen_], trained) <= max_bytes_;
}

void Budget::require_fit(const Model& trained, const MachineSettings& settings,
                         const Control& control) {
    const std::uint64_t n_bytes =
        compile(trained, Precision::int8, control).n_bytes() + settings.table_bytes;
    if (n_bytes > settings.max_bytes) refuse_budget(settings.max_bytes, n_bytes);
}

// The figures only ever grow, so a choice that didn't fit is never made again.
std::uint64_t Budget::measure(Code& code, const Model& trained) const {
    const Model narrow = compile(trained, Precision::int8, control_);
    const std::uint64_t placed = shape_of(narrow).n_bytes() + 4 * narrow.input.features.size();
    code.n_outputs = std::max<std::uint64_t>(code.n_outputs, narrow.weights.n_outputs);
    code.other_bytes = std::max(code.other_bytes, narrow.n_bytes() - placed);
    return narrow.n_bytes() + table_bytes_;
}

// A plan's size depends little on the rows, so a linear model of a few of them tells it.
std::uint64_t Budget::bytes(Code& code, Sizes sizes) const {
    if (code.n_outputs == 0) {
        LinearMulticlassMachine pilot = machine_of(code, sizes);
        pilot.settings_.features = {false, {}, true};
        if (pilot.settings_.trial_learner) pilot.learner_ = pilot.settings_.trial_learner;
        measure(code, pilot.train(few_rows_of(data_), control_));
    }
    const ModelShape shape{Precision::int8, n_kept_ ? n_kept_ : data_.n_features(), code.n_outputs,
                           sizes.n_landmarks, sizes.n_projections};
    return shape.n_bytes() + 4 * n_kept_ + code.other_bytes + table_bytes_;
}

// For fewer and fewer projections, the most landmarks that fit.
std::vector<Budget::Sizes> Budget::largest_sizes(Code& code) const {
    std::vector<Sizes> found;
    for (Sizes sizes = usual_;;
         sizes.n_projections = std::max(least_.n_projections, sizes.n_projections * 3 / 4)) {
        sizes.n_landmarks = usual_.n_landmarks;
        while (sizes.n_landmarks > least_.n_landmarks && bytes(code, sizes) > max_bytes_)
            --sizes.n_landmarks;
        const bool fits = bytes(code, sizes) <= max_bytes_;
        if (fits) found.push_back(sizes);
        if ((fits && sizes.n_landmarks == usual_.n_landmarks) ||
            sizes.n_projections == least_.n_projections)
            return found;
    }
}

LinearMulticlassMachine Budget::machine_of(const Code& code, Sizes sizes) const {
    LinearMulticlassMachine machine = code.machine;
    machine.settings_.max_bytes = 0;
    machine.settings_.try_narrowing = false;
    if (auto& kernel = machine.settings_.features.kernel) {
        kernel->n_landmarks = sizes.n_landmarks;
        kernel->n_projections = sizes.n_projections;
    }
    return machine;
}

// The weight of the rows that it gets right, of a fifth that it doesn't train on.
double Budget::held_out_hits(LinearMulticlassMachine machine) const {
    machine.settings_.on_dominant_feature = {};
    machine.settings_.decoding = {};
    const auto folds = stratified_folds(data_.classes(), 5, machine.settings_.seed);
    RowList kept, held;
    for (std::size_t row = 0; row < folds.size(); ++row)
        (folds[row] == 0 ? held : kept).push_back(row);
    if (held.empty()) return 0;
    const TrainingSet judged = data_.subset(held);
    const Predictor predictor(
        compile(machine.train(data_.subset(kept), control_), Precision::int8, control_));
    const std::vector<std::int32_t> labels = predictor.predict(judged.features(), control_);
    double hits = 0;
    for (std::size_t r = 0; r < held.size(); ++r)
        if (labels[r] == judged.classes()[r]) hits += judged.weight(r);
    return hits;
}

}  // namespace ecoc
