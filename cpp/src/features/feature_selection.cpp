// Hashed text and LIBSVM files can name far more features than occur.
#include "features/feature_selection.hpp"

#include <algorithm>
#include <memory>

#include "base/bits.hpp"
#include "data/csr_builder.hpp"

namespace ecoc {
namespace {

constexpr std::size_t most_features_always_kept = std::size_t{1} << 16;

template <class T>
TrainingSet with_only_as(const TrainingSet& data, const std::vector<std::uint32_t>& kept) {
    const auto csr = std::make_shared<CsrBuilder<T>>();
    for (std::size_t row = 0; row < data.n_rows(); ++row) {
        auto place = kept.begin();
        data.features().for_each_entry(row, [&](std::size_t feature, double value) {
            place = std::lower_bound(place, kept.end(), feature);
            if (place == kept.end() || *place != feature) return;
            csr->add(std::size_t(place - kept.begin()), value);
        });
        csr->end_row();
    }
    return data.with_features(csr->rows(kept.size()), csr);
}

}  // namespace

std::vector<std::uint32_t> used_features(const Rows& rows) {
    std::vector<std::uint64_t> occurs(words_for(rows.n_features));
    for (std::size_t p = 0; p < rows.n_values; ++p)
        occurs[rows.feature_at(p) / 64] |= bit_of(rows.feature_at(p));
    if (rows.n_values == 0) occurs[0] = 1;  // a model reads at least one feature

    std::vector<std::uint32_t> kept;
    for (std::size_t word = 0; word < occurs.size(); ++word)
        for (std::size_t i = 64 * word; occurs[word] != 0 && i < 64 * (word + 1); ++i)
            if (occurs[word] & bit_of(i)) kept.push_back(std::uint32_t(i));
    return kept;
}

bool may_drop_features(std::size_t n_features, std::size_t n_used) {
    return n_features > most_features_always_kept && 2 * n_used <= n_features;
}

std::vector<std::uint32_t> kept_features(const TrainingSet& data) {
    const Rows& rows = data.features();
    if (!rows.is_sparse() || !may_drop_features(rows.n_features, 0)) return {};
    std::vector<std::uint32_t> kept = used_features(rows);
    if (!may_drop_features(rows.n_features, kept.size())) return {};
    return kept;
}

TrainingSet with_only(const TrainingSet& data, const std::vector<std::uint32_t>& kept) {
    return data.features().scalar == Scalar::float32 ? with_only_as<float>(data, kept)
                                                     : with_only_as<double>(data, kept);
}

}  // namespace ecoc
