// What is remembered of each class once its rows are gone. Rows that are drawn from it, called
// ghosts, stand in for those rows when a model goes on learning; see online.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ecoc/parallel.hpp"
#include "ecoc/training_set.hpp"

namespace ecoc {

struct ClassShape;

/// Immutable, and cheap to copy. Its size doesn't depend on the number of rows.
class ClassMoments {
public:
    /// Of no rows. Sparse moments list only the commonest features of each class.
    ClassMoments(std::size_t n_classes, std::size_t n_features, bool is_sparse);

    /// Of the rows that trained a model, or of a `sample` of them together with the total weight of
    /// each class in them all. Only a bounded number of a class's rows are read. Nothing, if the
    /// values vary by more than float32 holds.
    static std::optional<ClassMoments> of(const TrainingSet& sample,
                                          const std::vector<double>& class_weights = {},
                                          const Control& control = {});

    /// With these rows too. `class_weights` and the result are as above.
    std::optional<ClassMoments> with_rows(const TrainingSet& rows,
                                          const std::vector<double>& class_weights = {},
                                          const Control& control = {}) const;
    /// Class k is the old class sources[k], or has no rows if that is negative.
    ClassMoments with_classes(const std::vector<std::int32_t>& sources) const;

    std::size_t n_classes() const { return shapes_.size(); }
    std::size_t n_features() const { return n_features_; }
    bool is_sparse() const { return is_sparse_; }
    /// The total of each class's rows.
    std::vector<double> weights() const;

    /// Ghosts for shares[k] of the rows of each class k, which together weigh as all of its rows.
    /// There are limits to how few and how many. Nothing, if there would be none.
    std::optional<TrainingSet> ghosts(const std::vector<double>& shares, std::uint64_t seed,
                                      const Control& control = {}) const;

    /// docs/model-format.md specifies the bytes. Bad ones throw ModelFileError.
    std::string serialize() const;
    static ClassMoments deserialize(std::string_view bytes);

private:
    std::size_t n_features_;
    bool is_sparse_;
    std::vector<double> origin_;  // dense means are measured from here, to keep their digits
    std::vector<std::shared_ptr<const ClassShape>> shapes_;  // null for a class without rows
};

}  // namespace ecoc
