#include "data/distinct_rows.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <tuple>

#include "base/random.hpp"

namespace ecoc {
namespace {

// Blind to layout and precision. A collision, one in 2^64 pairs, only puts two rows in one group.
std::uint64_t hash_row(const Rows& rows, std::size_t row) {
    std::uint64_t hash = 0;
    rows.for_each_entry(row, [&](std::size_t feature, double value) {
        std::uint64_t bits;
        std::memcpy(&bits, &value, sizeof bits);
        if (value != 0) hash += Random(bits, feature).bits();
    });
    return hash;
}

}  // namespace

DistinctRows::DistinctRows(const TrainingSet& data) : group_of(data.n_rows()) {
    std::vector<std::tuple<std::uint64_t, std::int32_t, std::size_t>> keys;
    keys.reserve(data.n_rows());
    for (std::size_t row = 0; row < data.n_rows(); ++row)
        keys.emplace_back(hash_row(data.features(), row), data.classes()[row], row);
    std::sort(keys.begin(), keys.end());

    for (std::size_t p = 0; p < keys.size(); ++p) {
        const auto [hash, own_class, row] = keys[p];
        if (p == 0 || hash != std::get<0>(keys[p - 1]) || own_class != std::get<1>(keys[p - 1])) {
            first.push_back(row);
            weights.push_back(0);
        }
        weights.back() += data.weight(row);
        group_of[row] = first.size() - 1;
    }
}

}  // namespace ecoc
