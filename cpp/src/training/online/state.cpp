#include "training/online/state.hpp"

#include "base/memory.hpp"
#include "base/random.hpp"
#include "base/require.hpp"
#include "data/row_lists.hpp"

namespace ecoc {
namespace {

using namespace learners;

// A row that a column learns from costs the square of the features.
constexpr std::size_t most_full_features = 1024;
constexpr double most_full_bytes = 1 << 28;
constexpr std::size_t most_lesson_rows = 8192, most_lesson_values = 1 << 21;
// Past this, squares leave float32's range.
constexpr double largest_value = 1e15;

std::size_t values_a_row(const TrainingSet* rows, const RunningSpace& space) {
    const bool is_sparse = rows && rows->features().is_sparse() && !space.has_kernel();
    return is_sparse ? rows->features().n_values / rows->n_rows() : space.width();
}

void add_row(const TrainingSet& mapped, std::size_t row, double constant, bool lists_inputs,
             Lesson& lesson) {
    std::vector<double>& values = lesson.values;
    values.push_back(constant);
    if (!lists_inputs) {
        values.resize(values.size() + mapped.n_features());
        mapped.features().read_row(row, &values[values.size() - mapped.n_features()]);
        return;
    }
    lesson.inputs.push_back(0);
    mapped.features().for_each_entry(row, [&](std::size_t i, double value) {
        if (value == 0) return;
        lesson.inputs.push_back(std::uint32_t(i + 1));
        values.push_back(value);
    });
}

double least_kept_by(const Weights& pruned) {
    std::vector<double> least(pruned.n_outputs, HUGE_VAL);
    for (std::size_t i = 0; i < pruned.n_inputs; ++i)
        pruned.for_each_of_input(i, [&](std::size_t j, double weight) {
            least[j] = std::min(least[j], std::abs(weight));
        });
    std::sort(least.begin(), least.end());
    return least[(least.size() - 1) / 2];
}

}  // namespace

bool OnlineTrainer::State::has_room_for_full(std::size_t n_columns) const {
    return is_dense() && !space.can_widen() && space.width() <= most_full_features &&
           FullColumns::n_bytes(n_columns, space.width()) <= most_full_bytes;
}

void OnlineTrainer::State::begin(const CodeMatrix& first_code, const Model* trained) {
    const std::size_t L = first_code.n_columns;
    require_memory(double(first_code.n_classes) * double(L),
                   "learning " + std::to_string(L) + " columns chunk by chunk",
                   "use a shorter code");
    code = std::make_shared<CodeMatrix>(first_code.written_out());
    facts.owed.assign(2 * L, 0);
    const bool is_full = has_room_for_full(L);
    // A diagonal can't hold how an intercept makes up for the features' means.
    if (!is_full && !moments.is_sparse() && facts.fit_intercept) space.centre();
    Weights weights = trained ? space.unfold(*trained) : Weights();
    if (weights.n_sparse && !space.has_kernel()) facts.least_kept = least_kept_by(weights);
    if (is_full)
        columns =
            FullColumns(L, space.scaling(), weights.n_sparse ? weights.written_out() : weights);
    else
        columns = DiagonalColumns(L, space.scaling(), weights);
}

void OnlineTrainer::State::recall(const TrainingSet& ghosts, const Control& control) {
    teach(nullptr, &ghosts, plan_recall(*code, moments.weights()), control);
}

void OnlineTrainer::State::teach(const TrainingSet* rows, const TrainingSet* ghosts,
                                 const Rehearsal& plan, const Control& control) {
    const std::size_t n_rows = rows ? rows->n_rows() : 0;
    RowList order = every_row(n_rows + (ghosts ? ghosts->n_rows() : 0));
    Random(next_seed()).shuffle(order);
    const std::size_t step = std::clamp<std::size_t>(
        most_lesson_values / (1 + values_a_row(rows ? rows : ghosts, space)), 1, most_lesson_rows);
    const bool lists_inputs = std::holds_alternative<DiagonalColumns>(*columns);

    for (std::size_t first = 0; first < order.size(); first += step) {
        const std::size_t end = std::min(order.size(), first + step);
        RowList picked[2];  // of the rows, and of the ghosts
        for (std::size_t r = first; r < end; ++r)
            picked[order[r] >= n_rows].push_back(order[r] - (order[r] >= n_rows ? n_rows : 0));
        std::optional<TrainingSet> mapped[2];
        for (const std::size_t kind : {0u, 1u}) {
            if (picked[kind].empty()) continue;
            mapped[kind] = space.mapped((kind == 0 ? rows : ghosts)->subset(picked[kind]), control);
            require(mapped[kind]->largest_magnitude() < largest_value,
                    "a feature is larger than 1e15; standardize the features");
        }
        if (mapped[0] || facts.n_measured == 0) {
            const double length = median_length(mapped[!mapped[0]]->features());
            const auto count = double(picked[0].size());
            facts.n_measured += count;
            facts.row_length +=
                (length - facts.row_length) * (count ? count / facts.n_measured : 1);
        }

        Lesson lesson{*code, plan.shares, Loss(facts.loss), rows != nullptr, is_dense()};
        std::size_t n_taken[2] = {0, 0};
        for (std::size_t r = first; r < end; ++r) {
            const bool is_ghost = order[r] >= n_rows;
            const TrainingSet& source = *mapped[is_ghost];
            const std::size_t row = n_taken[is_ghost]++, start = lesson.values.size();
            add_row(source, row, facts.fit_intercept, lists_inputs, lesson);
            lesson.rows.push_back({start, lesson.values.size(), std::size_t(source.classes()[row]),
                                   facts.c * source.weight(row), is_ghost});
            require(lesson.rows.back().cost < 1e30, "C times a row's weight must be below 1e30");
        }
        std::visit([&](auto& kind) { kind.learn(lesson, control); }, *columns);
        if (control.progress) control.progress(end, order.size());
    }
}

std::uint64_t OnlineTrainer::State::next_seed() {
    return Random(facts.seed, facts.n_steps++).bits();
}

}  // namespace ecoc
