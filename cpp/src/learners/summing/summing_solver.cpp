#include <algorithm>

#include "base/memory.hpp"
#include "base/require.hpp"
#include "learners/common/solvers.hpp"
#include "learners/common/vectors.hpp"
#include "learners/summing/descent.hpp"

namespace ecoc {
namespace {

using namespace learners;

// Columns past this wait until others have finished.
constexpr double most_bytes_under_way = 1 << 28;

ColumnSize size_of(const SummedRows& rows, const CodeMatrix& columns, std::size_t j,
                   const LearnerSettings& settings) {
    ColumnSize size;
    columns.for_each_side(j, [&](std::size_t k, int entry) {
        size.n_rows += rows.class_rows[k];
        size.n_positive += entry > 0 ? rows.class_rows[k] : 0;
        size.cost +=
            (entry > 0 ? settings.c_positive : settings.c_negative) * rows.class_weights[k];
    });
    return size;
}

Descent::Point point_of(const ColumnWeights* start, std::size_t j, bool fit_intercept) {
    const Vector weights = starting_weights(start, j, fit_intercept);
    return Eigen::Map<const Descent::Point>(weights.data(), Eigen::Index(weights.size()));
}

}  // namespace

void train_by_sums(const SummedRows& rows, const CodeMatrix& columns, Loss loss,
                   const LearnerSettings& settings, const ColumnWeights* start,
                   const Control& control,
                   const std::function<void(std::size_t, ColumnWeights)>& finish) {
    const std::size_t d = rows.n_features, L = columns.n_columns;
    settings.validate();
    columns.validate();
    require(rows.class_rows.size() == columns.n_classes &&
                rows.class_weights.size() == columns.n_classes,
            "the code is for other classes than the rows");
    check_start(start, L, d);
    require_memory(Descent::n_bytes(d), "training on " + std::to_string(d) + " features in chunks",
                   "use fewer features");
    const auto most_under_way = std::size_t(most_bytes_under_way / Descent::n_bytes(d)) + 1;

    std::vector<Descent> descents;
    Indices under_way;
    for (std::size_t next = 0, n_done = 0; n_done < L;) {
        for (; next < L && descents.size() < most_under_way; ++next) {
            descents.emplace_back(d, size_of(rows, columns, next, settings), loss, settings,
                                  point_of(start, next, settings.fit_intercept));
            under_way.push_back(next);
        }
        Pass pass{loss, settings, d, columns.select_columns(under_way), {}};
        Indices starts{0};
        for (const Descent& descent : descents) {
            pass.probes.push_back(descent.probe());
            starts.push_back(starts.back() + n_findings(d, pass.probes.back().sampling_rate > 0));
        }
        const Vector findings = rows.run(pass);
        require(findings.size() == starts.back(), "a pass returned findings of the wrong size");
        parallel_for(descents.size(), control, [&](std::size_t a, Worker&) {
            if (!descents[a].is_over()) descents[a].advance(findings.data() + starts[a]);
        });

        std::size_t n_kept = 0;
        for (std::size_t a = 0; a < descents.size(); ++a) {
            if (descents[a].is_over()) {
                finish(under_way[a], descents[a].result());
                ++n_done;
            } else if (n_kept++ != a) {
                descents[n_kept - 1] = std::move(descents[a]);
                under_way[n_kept - 1] = under_way[a];
            }
        }
        if (control.progress && n_kept < descents.size()) control.progress(n_done, L);
        descents.erase(descents.begin() + std::ptrdiff_t(n_kept), descents.end());
        under_way.resize(n_kept);
    }
}

}  // namespace ecoc
