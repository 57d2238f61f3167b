#include "learners/sparse/principal_axes.hpp"

#include <array>
#include <numeric>

#include "learners/common/vectors.hpp"
#include "learners/sparse/job.hpp"

namespace ecoc::learners {
namespace {

using Values = std::array<double, PrincipalAxes::most_features>;

constexpr double least_mean_square = 4;  // in units of the intercept's
constexpr double negligible_correlation = 1e-3;
constexpr int most_sweeps = 20;

std::vector<std::int32_t> large_common_slots(const Job& job, Worker& worker) {
    if (job.data.largest_magnitude() * job.data.largest_magnitude() < least_mean_square) return {};
    Vector squares(job.used_features.size());
    std::vector<std::size_t> counts(squares.size());
    job.for_each_row(worker, [&](std::size_t r) {
        job.data.features().for_each_entry(r, [&](std::size_t i, double value) {
            const auto slot = std::size_t(job.slot_of_feature[i]);
            squares[slot] += value * value;
            ++counts[slot];
        });
    });
    std::vector<std::int32_t> slots;
    for (std::size_t slot = 0; slot < squares.size(); ++slot)
        if (2 * counts[slot] > job.rows.size() &&
            squares[slot] >= least_mean_square * double(job.rows.size()))
            slots.push_back(std::int32_t(slot));
    std::stable_sort(slots.begin(), slots.end(), [&](std::int32_t a, std::int32_t b) {
        return squares[std::size_t(a)] > squares[std::size_t(b)];
    });
    slots.resize(slots.size() < 2 ? 0 : std::min(slots.size(), PrincipalAxes::most_features));
    return slots;
}

Vector gram_of(const Job& job, const std::vector<std::int32_t>& slots, Worker& worker) {
    const std::size_t n = slots.size();
    std::vector<std::uint8_t> ranks(job.used_features.size(), std::uint8_t(n));
    for (std::size_t a = 0; a < n; ++a) ranks[std::size_t(slots[a])] = std::uint8_t(a);
    Vector gram(n * n);
    job.for_each_row(worker, [&](std::size_t r) {
        Values values{};
        job.data.features().for_each_entry(r, [&](std::size_t i, double value) {
            const std::size_t rank = ranks[std::size_t(job.slot_of_feature[i])];
            if (rank < n) values[rank] = value;
        });
        for (std::size_t a = 0; a < n; ++a)
            for (std::size_t b = 0; b < n; ++b) gram[a * n + b] += values[a] * values[b];
    });
    return gram;
}

// Jacobi's method, which unlike Eigen's keeps the small axes accurate beside a time in seconds.
Vector eigenvectors_of(Vector gram, std::size_t n) {
    Vector axes(n * n);
    for (std::size_t a = 0; a < n; ++a) axes[a * n + a] = 1;
    bool has_turned = true;
    for (int sweep = 0; has_turned && sweep < most_sweeps; ++sweep) {
        has_turned = false;
        for (std::size_t a = 0; a < n; ++a)
            for (std::size_t b = a + 1; b < n; ++b) {
                const double aa = gram[a * n + a], bb = gram[b * n + b], ab = gram[a * n + b];
                if (std::abs(ab) <= negligible_correlation * std::sqrt(std::abs(aa * bb))) continue;
                has_turned = true;
                const double half = (bb - aa) / 2;
                const double tangent =
                    ab / (half + std::copysign(std::sqrt(half * half + ab * ab), half));
                if (!std::isfinite(tangent)) continue;
                const double cosine = 1 / std::sqrt(1 + tangent * tangent), sine = tangent * cosine;
                const auto turn = [&](double& u, double& v) {
                    const double turned = cosine * u - sine * v;
                    v = sine * u + cosine * v;
                    u = turned;
                };
                for (std::size_t i = 0; i < n; ++i) turn(gram[i * n + a], gram[i * n + b]);
                for (std::size_t i = 0; i < n; ++i) turn(gram[a * n + i], gram[b * n + i]);
                for (std::size_t i = 0; i < n; ++i) turn(axes[i * n + a], axes[i * n + b]);
            }
    }
    return axes;
}

}  // namespace

PrincipalAxes::PrincipalAxes(const Job& job, Worker& worker)
    : slots_(large_common_slots(job, worker)) {
    if (!slots_.empty()) axes_ = eigenvectors_of(gram_of(job, slots_, worker), slots_.size());
}

void PrincipalAxes::rotate(double* values) const {
    const std::size_t n = slots_.size();
    Values rotated{};
    for (std::size_t i = 0; i < n; ++i)
        for (std::size_t a = 0; a < n; ++a) rotated[a] += values[i] * axes_[i * n + a];
    std::copy_n(rotated.begin(), n, values);
}

void PrincipalAxes::rotate_back(double* values) const {
    const std::size_t n = slots_.size();
    Values plain{};
    for (std::size_t i = 0; i < n; ++i)
        plain[i] = std::inner_product(values, values + n, &axes_[i * n], 0.0);
    std::copy_n(plain.begin(), n, values);
}

}  // namespace ecoc::learners
