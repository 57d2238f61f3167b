#include <algorithm>

#include "base/random.hpp"
#include "base/require.hpp"
#include "data/row_lists.hpp"
#include "ecoc/training_set.hpp"

namespace ecoc {

std::vector<std::int32_t> stratified_folds(const std::vector<std::int32_t>& classes,
                                           std::size_t n_folds, std::uint64_t seed) {
    require(n_folds >= 2, "holding rows out needs at least 2 folds");
    RowList order = every_row(classes.size());
    Random(seed).shuffle(order);
    std::stable_sort(order.begin(), order.end(),
                     [&](std::size_t a, std::size_t b) { return classes[a] < classes[b]; });
    std::vector<std::int32_t> folds(classes.size());
    std::size_t dealt = 0;
    for (std::size_t p = 0; p < order.size(); ++p) {
        const std::int32_t own = classes[order[p]];
        const bool alone = (p == 0 || classes[order[p - 1]] != own) &&
                           (p + 1 == order.size() || classes[order[p + 1]] != own);
        folds[order[p]] = alone ? -1 : std::int32_t(dealt++ % n_folds);
    }
    return folds;
}

}  // namespace ecoc
