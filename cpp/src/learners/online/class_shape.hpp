// The moments of one class: how they take in rows, and how ghosts are drawn from them.
#pragma once

#include "base/random.hpp"
#include "data/row_lists.hpp"
#include "ecoc/training_set.hpp"

namespace ecoc {

/// Dense rows are taken to be Gaussian. In sparse rows each feature occurs independently, and is
/// Gaussian where it does.
struct ClassShape {
    double weight = 0, n_rows = 0;
    std::vector<float> mean, deviation;  // for each feature, or for each of `features`

    // Of dense rows, in units of the deviations. At most one of the two has values.
    std::vector<float> correlations;  // below the diagonal, row by row
    std::vector<float> directions;    // a few rows D, such that D' D is most of the correlations

    // Of sparse rows.
    std::vector<std::uint32_t> features;  // rising
    std::vector<float> presence;          // the share of the rows that have each

    template <class Self, class Visit>
    static void for_each_field(Self& self, Visit visit) {
        visit(self.weight, self.n_rows, self.mean, self.deviation, self.correlations,
              self.directions, self.features, self.presence);
    }
    bool is_valid(std::size_t n_features, bool is_sparse) const;
};

namespace learners {

/// Some rows of one class, which stand for rows of that total weight.
struct ClassSample {
    const TrainingSet& data;
    RowList rows;
    double weight, n_rows;
};

/// `old` with the sample's rows too. Beside the means and deviations, it has `most_values` at most.
ClassShape merged_dense(const ClassShape& old, const ClassSample& sample,
                        const std::vector<double>& origin, std::size_t most_values);
/// The same with at most `most_features`.
ClassShape merged_sparse(const ClassShape& old, const ClassSample& sample,
                         std::size_t most_features);

struct GhostRows {
    std::vector<double> values;
    std::vector<std::int32_t> indices;  // of sparse rows
    std::vector<std::int64_t> ends;     // likewise
};

GhostRows dense_ghosts(const ClassShape& shape, const std::vector<double>& origin,
                       std::size_t count, Random random);
GhostRows sparse_ghosts(const ClassShape& shape, std::size_t count, Random random);

}  // namespace learners
}  // namespace ecoc
