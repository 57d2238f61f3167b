#include "learners/online/class_shape.hpp"

#include <numeric>
#include <unordered_map>

#include "base/require.hpp"
#include "learners/common/vectors.hpp"
#include "simd/algebra/symmetric_matrix.hpp"

namespace ecoc {

bool ClassShape::is_valid(std::size_t d, bool is_sparse) const {
    const auto are_within = [](const std::vector<float>& values, float least, float most) {
        return std::all_of(values.begin(), values.end(),
                           [=](float value) { return value >= least && value <= most; });
    };
    const std::size_t n = is_sparse ? features.size() : d;
    const bool has_layout =
        is_sparse ? presence.size() == n && rises(features) && (n == 0 || features.back() < d)
                  : directions.size() % d == 0 &&
                        (correlations.empty() ||
                         (directions.empty() && correlations.size() == d * (d - 1) / 2));
    return has_layout && weight > 0 && is_finite(weight) && n_rows >= 1 && is_finite(n_rows) &&
           mean.size() == n && deviation.size() == n && all_finite(mean) && all_finite(deviation) &&
           are_within(correlations, -2, 2) && are_within(directions, -2, 2) &&
           are_within(presence, 0, 2);
}

namespace learners {
namespace {

constexpr std::size_t most_correlated_features = 256, most_directions = 32;

using Matrix = std::vector<Vector>;

// Of mean 0 and variance 1. A sum of four uniform numbers is near enough to a Gaussian.
double bell_shaped(Random& random) {
    const std::uint64_t bits = random.bits();
    double sum = 0;
    for (int shift = 0; shift < 64; shift += 16) sum += double(bits >> shift & 0xffff) - 32767.5;
    return sum * (1.7320508075688772 / 65536);
}

Vector shares_of(const ClassSample& sample, double total) {
    Vector shares;
    for (const std::size_t row : sample.rows) shares.push_back(sample.data.weight(row));
    const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
    for (double& share : shares) share = share / sum * total;
    return shares;
}

// A factor F of the correlations, F' F, by Cholesky's method if they are all there.
Matrix factor_of(const ClassShape& shape) {
    constexpr double least_pivot = 1e-5;  // below which float32's rounding shows
    const std::size_t d = shape.mean.size();
    Matrix factor;
    for (auto at = shape.directions.begin(); at != shape.directions.end(); at += std::ptrdiff_t(d))
        factor.emplace_back(at, at + std::ptrdiff_t(d));
    for (std::size_t i = 0; i < d && !shape.correlations.empty(); ++i) {
        Vector row(d);
        row[i] = shape.deviation[i] > 0;
        for (std::size_t j = i + 1; j < d; ++j) row[j] = shape.correlations[j * (j - 1) / 2 + i];
        for (const Vector& earlier : factor) add_multiple(-earlier[i], earlier, row);
        if (row[i] < least_pivot) continue;
        const double root = std::sqrt(row[i]);
        for (std::size_t j = 0; j < d; ++j) row[j] = j < i ? 0 : std::clamp(row[j] / root, -1., 1.);
        factor.push_back(std::move(row));
    }
    return factor;
}

// Up to `count` rows D whose D' D is most of rows' rows, by subspace iteration from the first rows.
Matrix main_directions(const Matrix& rows, std::size_t count) {
    Matrix directions(rows.begin(), rows.begin() + std::ptrdiff_t(std::min(count, rows.size())));
    for (int round = 0; round < 2; ++round) {
        Matrix basis;
        for (const Vector& direction : directions) {
            Vector image;
            for (const Vector& row : rows) image.push_back(dot(row, direction));
            const double before = dot(image, image);
            for (const Vector& other : basis) add_multiple(-dot(image, other), other, image);
            const double left = dot(image, image);
            if (!(left > 1e-12 * before)) continue;
            for (double& value : image) value /= std::sqrt(left);
            basis.push_back(std::move(image));
        }
        directions.assign(basis.size(), Vector(rows[0].size()));
        for (std::size_t r = 0; r < rows.size(); ++r)
            for (std::size_t b = 0; b < basis.size(); ++b)
                add_multiple(basis[b][r], rows[r], directions[b]);
    }
    return directions;
}

// Of rows' rows, plus `old` with each feature multiplied by its gain.
std::vector<float> correlations_of(const Matrix& rows, const std::vector<float>& old,
                                   const Vector& gains) {
    const std::size_t d = gains.size();
    const std::size_t strip = matrix_kernels().strip;
    SymmetricMatrix products;
    products.reset(d);
    double* panel = products.panel(rows.size());
    for (std::size_t first = 0; first < d; first += strip)
        for (const Vector& row : rows)
            for (std::size_t i = first; i < first + strip; ++i) *panel++ = i < d ? row[i] : 0;
    products.add_panel(rows.size(), 1);
    std::vector<float> correlations;
    for (std::size_t j = 1; j < d; ++j)
        for (std::size_t i = 0; i < j; ++i) {
            const double kept = old.empty() ? 0 : old[correlations.size()] * gains[i] * gains[j];
            correlations.push_back(float(kept + products.row(i)[j]));
        }
    return correlations;
}

}  // namespace

ClassShape merged_dense(const ClassShape& old, const ClassSample& sample, const Vector& origin,
                        std::size_t most_values) {
    const std::size_t d = origin.size();
    ClassShape shape;
    shape.weight = old.weight + sample.weight;
    shape.n_rows = old.n_rows + sample.n_rows;
    const double old_share = old.weight / shape.weight;

    // The old mean counts as one more row, and the old spread about it is added to theirs.
    Vector shares = shares_of(sample, sample.weight / shape.weight);
    Matrix rows(shares.size(), Vector(d));
    for (std::size_t r = 0; r < rows.size(); ++r) {
        sample.data.features().read_row(sample.rows[r], rows[r].data());
        add_multiple(-1, origin, rows[r]);
    }
    if (old_share > 0) {
        rows.emplace_back(old.mean.begin(), old.mean.end());
        shares.push_back(old_share);
    }
    const Vector first = rows[0];  // measured from it, a constant feature is exactly that
    Vector mean(d), variance(d), gains(d), units(d);
    for (std::size_t r = 0; r < rows.size(); ++r) {
        add_multiple(-1, first, rows[r]);
        add_multiple(shares[r], rows[r], mean);
    }
    for (std::size_t r = 0; r < rows.size(); ++r) {
        const double root = std::sqrt(shares[r]);
        for (std::size_t i = 0; i < d; ++i) {
            rows[r][i] = root * (rows[r][i] - mean[i]);
            variance[i] += rows[r][i] * rows[r][i];
        }
    }
    for (std::size_t i = 0; i < d; ++i) {
        const double kept = old_share > 0 ? std::sqrt(old_share) * old.deviation[i] : 0;
        const double deviation = std::sqrt(variance[i] + kept * kept);
        shape.mean.push_back(float(first[i] + mean[i]));
        shape.deviation.push_back(float(deviation));
        units[i] = shape.deviation[i] > 0 ? 1 / deviation : 0;
        gains[i] = kept * units[i];
    }
    for (Vector& row : rows)
        for (std::size_t i = 0; i < d; ++i) row[i] *= units[i];

    const bool had_all = old.weight == 0 || !old.correlations.empty();
    if (had_all && d <= most_correlated_features && d * (d - 1) / 2 <= most_values) {
        shape.correlations = correlations_of(rows, old.correlations, gains);
        return shape;
    }
    Matrix earlier = factor_of(old);
    for (Vector& row : earlier)
        for (std::size_t i = 0; i < d; ++i) row[i] *= gains[i];
    rows.insert(rows.begin(), earlier.begin(), earlier.end());
    for (const Vector& row : main_directions(rows, std::min(most_directions, most_values / d)))
        for (const double value : row) shape.directions.push_back(float(value));
    return shape;
}

ClassShape merged_sparse(const ClassShape& old, const ClassSample& sample,
                         std::size_t most_features) {
    struct Tally {
        std::uint32_t feature = 0;
        double share = 0, mean = 0, squares = 0;
    };
    ClassShape shape;
    shape.weight = old.weight + sample.weight;
    shape.n_rows = old.n_rows + sample.n_rows;

    std::vector<Tally> tallies;
    std::unordered_map<std::size_t, std::size_t> places(4 * most_features);
    for (std::size_t p = 0; p < old.features.size(); ++p) {
        const double share = old.presence[p] * (old.weight / shape.weight);
        places[old.features[p]] = p;
        tallies.push_back(
            {old.features[p], share, old.mean[p], share * old.deviation[p] * old.deviation[p]});
    }
    const Vector shares = shares_of(sample, sample.weight / shape.weight);
    for (std::size_t r = 0; r < shares.size(); ++r)
        sample.data.features().for_each_entry(sample.rows[r], [&](std::size_t i, double value) {
            if (value == 0 || shares[r] == 0) return;
            const auto [place, is_new] = places.try_emplace(i, tallies.size());
            if (is_new) tallies.push_back({std::uint32_t(i)});
            Tally& tally = tallies[place->second];
            const double difference = value - tally.mean;
            tally.share += shares[r];
            tally.mean += difference * (shares[r] / tally.share);
            tally.squares += shares[r] * difference * (value - tally.mean);
        });

    if (tallies.size() > most_features) {
        const auto is_commoner = [](const Tally& a, const Tally& b) {
            if (a.share != b.share) return a.share > b.share;
            return Random(a.feature).bits() < Random(b.feature).bits();
        };
        std::nth_element(tallies.begin(), tallies.begin() + std::ptrdiff_t(most_features),
                         tallies.end(), is_commoner);
        tallies.resize(most_features);
    }
    std::sort(tallies.begin(), tallies.end(),
              [](const Tally& a, const Tally& b) { return a.feature < b.feature; });
    for (const Tally& tally : tallies) {
        if (tally.share == 0) continue;
        shape.features.push_back(tally.feature);
        shape.presence.push_back(float(tally.share));
        shape.mean.push_back(float(tally.mean));
        shape.deviation.push_back(float(std::sqrt(std::max(0.0, tally.squares / tally.share))));
    }
    return shape;
}

GhostRows dense_ghosts(const ClassShape& shape, const Vector& origin, std::size_t count,
                       Random random) {
    const std::size_t d = origin.size();
    const Matrix factor = factor_of(shape);
    Vector rest(d, 1.0), row(d);  // the spread that the factor doesn't account for
    for (const Vector& direction : factor)
        for (std::size_t i = 0; i < d; ++i) rest[i] -= direction[i] * direction[i];
    for (double& part : rest) part = part > 1e-4 ? std::sqrt(part) : 0;

    GhostRows ghosts;
    ghosts.values.reserve(count * d);
    for (std::size_t r = 0; r < count; ++r) {
        for (std::size_t i = 0; i < d; ++i) row[i] = rest[i] * bell_shaped(random);
        for (const Vector& direction : factor) add_multiple(bell_shaped(random), direction, row);
        for (std::size_t i = 0; i < d; ++i)
            ghosts.values.push_back(origin[i] + (shape.mean[i] + shape.deviation[i] * row[i]));
    }
    return ghosts;
}

GhostRows sparse_ghosts(const ClassShape& shape, std::size_t count, Random random) {
    GhostRows ghosts;
    for (std::size_t r = 0; r < count; ++r) {
        for (std::size_t p = 0; p < shape.features.size(); ++p) {
            if (random.uniform() >= shape.presence[p]) continue;
            ghosts.indices.push_back(std::int32_t(shape.features[p]));
            ghosts.values.push_back(shape.mean[p] + shape.deviation[p] * bell_shaped(random));
        }
        ghosts.ends.push_back(std::int64_t(ghosts.values.size()));
    }
    return ghosts;
}

}  // namespace learners
}  // namespace ecoc
