#include "features/moments.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "base/in_order.hpp"
#include "base/require.hpp"
#include "ecoc/feature_space.hpp"

namespace ecoc {
namespace {

// Dividing by less would cancel every digit of the folded model, or overflow it.
constexpr double least_relative_deviation = 1e-12;
constexpr double least_deviation = 1e-150;

// Whether it is a float32 number, or what one reads as after being written in a text file.
bool came_from_float32(double value) {
    const double narrow = float(value);
    for (int digits = 1; digits <= 9 && narrow != value; ++digits) {
        char text[32];
        std::snprintf(text, sizeof text, "%.*g", digits, narrow);
        if (std::strtod(text, nullptr) == value) return true;
    }
    return narrow == value;
}

// Whether the values are neighbouring float32 numbers, as a constant is after some arithmetic.
// Whole numbers that float32 can count through, or that came as float64, are taken at their word.
bool is_float32_noise(double least, double most, Scalar scalar) {
    constexpr double largest_countable = 0x1p24;
    const double size = std::max(-least, most);
    if (least == most || size > 1e38) return false;
    const bool is_whole = least == std::floor(least) && most == std::floor(most);
    if (is_whole && (size <= largest_countable || scalar != Scalar::float32)) return false;
    const float next = std::nextafter(float(least), HUGE_VALF);
    return float(most) <= (is_whole ? next : std::nextafter(next, HUGE_VALF)) &&
           came_from_float32(least) && came_from_float32(most);
}

// A part's sums cost little to clear and add beside this many values for each feature.
constexpr std::size_t part_values_a_feature = 256;

// The sum over all rows of what add(row, sums) puts in `width` numbers for each feature.
template <class Add>
std::vector<double> sum_over_rows(const Rows& rows, std::size_t width, const Control& control,
                                  Add add) {
    auto parts = find_in_parts(rows.n_rows, row_size(rows), part_values_a_feature * rows.n_features,
                               control, [&](std::size_t first, std::size_t last) {
                                   std::vector<double> sums(width * rows.n_features);
                                   for (; first < last; ++first) add(first, sums.data());
                                   return sums;
                               });
    for (std::size_t p = 1; p < parts.size(); ++p)
        for (std::size_t i = 0; i < parts[0].size(); ++i) parts[0][i] += parts[p][i];
    return std::move(parts[0]);
}

// Of the rows row_at(first) .. row_at(last - 1), each with that share in the mean.
template <class RowAt>
FeatureSummary summarize_part(const Rows& rows, RowAt row_at, std::size_t first, std::size_t last,
                              double share) {
    const std::size_t d = rows.n_features;
    FeatureSummary summary{std::vector<double>(d, HUGE_VAL), std::vector<double>(d, -HUGE_VAL),
                           std::vector<double>(d), true};
    for (std::size_t r = first; r < last && summary.whole_numbers; ++r)
        rows.for_each_entry(row_at(r), [&](std::size_t, double value) {
            summary.whole_numbers &=
                std::abs(value) < 0x1p53 && double(std::int64_t(value)) == value;
        });
    double* minimum = summary.minimum.data();
    double* maximum = summary.maximum.data();
    double* mean = summary.mean.data();
    for (std::size_t r = first; r < last; ++r)
        rows.for_each_entry(row_at(r), [=](std::size_t i, double value) {
            minimum[i] = std::min(minimum[i], value);
            maximum[i] = std::max(maximum[i], value);
            mean[i] += share * value;
        });
    if (!rows.is_sparse()) return summary;

    std::vector<std::size_t> n_stored(d);
    for (std::size_t r = first; r < last; ++r)
        rows.for_each_entry(row_at(r), [&](std::size_t i, double) { ++n_stored[i]; });
    for (std::size_t i = 0; i < d; ++i) {
        if (n_stored[i] == last - first) continue;
        minimum[i] = std::min(minimum[i], 0.0);
        maximum[i] = std::max(maximum[i], 0.0);
    }
    return summary;
}

template <class RowAt>
FeatureSummary summarize(const Rows& rows, RowAt row_at, std::size_t count,
                         const Control& control) {
    auto parts =
        find_in_parts(count, row_size(rows), part_values_a_feature * rows.n_features, control,
                      [&](std::size_t first, std::size_t last) {
                          return summarize_part(rows, row_at, first, last, 1 / double(count));
                      });
    FeatureSummary& all = parts.at(0);
    for (std::size_t p = 1; p < parts.size(); ++p) {
        all.whole_numbers &= parts[p].whole_numbers;
        for (std::size_t i = 0; i < rows.n_features; ++i) {
            all.minimum[i] = std::min(all.minimum[i], parts[p].minimum[i]);
            all.maximum[i] = std::max(all.maximum[i], parts[p].maximum[i]);
            all.mean[i] += parts[p].mean[i];
        }
    }
    for (std::size_t i = 0; i < rows.n_features; ++i)
        all.mean[i] = std::clamp(all.mean[i], all.minimum[i], all.maximum[i]);
    return std::move(all);
}

}  // namespace

FeatureSummary summarize_features(const TrainingSet& data) {
    return summarize_features(data, host_control());
}

FeatureSummary summarize_features(const TrainingSet& data, const Control& control) {
    return summarize(data.features(), [](std::size_t r) { return r; }, data.n_rows(), control);
}

FeatureSummary summarize_features(const TrainingSet& data, const RowList& chosen) {
    return summarize(
        data.features(), [&](std::size_t r) { return chosen[r]; }, chosen.size(), host_control());
}

Moments::Moments(const TrainingSet& data, const FeatureSummary& summary, const Control& control) {
    const Rows& rows = data.features();
    const std::size_t d = rows.n_features;
    double total_weight = 0;
    for (std::size_t row = 0; row < rows.n_rows; ++row) total_weight += data.weight(row);
    require(std::isfinite(total_weight), "the rows' weights are too large to add up");

    // The means, and then the weight of the rows that store each feature.
    const std::vector<double> sums =
        sum_over_rows(rows, 2, control, [&](std::size_t row, double* to) {
            const double weight = data.weight(row), share = weight / total_weight;
            rows.for_each_entry(row, [=](std::size_t i, double value) {
                to[i] += share * value;
                to[d + i] += weight;
            });
        });
    // Measured in units of each feature's magnitude, so that no square overflows.
    std::vector<double> means(d), unit(d);
    for (std::size_t i = 0; i < d; ++i) {
        means[i] = std::clamp(sums[i], summary.minimum[i], summary.maximum[i]);
        unit[i] = std::max({-summary.minimum[i], summary.maximum[i], least_deviation});
    }
    std::vector<double> spread = sum_over_rows(rows, 1, control, [&](std::size_t row, double* to) {
        const double share = data.weight(row) / total_weight;
        rows.for_each_entry(row, [&](std::size_t i, double value) {
            const double difference = (value - means[i]) / unit[i];
            to[i] += share * difference * difference;
        });
    });
    for (std::size_t i = 0; i < d; ++i) {
        const double share_of_zeros = rows.is_sparse() ? 1 - sums[d + i] / total_weight : 0;
        spread[i] += std::max(0.0, share_of_zeros) * (means[i] / unit[i]) * (means[i] / unit[i]);
        spread[i] = std::sqrt(spread[i]) * unit[i];
    }
    *this = Moments(std::move(means), std::move(spread), summary, rows.scalar);
}

Moments::Moments(std::vector<double> means, std::vector<double> deviations,
                 const FeatureSummary& summary, Scalar scalar)
    : mean(std::move(means)), deviation(std::move(deviations)), is_noise(mean.size()) {
    for (std::size_t i = 0; i < mean.size(); ++i) {
        is_noise[i] = is_float32_noise(summary.minimum[i], summary.maximum[i], scalar);
        if (deviation[i] <
                std::max(least_deviation, least_relative_deviation * std::abs(mean[i])) ||
            is_noise[i])
            deviation[i] = 0;
    }
    require(all_finite(deviation), "the features' scale is too large to standardise");
}

Scaling Moments::standardizing(bool centre) const {
    Scaling scaling{centre ? mean : std::vector<double>(mean.size()), deviation};
    for (std::size_t i = 0; i < mean.size(); ++i)
        if (deviation[i] == 0)
            scaling.scale[i] = is_noise[i] ? std::max(1.0, std::abs(mean[i])) : 1;
    return scaling;
}

// Whole ranges are compared with it, since a rare word or a pixel in a corner has a small deviation
// on the same scale as the rest.
std::optional<std::size_t> Moments::dominant_feature(const FeatureSummary& summary) const {
    constexpr double hiding_ratio = 3, burying_ratio = 300;
    const auto widest = std::max_element(deviation.begin(), deviation.end());
    std::size_t n_varying = 0, n_hidden = 0, n_buried = 0;
    for (std::size_t i = 0; i < deviation.size(); ++i) {
        if (deviation[i] == 0) continue;
        const double range = summary.maximum[i] - summary.minimum[i];
        ++n_varying;
        n_hidden += hiding_ratio * range < *widest;
        n_buried += burying_ratio * range < *widest;
    }
    if (n_buried == 0 && (n_hidden == 0 || 4 * n_hidden < n_varying)) return std::nullopt;
    return std::size_t(widest - deviation.begin());
}

std::optional<std::size_t> Moments::distant_feature() const {
    constexpr double most_ratio = 30;
    const double centre = std::accumulate(mean.begin(), mean.end(), 0.0) / double(mean.size());
    double between = 0, within = 0;
    std::size_t farthest = 0;
    for (std::size_t i = 0; i < mean.size(); ++i) {
        between = std::hypot(between, mean[i] - centre);
        within = std::hypot(within, deviation[i]);
        if (std::abs(mean[i]) > std::abs(mean[farthest])) farthest = i;
    }
    if (within == 0 || between <= most_ratio * within) return std::nullopt;
    return farthest;
}

}  // namespace ecoc
