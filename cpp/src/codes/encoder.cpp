#include "ecoc/encoder.hpp"

#include <limits>
#include <optional>
#include <utility>

#include "codes/encoders/recipes.hpp"
#include "codes/registry.hpp"
#include "ecoc/limits.hpp"

namespace ecoc {
namespace {

enum class Needs { nothing, data };

struct BuiltIn {
    const char* name;
    recipes::Recipe (*read)(OptionReader&);
    Needs needs;
};

constexpr BuiltIn built_in[] = {
    {"ovr", recipes::ovr, Needs::nothing},
    {"ovo", recipes::ovo, Needs::nothing},
    {"random_dense", recipes::random_dense, Needs::nothing},
    {"random_sparse", recipes::random_sparse, Needs::nothing},
    {"discriminant", recipes::discriminant, Needs::data},
    {"forest", recipes::forest, Needs::data},
    {"exhaustive", recipes::exhaustive, Needs::nothing},
    {"ternary_complete", recipes::ternary_complete, Needs::nothing},
    {"ordinal", recipes::ordinal, Needs::nothing},
    {"hadamard", recipes::hadamard, Needs::nothing},
    {"bch", recipes::bch, Needs::nothing},
    {"optimized", recipes::optimized, Needs::nothing},
    {"similarity", recipes::similarity, Needs::data},
    {"ecoc_one", recipes::ecoc_one, Needs::data},
};

class BuiltInEncoder final : public Encoder {
public:
    BuiltInEncoder(const BuiltIn& kind, const Options& options) : kind_(kind) {
        OptionReader reader(title(), options);
        recipe_ = kind.read(reader);
        // Even where nothing is random, so that one loop can seed every encoder.
        seed_ =
            reader.optional_integer("random_state", 0, std::numeric_limits<std::int64_t>::max());
        reader.finish();
    }

    std::string name() const override { return kind_.name; }
    bool needs_data() const override { return kind_.needs == Needs::data; }

    Codebook create_codebook(const EncodingTask& task) const override {
        if (task.n_classes < 2 || task.n_classes > limits::max_classes)
            refuse("a code needs from 2 to " + std::to_string(limits::max_classes) +
                   " classes, not " + std::to_string(task.n_classes));
        if (needs_data() && !task.data)
            refuse(title() + " depends on the data: give it the training rows and their labels");
        if (needs_data() && task.data->n_classes() != task.n_classes)
            refuse("a code for " + std::to_string(task.n_classes) +
                   " classes was asked of data with " + std::to_string(task.data->n_classes()));
        EncodingTask seeded = task;
        if (seed_) seeded.seed = std::uint64_t(*seed_);
        return Codebook(recipe_(seeded), task.control);
    }

private:
    std::string title() const { return "the " + std::string(kind_.name) + " encoder"; }

    BuiltIn kind_;
    recipes::Recipe recipe_;
    std::optional<std::int64_t> seed_;
};

class FixedEncoder final : public Encoder {
public:
    explicit FixedEncoder(Codebook codebook) : codebook_(std::move(codebook)) {}

    std::string name() const override { return "fixed"; }

    Codebook create_codebook(const EncodingTask& task) const override {
        if (task.n_classes != codebook_.n_classes())
            refuse("the codebook has " + std::to_string(codebook_.n_classes()) +
                   " rows, but there are " + std::to_string(task.n_classes) +
                   " classes: it needs a row a class and a column a learner");
        return codebook_;
    }

private:
    Codebook codebook_;
};

std::vector<std::pair<std::string, EncoderFactory>> built_in_factories() {
    std::vector<std::pair<std::string, EncoderFactory>> factories;
    for (const BuiltIn& kind : built_in)
        factories.emplace_back(kind.name, [kind](const Options& options) {
            return std::make_shared<BuiltInEncoder>(kind, options);
        });
    return factories;
}

Registry<Encoder>& registry() {
    static Registry<Encoder> encoders("encoder", built_in_factories());
    return encoders;
}

}  // namespace

std::shared_ptr<const Encoder> fixed_encoder(Codebook codebook) {
    return std::make_shared<FixedEncoder>(std::move(codebook));
}

std::vector<std::string> encoder_names() { return registry().names(); }

void register_encoder(const std::string& name, EncoderFactory factory) {
    registry().add(name, std::move(factory));
}

std::shared_ptr<const Encoder> create_encoder(const std::string& name, const Options& options) {
    return registry().create(name, options);
}

}  // namespace ecoc
