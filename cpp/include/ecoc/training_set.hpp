#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "ecoc/parallel.hpp"
#include "ecoc/rows.hpp"

namespace ecoc {

/// Checked, labelled rows in one of two layouts, of float32 or float64:
///
///   dense   contiguous, row by row;
///   CSR     64-bit row starts and rising 32-bit indices, without repeats or stored zeros.
///
/// The share of non-zero values picks the layout, not the way they arrived, so the same values
/// always train the same model. Input already in the dense layout is borrowed and must outlive the
/// set and its copies. Copies share the features.
class TrainingSet {
public:
    /// `classes` are indices below `n_classes`; `weights` is empty, or not negative.
    /// `stays_dense` gives this set, and those made from it, the dense layout whatever the values.
    /// Throws std::invalid_argument that names the row at fault.
    TrainingSet(const Rows& features, std::vector<std::int32_t> classes, std::size_t n_classes,
                std::vector<double> weights = {}, bool stays_dense = false,
                const Control& control = host_control());

    const Rows& features() const { return features_; }
    std::size_t n_rows() const { return features_.n_rows; }
    std::size_t n_features() const { return features_.n_features; }
    std::size_t n_classes() const { return n_classes_; }
    const std::vector<std::int32_t>& classes() const { return classes_; }
    /// Empty where every row weighs 1.
    const std::vector<double>& weights() const { return weights_; }
    double weight(std::size_t row) const { return weights_.empty() ? 1.0 : weights_[row]; }
    double largest_magnitude() const { return largest_magnitude_; }
    std::size_t n_nonzeros() const { return n_nonzeros_; }
    bool stays_dense() const { return stays_dense_; }

    /// A copy of the given rows.
    TrainingSet subset(const std::vector<std::size_t>& rows) const;
    /// The same classes and weights on other features, which `owner` keeps alive.
    TrainingSet with_features(const Rows& features, std::shared_ptr<const void> owner,
                              const Control& control = host_control()) const;

private:
    Rows features_;
    std::shared_ptr<const void> owner_;
    std::vector<std::int32_t> classes_;
    std::size_t n_classes_;
    std::vector<double> weights_;
    double largest_magnitude_ = 0;
    std::size_t n_nonzeros_ = 0;
    bool stays_dense_;
};

/// Equal for sets with the same rows of features, in any order and layout, once their values are
/// rounded to float32. Programs store it, so every release gives the same.
std::uint64_t fingerprint(const TrainingSet& data);
std::uint64_t fingerprint(const TrainingSet& data, const Control& control);

/// Whether rows with that many values other than zero get the dense layout.
bool suits_dense_layout(std::size_t n_rows, std::size_t n_features, std::size_t n_nonzeros);

/// Each row's fold, below `n_folds`, with every class spread evenly. The only row of a class gets
/// -1: it is never held out, so that every class is trained on in every fold.
std::vector<std::int32_t> stratified_folds(const std::vector<std::int32_t>& classes,
                                           std::size_t n_folds, std::uint64_t seed);

}  // namespace ecoc
