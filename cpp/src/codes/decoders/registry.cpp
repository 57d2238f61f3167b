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

class BuiltInDecoder final : public Decoder {
public:
    BuiltInDecoder(std::string name, EvidenceKind kind, Planner planner)
        : name_(std::move(name)), kind_(kind), planner_(std::move(planner)) {}

    std::string name() const override { return name_; }
    EvidenceKind evidence_kind() const override { return kind_; }

    Plan plan(const Codebook& codebook, const Evidence* evidence,
              const Control& control) const override {
        if (kind_ == EvidenceKind::none) return planner_(codebook, {}, control);
        if (!evidence) refuse("the " + name_ + " decoder needs margins and classes to learn from");
        evidence->validate(codebook.n_classes(), codebook.n_columns());
        return planner_(codebook, *evidence, control);
    }

private:
    std::string name_;
    EvidenceKind kind_;
    Planner planner_;
};

std::pair<std::string, DecoderFactory> entry(const std::string& name, EvidenceKind kind,
                                             Planner (*configure)(OptionReader&)) {
    return {name, [=](const Options& options) {
                OptionReader reader("the " + name + " decoder", options);
                Planner planner = configure(reader);
                reader.finish();
                return std::make_shared<BuiltInDecoder>(name, kind, std::move(planner));
            }};
}

MarginLoss read_loss(OptionReader& options) {
    return MarginLoss(options.choice("loss", std::size_t(MarginLoss::hinge),
                                     {"hamming", "linear", "hinge", "squared_hinge", "exponential",
                                      "logit", "binodeviance", "quadratic"}));
}

template <Plan (*make)(const Codebook&, const Control&)>
Planner interruptible(OptionReader&) {
    return [](const Codebook& codebook, const Evidence&, const Control& control) {
        return make(codebook, control);
    };
}

template <Plan (*make)(const Codebook&, MarginLoss, const Control&)>
Planner with_loss(OptionReader& options) {
    return [loss = read_loss(options)](const Codebook& codebook, const Evidence&,
                                       const Control& control) {
        return make(codebook, loss, control);
    };
}

Planner hamming(OptionReader& options) {
    const bool break_ties = options.flag("break_ties", false);
    return [=](const Codebook& codebook, const Evidence&, const Control& control) {
        return hamming_plan(codebook, break_ties, control);
    };
}

Planner accuracy_weighted(OptionReader& options) {
    const MarginLoss loss = read_loss(options);
    return [=](const Codebook& codebook, const Evidence& training, const Control& control) {
        return accuracy_weighted_plan(codebook, loss, training, control);
    };
}

Planner probabilistic(OptionReader&) { return probabilistic_plan; }

Planner learned(OptionReader& options) {
    const double c = options.real("C", 0.3, 1e-9, 1e9);
    std::optional<std::size_t> max_iterations;
    if (const auto given = options.optional_integer("max_iter", 1, 1'000'000))
        max_iterations = std::size_t(*given);
    return [=](const Codebook& codebook, const Evidence& held_out, const Control& control) {
        return learned_plan(codebook, held_out, c, max_iterations, control);
    };
}

Registry<Decoder>& registry() {
    constexpr EvidenceKind none = EvidenceKind::none;
    static Registry<Decoder> instance(
        "decoder", {
                       entry("hd", none, hamming),
                       entry("ihd", none, interruptible<inverse_hamming_plan>),
                       entry("ed", none, interruptible<euclidean_plan>),
                       entry("aed", none, interruptible<attenuated_euclidean_plan>),
                       entry("llb", none, interruptible<linear_loss_plan>),
                       entry("loss_based", none, with_loss<loss_based_plan>),
                       entry("loss_weighted", none, with_loss<loss_weighted_plan>),
                       entry("accuracy_weighted", EvidenceKind::training, accuracy_weighted),
                       entry("laplacian", none, interruptible<laplacian_plan>),
                       entry("beta_density", none, interruptible<beta_density_plan>),
                       entry("probabilistic", EvidenceKind::held_out, probabilistic),
                       entry("learned", EvidenceKind::held_out, learned),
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
