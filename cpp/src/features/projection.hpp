#pragma once

#include <vector>

#include "base/random.hpp"
#include "ecoc/model.hpp"
#include "ecoc/training_set.hpp"
#include "features/adam.hpp"
#include "features/scaling.hpp"

namespace ecoc {

/// The linear first half of a learned map: u = A' (x - mean) / scale + bias. It works on one batch
/// of rows at a time, and sparse rows stay sparse.
class Projection {
public:
    /// Begins as the identity or, with fewer dimensions than features, the principal axes.
    Projection(const TrainingSet& data, Scaling scaling, std::size_t n_dimensions, Random random,
               const Control& control);

    /// Takes batch_rows rows, with noise whose length is this share of a typical row's.
    void read(const std::size_t* rows, double noise = 0);
    /// `u` is batch_rows x dimensions, as is the gradient with respect to it.
    void apply(FloatMatrix& u) const;
    void descend(const FloatMatrix& u_gradient, const AdamStep& step);

    /// For raw rows.
    Weights weights() const;
    /// Moves the given coordinates to lie round zero, and then multiplies them.
    void shift_and_stretch(const std::vector<double>& centre, double factor);

private:
    void find_principal_axes(const Control& control);
    void find_gradient(const FloatMatrix& u_gradient);
    void read_sparse(const std::size_t* rows, double noise);

    struct Entry {
        std::size_t row, feature;
        float value;
    };

    const Rows& rows_;
    Scaling scaling_;
    std::size_t d_, p_, n_centred_;
    Random random_;
    std::vector<double> shrink_, row_;
    std::vector<float> noise_, bias_;
    Parameters matrix_;  // A
    FloatMatrix dense_batch_;
    std::vector<Entry> entries_;  // a sparse batch
    std::vector<std::size_t> touched_;
};

}  // namespace ecoc
