// The built-in decoders' names and options.
#include "codes/registry.hpp"

#include <utility>

#include "codes/decoders/plans.hpp"
#include "codes/option_reader.hpp"

namespace ecoc {
namespace {

using namespace decoders;

// Decoders that learn nothing are given empty evidence.
using Planner = std::function<Plan(const Codebook&, const Evidence&, const Control&)>;

struct Recipe {
    Planner planner;
    EvidenceKind kind = EvidenceKind::none;
    void (*check)(const Codebook&) = nullptr;
    ScoreKind score_kind = ScoreKind::as_planned;
    bool reads_only_own_columns = false;
};

class BuiltInDecoder final : public Decoder {
public:
    BuiltInDecoder(std::string name, Recipe recipe)
        : name_(std::move(name)), recipe_(std::move(recipe)) {}

    std::string name() const override { return name_; }
    EvidenceKind evidence_kind() const override { return recipe_.kind; }
    bool reads_only_own_columns() const override { return recipe_.reads_only_own_columns; }
    ScoreKind score_kind() const override { return recipe_.score_kind; }
    void check(const Codebook& codebook) const override {
        if (recipe_.check) recipe_.check(codebook);
    }

    Plan plan(const Codebook& codebook, const Evidence* evidence,
              const Control& control) const override {
        check(codebook);
        if (recipe_.kind == EvidenceKind::none) return recipe_.planner(codebook, {}, control);
        if (!evidence) refuse("the " + name_ + " decoder needs margins and classes to learn from");
        if (evidence->own_width > 0 && !reads_only_own_columns())
            refuse("the " + name_ + " decoder needs the margins of every column");
        evidence->validate(codebook.n_classes(), codebook.n_columns());
        return recipe_.planner(codebook, *evidence, control);
    }

private:
    std::string name_;
    Recipe recipe_;
};

std::pair<std::string, DecoderFactory> entry(const std::string& name,
                                             Recipe (*configure)(OptionReader&)) {
    return {name, [=](const Options& options) {
                OptionReader reader("the " + name + " decoder", options);
                Recipe recipe = configure(reader);
                reader.finish();
                return std::make_shared<BuiltInDecoder>(name, std::move(recipe));
            }};
}

MarginLoss read_loss(OptionReader& options) {
    return MarginLoss(options.choice("loss", std::size_t(MarginLoss::hinge),
                                     {"hamming", "linear", "hinge", "squared_hinge", "exponential",
                                      "logit", "binodeviance", "quadratic"}));
}

using PlanOfCode = Plan (*)(const Codebook&, const Control&);

template <PlanOfCode make, void (*check)(const Codebook&) = nullptr>
Recipe without_options(OptionReader&) {
    const auto planner = [](const Codebook& codebook, const Evidence&, const Control& control) {
        return make(codebook, control);
    };
    return {planner, EvidenceKind::none, check};
}

template <PlanOfCode make>
Recipe following_margins(OptionReader& options) {
    Recipe recipe = without_options<make>(options);
    recipe.score_kind = ScoreKind::margins;
    return recipe;
}

template <Plan (*make)(const Codebook&, MarginLoss, const Control&)>
Recipe with_loss(OptionReader& options) {
    const MarginLoss loss = read_loss(options);
    Recipe recipe{[=](const Codebook& codebook, const Evidence&, const Control& control) {
        return make(codebook, loss, control);
    }};
    if (loss == MarginLoss::linear || loss == MarginLoss::quadratic)
        recipe.score_kind = ScoreKind::margins;
    return recipe;
}

Recipe hamming(OptionReader& options) {
    const bool break_ties = options.flag("break_ties", false);
    return {[=](const Codebook& codebook, const Evidence&, const Control& control) {
        return hamming_plan(codebook, break_ties, control);
    }};
}

Recipe from_own_columns(Planner planner, EvidenceKind kind) {
    Recipe recipe{std::move(planner), kind};
    recipe.reads_only_own_columns = true;
    return recipe;
}

Recipe accuracy_weighted(OptionReader& options) {
    const MarginLoss loss = read_loss(options);
    const auto planner = [=](const Codebook& codebook, const Evidence& training,
                             const Control& control) {
        return accuracy_weighted_plan(codebook, loss, training, control);
    };
    return from_own_columns(planner, EvidenceKind::training);
}

Recipe probabilistic(OptionReader&) {
    return from_own_columns(probabilistic_plan, EvidenceKind::held_out);
}

Recipe learned(OptionReader& options) {
    const double c = options.real("C", 0.3, 1e-9, 1e9);
    std::optional<std::size_t> max_iterations;
    if (const auto given = options.optional_integer("max_iter", 1, 1'000'000))
        max_iterations = std::size_t(*given);
    const auto planner = [=](const Codebook& codebook, const Evidence& held_out,
                             const Control& control) {
        return learned_plan(codebook, held_out, c, max_iterations, control);
    };
    return {planner, EvidenceKind::held_out, check_learned, ScoreKind::log_odds};
}

Registry<Decoder>& registry() {
    static Registry<Decoder> instance(
        "decoder",
        {
            entry("hd", hamming),
            entry("ihd", without_options<inverse_hamming_plan, check_inverse_hamming>),
            entry("ed", following_margins<euclidean_plan>),
            entry("aed", following_margins<attenuated_euclidean_plan>),
            entry("llb", following_margins<linear_loss_plan>),
            entry("loss_based", with_loss<loss_based_plan>),
            entry("loss_weighted", with_loss<loss_weighted_plan>),
            entry("accuracy_weighted", accuracy_weighted),
            entry("laplacian", without_options<laplacian_plan>),
            entry("beta_density", without_options<beta_density_plan, check_beta_density>),
            entry("probabilistic", probabilistic),
            entry("learned", learned),
        });
    return instance;
}

}  // namespace

std::vector<std::string> decoder_names() { return registry().names(); }

void register_decoder(const std::string& name, DecoderFactory factory) {
    registry().add(name, std::move(factory));
}

std::shared_ptr<const Decoder> create_decoder(const std::string& name, const Options& options) {
    return registry().create(name, options);
}

}  // namespace ecoc
