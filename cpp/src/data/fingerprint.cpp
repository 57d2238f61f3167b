#include <cstring>
#include <numeric>

#include "base/in_order.hpp"
#include "base/random.hpp"
#include "data/row_lists.hpp"
#include "ecoc/training_set.hpp"

namespace ecoc {

std::uint64_t fingerprint(const TrainingSet& data) { return fingerprint(data, host_control()); }

std::uint64_t fingerprint(const TrainingSet& data, const Control& control) {
    const auto hash_of = [&](std::size_t row) {
        std::uint64_t hash = 0;
        data.features().for_each_entry(row, [&](std::size_t feature, double value) {
            constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
            const auto rounded = float(value);
            std::uint32_t bits;
            std::memcpy(&bits, &rounded, sizeof bits);
            std::uint64_t mixed = (std::uint64_t(feature) << 32 | bits) * odd;
            mixed = (mixed ^ mixed >> 32) * odd;
            hash += (mixed ^ mixed >> 32) * (bits << 1 != 0);  // zeros of either sign add nothing
        });
        return Random(hash).bits();
    };
    const auto parts = find_in_parts(data.n_rows(), row_size(data.features()), 0, control,
                                     [&](std::size_t first, std::size_t last) {
                                         std::uint64_t total = 0;
                                         for (; first < last; ++first) total += hash_of(first);
                                         return total;
                                     });
    return std::accumulate(parts.begin(), parts.end(), std::uint64_t{0});
}

}  // namespace ecoc
