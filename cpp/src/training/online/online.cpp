#include "base/require.hpp"
#include "data/class_totals.hpp"
#include "ecoc/automatic.hpp"
#include "ecoc/census.hpp"
#include "ecoc/decoding.hpp"
#include "features/scaling.hpp"
#include "learners/common/pruner.hpp"
#include "training/online/growth.hpp"
#include "training/online/state.hpp"

namespace ecoc {
namespace {

using namespace learners;

constexpr std::uint32_t state_version = 1;
// Pairs of more would outgrow their room after a few new classes.
constexpr std::size_t most_paired_features = 256;
constexpr std::size_t columns_a_block = 16;

template <class Facts>
Facts facts_of(const OnlineSettings& settings, std::string encoder) {
    LearnerSettings{settings.c, settings.c}.validate();
    return {std::uint32_t(settings.loss), settings.c, settings.fit_intercept, settings.seed,
            std::move(encoder)};
}

CodeMatrix code_by(const Encoder& encoder, std::size_t n_classes, std::uint64_t seed) {
    if (encoder.needs_data())
        refuse("the encoder \"" + encoder.name() +
               "\" makes its code from all the rows, so it can't begin with a chunk of them");
    return encoder.create_codebook({n_classes, nullptr, {}, seed, host_control()}).code();
}

// The automatic rule drops a share of a column each time, and would wear a model away over many
// updates. So weights also stay if they are no smaller than `least`, unless that is 0.
SparseColumn kept_of(const SparseColumn& all, const Pruner& pruner, double least) {
    SparseColumn kept = pruner.kept(all), more;
    if (least == 0) return kept;
    for (std::size_t p = 0, next = 0; p < all.inputs.size(); ++p) {
        const bool is_kept = next < kept.inputs.size() && kept.inputs[next] == all.inputs[p];
        next += is_kept;
        if (!is_kept && std::abs(all.values[p]) < least) continue;
        more.inputs.push_back(all.inputs[p]);
        more.values.push_back(all.values[p]);
    }
    return more;
}

// Whether fit would prune a model of this shape.
bool is_large(const RunningSpace& space, const ClassMoments& moments) {
    if (!moments.is_sparse() || space.has_kernel()) return false;
    Census shape;  // of sparse rows, since it counts no values
    shape.n_rows = 1, shape.n_features = space.width();
    shape.class_rows.resize(moments.n_classes());
    FeatureSettings features;
    features.n_indicators = space.n_indicators();
    return auto_prunes(shape, features);
}

}  // namespace

OnlineTrainer::OnlineTrainer(State state) : state_(std::make_shared<State>(std::move(state))) {}

OnlineTrainer::OnlineTrainer(const TrainingSet& first_rows, const OnlineSettings& settings,
                             const Encoder* encoder, const Control& control) {
    const std::size_t K = first_rows.n_classes();
    // Refused before a kernel is fitted.
    std::optional<CodeMatrix> code;
    if (encoder) code = code_by(*encoder, K, settings.seed);
    State state{facts_of<State::Facts>(settings, encoder ? encoder->name() : ""),
                {K, first_rows.n_features(), first_rows.features().is_sparse()},
                {first_rows, settings.features, control}};
    if (!encoder) {
        constexpr std::size_t most_paired_classes = 100;
        const bool takes_pairs =
            K <= most_paired_classes && !settings.features.kernel &&
            (!first_rows.features().is_sparse() || settings.features.n_indicators > 0) &&
            state.space.width() <= most_paired_features && state.has_room_for_full(K * (K - 1) / 2);
        state.facts.encoder = takes_pairs ? "ovo" : "ovr";
        code = code_by(*create_encoder(state.facts.encoder), K, settings.seed);
    }
    state.begin(*code, nullptr);
    *this = OnlineTrainer(std::move(state));
}

OnlineTrainer::OnlineTrainer(const Model& trained, const ClassMoments& moments,
                             const OnlineSettings& settings, const Control& control) {
    trained.validate();
    require(!trained.is_folded && trained.codebook.n_columns == trained.weights.n_outputs,
            "a model can go on learning only while its outputs are its codebook's margins");
    require(moments.n_classes() == trained.codebook.n_classes &&
                moments.n_features() == trained.n_table_inputs(),
            "the moments are of other classes or features than the model");
    // Repeated updates of one model mustn't meet the same ghosts.
    double total = 0;
    for (const double weight : moments.weights()) total += weight;
    const auto n_steps = std::uint64_t(std::min(total, 1e18));
    const auto ghosts =
        moments.ghosts(std::vector<double>(moments.n_classes(), 1.0), n_steps, control);
    require(ghosts.has_value(), "the moments are of no rows");
    State state{facts_of<State::Facts>(settings, trained.encoder),
                moments,
                {trained, *ghosts, settings.features, control}};
    state.facts.n_steps = n_steps;
    state.begin(trained.codebook, &trained);
    state.recall(*ghosts, control);
    *this = OnlineTrainer(std::move(state));
}

OnlineTrainer OnlineTrainer::learned(const TrainingSet& chunk, const Control& control) const {
    const TrainingSet rows = without_weightless_rows(chunk);
    State state = *state_;
    auto moments = state_->moments.with_rows(rows, {}, control);
    require(moments.has_value(), "the features vary by more than 1e38, or their weights do");
    const Rehearsal plan = plan_rehearsal(*state.code, state.moments.weights(),
                                          ClassTotals(rows).weights, state.facts.owed);
    const auto ghosts = state.moments.ghosts(plan.ghost_shares, state.next_seed(), control);
    state.moments = std::move(*moments);

    if (const auto places = state.space.observe(rows))
        std::get<DiagonalColumns>(*state.columns).widen(*places, state.space.width());
    std::visit(
        [&](auto& columns) {
            columns.rescale(state.space.scaling(), state.facts.fit_intercept);
            columns.loosen(plan.loosened, plan.forgotten_share);
        },
        *state.columns);
    state.teach(&rows, ghosts ? &*ghosts : nullptr, plan, control);
    return OnlineTrainer(std::move(state));
}

OnlineTrainer OnlineTrainer::with_classes(const std::vector<std::int32_t>& sources,
                                          const Encoder* encoder) const {
    const std::vector<double> weights = state_->moments.weights();
    std::vector<std::int32_t> kept;
    std::copy_if(sources.begin(), sources.end(), std::back_inserter(kept),
                 [](std::int32_t k) { return k >= 0; });
    require(rises(kept) && (kept.empty() || std::size_t(kept.back()) < weights.size()),
            "the old classes must keep their order");
    if (kept.size() == sources.size() && kept.size() == weights.size()) return *this;

    State state = *state_;
    state.moments = state.moments.with_classes(sources);
    const std::string& name = state.facts.encoder;
    if (std::count_if(weights.begin(), weights.end(), [](double w) { return w > 0; }) < 2) {
        const auto named = encoder ? nullptr : create_encoder(name);
        state.begin(code_by(encoder ? *encoder : *named, sources.size(), state.facts.seed),
                    nullptr);
        return OnlineTrainer(std::move(state));
    }

    require(kept.size() == weights.size(), "a class can't be left out once columns have learned");
    const auto [origins, signs] = column_origins(name, sources);
    const CodeMatrix code = code_by(*create_encoder(name), sources.size(), 0);
    state.code = std::make_shared<CodeMatrix>(code.written_out());
    state.facts.owed.assign(2 * origins.size(), 0);
    for (std::size_t place = 0; place < 2 * origins.size(); ++place)
        if (const int sign = signs[place / 2])
            state.facts.owed[place] =
                state_->facts.owed[2 * origins[place / 2] + ((place % 2 == 1) == (sign > 0))];
    std::visit([&, &from = origins, &by = signs](auto& columns) { columns.regroup(from, by); },
               *state.columns);
    return OnlineTrainer(std::move(state));
}

Model OnlineTrainer::model(const Decoder* decoder, const Pruning& pruning,
                           const Control& control) const {
    const auto& [facts, moments, space, code, columns] = *state_;
    const std::size_t L = code->n_columns, d = space.width();
    check_pruning(pruning);
    require(pruning.threshold == 0 || !space.has_kernel(), "a kernel's weights can't be pruned");
    std::optional<Pruner> pruner;
    if (pruning.is_automatic ? facts.least_kept > 0 || is_large(space, moments)
                             : pruning.threshold > 0) {
        std::vector<double> reaches;
        for (std::size_t i = 0; pruning.is_automatic && i < d; ++i)
            reaches.push_back(space.reach(i));
        pruner.emplace(std::move(reaches), facts.row_length, code->n_classes, pruning);
    }

    const std::vector<double> sides = side_weights(*code, moments.weights());
    ColumnWeights weights = pruner ? ColumnWeights::pruned(L, d) : ColumnWeights(L, d);
    const auto fill_block = [&](const auto& source, std::size_t first) {
        const std::size_t count = std::min(columns_a_block, L - first);
        const std::vector<double> block = source.weights(first, count);
        require(all_finite(block), "the weights overflowed; standardize the features, or lower C");
        for (std::size_t j = first; j < first + count; ++j) {
            const double* own = block.data() + (j - first) * (d + 1) + 1;
            double& intercept = weights.intercept[j] = own[-1];
            const bool has_negative = sides[2 * j] > 0, has_positive = sides[2 * j + 1] > 0;
            if (!has_negative || !has_positive) {  // it answers with the side that it has seen
                intercept = has_positive - has_negative;
                continue;
            }
            const Scaling& scaling = source.scaling_of(j);
            for (std::size_t i = 0; !pruner && i < d; ++i)
                fold_scaling(scaling, i, weights.coef[j * d + i] = own[i], intercept);
            if (!pruner) continue;
            SparseColumn all;
            for (std::uint32_t i = 0; i < d; ++i)
                if (own[i] != 0) all.inputs.push_back(i), all.values.push_back(own[i]);
            SparseColumn& kept = weights.sparse[j] =
                kept_of(all, *pruner, pruning.is_automatic ? state_->facts.least_kept : 0);
            for (std::size_t p = 0; p < kept.inputs.size(); ++p)
                fold_scaling(scaling, kept.inputs[p], kept.values[p], intercept);
        }
    };
    parallel_for((L - 1) / columns_a_block + 1, control, [&](std::size_t block, Worker& worker) {
        worker.checkpoint();
        std::visit([&](const auto& source) { fill_block(source, block * columns_a_block); },
                   *state_->columns);
    });

    Model model = space.fold(std::move(weights));
    model.codebook = *code;
    model.encoder = facts.encoder;
    const Choice choice = auto_decoder(facts.encoder);
    const auto chosen = decoder ? nullptr : create_decoder(choice.name, choice.options);
    return with_decoder(std::move(model), decoder ? *decoder : *chosen, {}, nullptr, control);
}

const ClassMoments& OnlineTrainer::moments() const { return state_->moments; }

const std::string& OnlineTrainer::encoder_name() const { return state_->facts.encoder; }

std::string OnlineTrainer::serialize() const {
    file::Writer out;
    out.put(state_version);
    State::Facts::for_each_field(state_->facts, putting(out));
    out.put(state_->moments.serialize());
    state_->space.write(out);
    putting(out)(state_->code->entries, std::uint32_t(state_->columns->index()));
    std::visit([&](const auto& columns) { columns.write(out); }, *state_->columns);
    return std::move(out.bytes);
}

OnlineTrainer OnlineTrainer::deserialize(std::string_view bytes, const Control& control) {
    file::Reader in = reader_of(bytes);
    if (in.get<std::uint32_t>() != state_version)
        throw ModelFileError(ModelFileError::Kind::newer, "it learns in another way");
    State::Facts facts{};
    State::Facts::for_each_field(facts, getting(in));
    State state{std::move(facts), ClassMoments::deserialize(in.get<std::string>()), {in, control}};

    CodeMatrix code;
    in.get(code.entries);
    code.n_classes = state.moments.n_classes();
    const std::size_t L = code.n_columns = state.facts.owed.size() / 2;
    expect_sound(L > 0 && code.entries.size() == code.n_classes * L);
    state.code = std::make_shared<CodeMatrix>(std::move(code));
    if (in.get<std::uint32_t>() == 0)
        state.columns = FullColumns(in, L, state.space.scaling());
    else
        state.columns = DiagonalColumns(in, L, state.space.scaling());
    return OnlineTrainer(std::move(state));
}

}  // namespace ecoc
