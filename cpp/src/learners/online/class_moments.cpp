#include "ecoc/class_moments.hpp"

#include <numeric>

#include "base/require.hpp"
#include "data/class_totals.hpp"
#include "ecoc/limits.hpp"
#include "learners/online/class_shape.hpp"
#include "learners/online/fields.hpp"

namespace ecoc {
namespace {

using namespace learners;

// Of one class. They settle its moments about as well as its ghosts can show them.
constexpr std::size_t most_dense_rows_read = 512, most_sparse_rows_read = 128;
// Between all the classes, so that the moments add about a megabyte to a pickle.
constexpr std::size_t most_dense_values = 1 << 18, most_sparse_features = 1 << 16;
// Listing the features of narrower rows saves little, and loses their correlations.
constexpr std::size_t most_always_dense_features = 256;
constexpr double most_ghosts = 65536, most_ghost_values = 1 << 21;
// A few rows' worth of weight is spread over more ghosts, which show the class better.
constexpr double fewest_ghosts = 256;

// Up to `most` evenly spread rows of each class, without those of weight zero.
std::vector<ClassSample> samples_of(const TrainingSet& data, std::size_t most) {
    const ClassTotals totals(data);
    std::vector<std::size_t> seen(data.n_classes());
    std::vector<RowList> ranks;
    std::vector<ClassSample> samples;
    for (std::size_t k = 0; k < data.n_classes(); ++k) {
        ranks.push_back(spread_rows(std::size_t(totals.rows[k]), most));
        samples.push_back({data, {}, totals.weights[k], totals.rows[k]});
    }
    for (std::size_t row = 0; row < data.n_rows(); ++row) {
        if (data.weight(row) == 0) continue;
        const auto k = std::size_t(data.classes()[row]);
        RowList& rows = samples[k].rows;
        if (rows.size() < ranks[k].size() && ranks[k][rows.size()] == seen[k]) rows.push_back(row);
        ++seen[k];
    }
    return samples;
}

}  // namespace

ClassMoments::ClassMoments(std::size_t n_classes, std::size_t n_features, bool is_sparse)
    : n_features_(n_features),
      is_sparse_(is_sparse && n_features > most_always_dense_features),
      shapes_(n_classes) {}

std::optional<ClassMoments> ClassMoments::of(const TrainingSet& sample,
                                             const std::vector<double>& class_weights,
                                             const Control& control) {
    return ClassMoments(sample.n_classes(), sample.n_features(), sample.features().is_sparse())
        .with_rows(sample, class_weights, control);
}

std::optional<ClassMoments> ClassMoments::with_rows(const TrainingSet& rows,
                                                    const std::vector<double>& class_weights,
                                                    const Control& control) const {
    const std::size_t K = n_classes();
    require(rows.n_features() == n_features_, "the rows have other features than the earlier ones");
    require(rows.n_classes() == K && (class_weights.empty() || class_weights.size() == K),
            "the rows have other classes than the earlier ones");
    std::vector<ClassSample> samples =
        samples_of(rows, is_sparse_ ? most_sparse_rows_read : most_dense_rows_read);
    ClassMoments next = *this;
    for (std::size_t k = 0; k < K; ++k) {
        ClassSample& sample = samples[k];
        if (sample.rows.empty()) continue;
        if (!class_weights.empty()) {
            sample.n_rows = std::max(1.0, sample.n_rows * class_weights[k] / sample.weight);
            sample.weight = class_weights[k];
        }
        if (is_sparse_ || !next.origin_.empty()) continue;
        next.origin_.resize(n_features_);
        rows.features().read_row(sample.rows[0], next.origin_.data());
        // Any origin near the rows will do, and a row of the user's shouldn't be kept.
        std::vector<double> row(n_features_), shift(n_features_);
        for (const std::size_t r : spread_rows(rows.n_rows(), 64)) {
            rows.features().read_row(r, row.data());
            for (std::size_t i = 0; i < n_features_; ++i) shift[i] += row[i] - next.origin_[i];
        }
        for (std::size_t i = 0; i < n_features_; ++i)
            next.origin_[i] += shift[i] / double(std::min<std::size_t>(rows.n_rows(), 64));
    }

    std::vector<std::uint8_t> is_lost(K);
    parallel_for(K, control, [&](std::size_t k, Worker& worker) {
        if (samples[k].rows.empty()) return;
        worker.checkpoint();
        const ClassShape none, &old = shapes_[k] ? *shapes_[k] : none;
        next.shapes_[k] = std::make_shared<ClassShape>(
            is_sparse_ ? merged_sparse(old, samples[k],
                                       std::clamp<std::size_t>(most_sparse_features / K, 32, 2048))
                       : merged_dense(old, samples[k], next.origin_, most_dense_values / K));
        is_lost[k] = !next.shapes_[k]->is_valid(n_features_, is_sparse_);
    });
    if (std::count(is_lost.begin(), is_lost.end(), 1) > 0) return std::nullopt;
    return next;
}

ClassMoments ClassMoments::with_classes(const std::vector<std::int32_t>& sources) const {
    ClassMoments next = *this;
    next.shapes_.clear();
    for (const std::int32_t source : sources)
        next.shapes_.push_back(source < 0 ? nullptr : shapes_.at(std::size_t(source)));
    return next;
}

std::vector<double> ClassMoments::weights() const {
    std::vector<double> weights;
    for (const auto& shape : shapes_) weights.push_back(shape ? shape->weight : 0);
    return weights;
}

std::optional<TrainingSet> ClassMoments::ghosts(const std::vector<double>& shares,
                                                std::uint64_t seed, const Control& control) const {
    const std::size_t K = n_classes();
    require(shares.size() == K, "ghosts need a share for each class");
    std::vector<double> wanted(K);
    double n_classes_wanted = 0;
    for (std::size_t k = 0; k < K; ++k) {
        if (shapes_[k] && shares[k] > 0) wanted[k] = std::ceil(shares[k] * shapes_[k]->n_rows);
        n_classes_wanted += wanted[k] > 0;
    }
    if (n_classes_wanted == 0) return std::nullopt;
    const double most_in_all =
        is_sparse_ ? most_ghosts : std::min(most_ghosts, most_ghost_values / double(n_features_));
    const double most = std::max(16.0, std::floor(most_in_all / n_classes_wanted));
    const double fewest = std::floor(std::min(fewest_ghosts, most_in_all) / n_classes_wanted);

    std::vector<GhostRows> parts(K);
    parallel_for(K, control, [&](std::size_t k, Worker& worker) {
        worker.checkpoint();
        if (wanted[k] == 0) return;
        const auto count = std::size_t(wanted[k] = std::clamp(wanted[k], fewest, most));
        parts[k] = is_sparse_ ? sparse_ghosts(*shapes_[k], count, Random(seed, k))
                              : dense_ghosts(*shapes_[k], origin_, count, Random(seed, k));
    });

    const auto all = std::make_shared<GhostRows>();
    all->ends = {0};
    std::vector<std::int32_t> classes;
    std::vector<double> weights;
    for (std::size_t k = 0; k < K; ++k) {
        if (wanted[k] == 0) continue;
        const GhostRows part = std::move(parts[k]);
        for (const std::int64_t end : part.ends)
            all->ends.push_back(std::int64_t(all->values.size()) + end);
        all->values.insert(all->values.end(), part.values.begin(), part.values.end());
        all->indices.insert(all->indices.end(), part.indices.begin(), part.indices.end());
        classes.insert(classes.end(), std::size_t(wanted[k]), std::int32_t(k));
        weights.resize(classes.size(), shapes_[k]->weight / wanted[k]);
    }
    const std::size_t n = classes.size();
    const Rows rows = is_sparse_ ? Rows::csr(all->values.data(), all->ends.data(),
                                             all->indices.data(), n, n_features_)
                                 : Rows::dense(all->values.data(), n, n_features_);
    return TrainingSet(rows, std::move(classes), K, std::move(weights), !is_sparse_)
        .with_features(rows, all);
}

std::string ClassMoments::serialize() const {
    file::Writer out;
    putting(out)(std::uint64_t(n_classes()), std::uint64_t(n_features_), std::uint8_t(is_sparse_),
                 origin_);
    const ClassShape none;
    for (const auto& shape : shapes_)
        ClassShape::for_each_field(shape ? *shape : none, putting(out));
    return std::move(out.bytes);
}

ClassMoments ClassMoments::deserialize(std::string_view bytes) {
    file::Reader in = reader_of(bytes);
    const auto K = in.get<std::uint64_t>(), d = in.get<std::uint64_t>();
    expect_sound(K >= 2 && K <= limits::max_classes && d >= 1 && d <= limits::max_features);
    ClassMoments moments(std::size_t(K), std::size_t(d), false);
    moments.is_sparse_ = in.get<std::uint8_t>() != 0;
    in.get(moments.origin_);
    const bool has_origin = moments.origin_.size() == d;
    expect_sound((has_origin || moments.origin_.empty()) && all_finite(moments.origin_));
    for (auto& held : moments.shapes_) {
        ClassShape shape;
        ClassShape::for_each_field(shape, getting(in));
        if (shape.weight == 0) continue;
        expect_sound(has_origin != moments.is_sparse_ &&
                     shape.is_valid(moments.n_features_, moments.is_sparse_));
        held = std::make_shared<ClassShape>(std::move(shape));
    }
    return moments;
}

}  // namespace ecoc
