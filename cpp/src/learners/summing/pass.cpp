#include <algorithm>
#include <numeric>
#include <optional>

#include "base/require.hpp"
#include "data/row_lists.hpp"
#include "learners/common/solvers.hpp"
#include "learners/summing/stretch_sums.hpp"

namespace ecoc {
namespace {

using namespace learners;

std::size_t parts(std::size_t whole, std::size_t size) { return (whole + size - 1) / size; }

// Where each column's numbers begin, and then their count.
Indices starts_of(const Pass& pass, std::size_t (*size_of)(std::size_t, bool)) {
    require(pass.probes.size() == pass.columns.n_columns, "a pass needs a probe for each column");
    Indices starts{0};
    for (const Probe& probe : pass.probes) {
        for (const Vector* vector : {&probe.weights, &probe.step, &probe.past_weights})
            require(vector->size() == pass.n_features + 1 ||
                        (vector->empty() && vector != &probe.weights),
                    "a probe needs a weight for each feature, and an intercept");
        starts.push_back(starts.back() + size_of(pass.n_features, probe.sampling_rate > 0));
    }
    return starts;
}

// About what stays in the cache from column to column, unless a column's sums would then cost more
// to clear and add than to find. It never depends on the threads.
std::size_t rows_a_stretch(const Rows& rows) {
    constexpr std::size_t cached_values = 1 << 17, rows_a_weight = 16, values_a_weight = 16;
    const std::size_t d = rows.n_features;
    const std::size_t row_values = row_size(rows) + 4;
    const std::size_t for_hessians = has_whole_hessians(d) ? rows_a_weight * d : 0;
    const std::size_t fewest =
        std::max(for_hessians, std::max(cached_values, values_a_weight * d) / row_values + 1);
    const std::size_t n_stretches = std::max<std::size_t>(rows.n_rows / fewest, 1);
    return parts(rows.n_rows, n_stretches);
}

}  // namespace

std::size_t Pass::n_sums() const { return starts_of(*this, n_column_sums).back(); }

void Pass::add_sums(const TrainingSet& chunk, double* sums, const Control& control) const {
    require(chunk.n_features() == n_features, "the chunks have different numbers of features");
    check_problem(chunk, columns, nullptr, settings, true);
    const Indices starts = starts_of(*this, n_column_sums);
    const std::size_t n = chunk.n_rows(), L = probes.size(),
                      step = rows_a_stretch(chunk.features());
    const std::size_t n_threads = std::max<std::size_t>(control.n_threads, 1);
    const std::size_t n_stretches = parts(n, step);
    const std::size_t n_together =
        chunk.features().is_sparse()
            ? std::clamp<std::size_t>(parts(L, parts(n_threads, n_stretches)), 1, columns_together)
            : 1;
    const std::size_t n_groups = parts(L, n_together);

    std::vector<OrderedSums> totals(L);
    for (std::size_t j = 0; j < L; ++j)
        totals[j].point_at(sums + starts[j], starts[j + 1] - starts[j]);
    std::vector<std::optional<StretchSums>> rooms(n_threads);
    parallel_for(n_stretches * n_groups, control, [&](std::size_t task, Worker& worker) {
        const std::size_t stretch = task / n_groups, first = task % n_groups * n_together;
        auto& room = rooms[worker.index()];
        if (!room) room.emplace(*this, chunk);
        room->add({first, std::min(L, first + n_together)}, stretch,
                  {stretch * step, std::min(n, (stretch + 1) * step)}, totals.data(), worker);
    });
}

std::vector<double> Pass::condense(const std::vector<const double*>& terms,
                                   const Control& control) const {
    require(!terms.empty(), "there are no sums to condense");
    const Indices starts = starts_of(*this, n_column_sums), ends = starts_of(*this, n_findings);
    const std::size_t width = n_features + 1;
    Vector findings(ends.back());
    std::vector<Cholesky> factors(std::max<std::size_t>(control.n_threads, 1));
    parallel_for(probes.size(), control, [&](std::size_t j, Worker& worker) {
        double* const found = findings.data() + ends[j];
        const auto total = [&](std::size_t at, std::size_t count, double* to) {
            std::copy_n(terms[0] + at, count, to);
            for (std::size_t t = 1; t < terms.size(); ++t)
                vector_kernels().add_multiple(terms[t] + at, 1, to, count);
        };
        total(starts[j], ends[j + 1] - ends[j], found);
        if (probes[j].sampling_rate == 0) return;
        Tally tally = Tally::read(found);
        const double* const resultant = found + tally_size;
        double* const step = found + tally_size + width;  // or the diagonal
        if (!has_whole_hessians(n_features)) {
            tally.trace = std::accumulate(step, step + width, 0.0);
            return tally.write(found);
        }
        Cholesky& factor = factors[worker.index()];
        factor.reset(width);
        for (std::size_t i = 0, at = starts[j] + tally_size + width; i < width; at += width - i++) {
            total(at, width - i, factor.row(i) + i);
            tally.trace += factor.row(i)[i];
            step[i] = resultant[i] - probes[j].weights[i];
        }
        tally.write(found);
        factor.factor(1, worker);
        factor.solve_lower(step);
        factor.solve_upper(step);
    });
    return findings;
}

Pass Pass::part(std::size_t first, std::size_t last) const {
    require(first <= last && last <= probes.size(), "a pass has no such columns");
    Indices chosen(last - first);
    std::iota(chosen.begin(), chosen.end(), first);
    return {loss,
            settings,
            n_features,
            columns.select_columns(chosen),
            {probes.data() + first, probes.data() + last}};
}

}  // namespace ecoc
