#pragma once

#include <memory>

#include "learners/online/fields.hpp"
#include "learners/online/lesson.hpp"

namespace ecoc::learners {

/// Columns that keep only the diagonals of their Hessians, for wide or sparse rows. They are stored
/// by input, and copies share an input until one of them changes it. The functions are those of
/// FullColumns.
class DiagonalColumns {
public:
    DiagonalColumns(std::size_t n_columns, const Scaling& scaling, const Weights& weights);
    DiagonalColumns(file::Reader& in, std::size_t n_columns, const Scaling& scaling);
    void write(file::Writer& out) const;

    void regroup(const std::vector<std::size_t>& sources, const std::vector<std::int8_t>& signs);
    /// Makes room for new features. Feature i moves to places[i], which rise.
    void widen(const std::vector<std::size_t>& places, std::size_t n_features);
    void rescale(const Scaling& scaling, bool has_intercept);
    void loosen(const std::vector<std::size_t>& columns, double share);
    void learn(const Lesson& lesson, const Control& control);

    std::vector<double> weights(std::size_t first, std::size_t count) const;
    const Scaling& scaling_of(std::size_t) const { return scaling_; }

private:
    /// One input's values in each lane. Lanes past its end, like all of a null one, are as new.
    struct Input {
        std::vector<float> weights, variances;  // a variance is the reciprocal of a curvature
    };

    /// A copy with every lane, which takes the input's place.
    Input& changed(std::size_t input);
    void require_room(std::size_t n_inputs) const;

    std::vector<std::shared_ptr<const Input>> inputs_;
    /// Of each column. A new column takes the next lane, so that growing copies no input.
    std::vector<std::uint32_t> lanes_;
    Scaling scaling_;
};

}  // namespace ecoc::learners
