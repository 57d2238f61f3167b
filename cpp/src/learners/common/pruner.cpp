// Dropping weights of size t adds noise of about t |x| to the margin of a row x, however many
// features the row has. So the automatic rule measures a weight against the length of a typical
// row, or against its feature's largest value if that is more.
#include "learners/common/pruner.hpp"

#include <cstring>

#include "base/memory.hpp"
#include "base/require.hpp"
#include "data/row_lists.hpp"

namespace ecoc::learners {
namespace {

constexpr double largest_dropped_effect = 0.1;
// A small C shrinks every margin, and spreads a column over many small weights.
// So only a share of the sum of the effects' squares may go.
constexpr double usual_dropped_share = 0.02;
// With thousands of classes, most of a strong column's small weights answer the rare words of
// single rows, and more can be spared.
constexpr std::size_t many_classes = 2000;
constexpr double dropped_share_of_many = 0.08;

// Grades of size, from 0 for the largest that may be dropped, with four to each halving.
constexpr std::uint32_t n_grades = 128;
constexpr int bits_within_a_grade = 21;

std::uint32_t rank_of(float size) {
    std::uint32_t bits;
    std::memcpy(&bits, &size, sizeof bits);
    return bits >> bits_within_a_grade;
}

// The largest threshold that keeps within both limits.
template <class SizeOf>
double automatic_threshold(std::size_t n, SizeOf size_of, bool has_many_classes) {
    const std::uint32_t top = rank_of(float(largest_dropped_effect));
    double squares[n_grades] = {}, total = 0, largest = 0;
    for (std::size_t p = 0; p < n; ++p) {
        const double size = size_of(p);
        total += size * size;
        largest = std::max(largest, size);
        if (size < largest_dropped_effect)
            squares[std::min(top - rank_of(float(size)), n_grades - 1)] += size * size;
    }
    const double share = std::max(
        usual_dropped_share, has_many_classes ? dropped_share_of_many * std::min(largest, 1.0) : 0);
    double dropped = 0;
    for (std::uint32_t grade = n_grades; grade-- > 0;) {
        if ((dropped += squares[grade]) <= share * total) continue;
        const std::uint32_t bits = grade == n_grades - 1 ? 0 : (top - grade) << bits_within_a_grade;
        float least;
        std::memcpy(&least, &bits, sizeof least);
        return least;
    }
    return largest_dropped_effect;
}

std::vector<double> largest_magnitudes(const Rows& rows) {
    std::vector<double> largest(rows.n_features);
    for (std::size_t row = 0; row < rows.n_rows; ++row)
        rows.for_each_entry(row, [&](std::size_t i, double value) {
            largest[i] = std::max(largest[i], std::abs(value));
        });
    return largest;
}

}  // namespace

Pruner::Pruner(const TrainingSet& data, const Pruning& pruning)
    : Pruner(pruning.is_automatic ? largest_magnitudes(data.features()) : std::vector<double>(),
             median_length(data.features()), data.n_classes(), pruning) {}

Pruner::Pruner(std::vector<double> largest, double typical_length, std::size_t n_classes,
               const Pruning& pruning)
    : threshold_(pruning.threshold), has_many_classes_(n_classes >= many_classes) {
    if (!pruning.is_automatic) return;
    reaches_ = std::move(largest);
    for (double& reach : reaches_) reach = std::max(reach, typical_length);
}

SparseColumn Pruner::kept(const SparseColumn& all) const {
    const auto size_of = [&](std::size_t p) {
        return std::abs(all.values[p]) * (reaches_.empty() ? 1 : reaches_[all.inputs[p]]);
    };
    const std::size_t n = all.values.size();
    const double threshold =
        reaches_.empty() ? threshold_ : automatic_threshold(n, size_of, has_many_classes_);
    SparseColumn column;
    for (std::size_t p = 0; p < n; ++p) {
        if (size_of(p) < threshold || all.values[p] == 0) continue;  // NaN stays, to be refused
        column.inputs.push_back(all.inputs[p]);
        column.values.push_back(all.values[p]);
    }
    column.inputs.shrink_to_fit();
    column.values.shrink_to_fit();
    return column;
}

void check_pruning(const Pruning& pruning) {
    require(is_finite(pruning.threshold) && pruning.threshold >= 0,
            "prune must be finite, and not negative");
}

void require_room_for_rest(const std::vector<SparseColumn>& columns, std::size_t n_done) {
    constexpr double bytes_a_weight = 40;  // here, in the model, and in its narrowed copies
    double n_kept = 0;
    for (std::size_t j = 0; j < n_done; ++j) n_kept += double(columns[j].inputs.size());
    const double n_expected = n_kept / double(n_done) * double(columns.size());
    require_memory(n_expected * bytes_a_weight,
                   "keeping about " + std::to_string(std::uint64_t(n_expected)) + " weights",
                   "raise prune, or leave it at \"auto\"");
}

}  // namespace ecoc::learners
