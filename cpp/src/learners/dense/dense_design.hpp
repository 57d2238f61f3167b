// The training rows with the intercept's constant feature appended, and products with them.
#pragma once

#include "ecoc/training_set.hpp"
#include "learners/common/design.hpp"
#include "learners/dense/kernels.hpp"
#include "simd/algebra/aligned_values.hpp"

namespace ecoc::learners {

/// Rows are numbered as the design keeps them, which need not be as the training set does.
class DenseDesign final : public Design {
public:
    /// Without an intercept the constant feature is 0, which keeps its weight at 0.
    DenseDesign(const TrainingSet& data, bool fit_intercept, const Control& control);

    std::size_t n_rows() const { return classes_.size(); }
    std::size_t n_classes() const { return class_rows_.size(); }
    std::size_t width() const override { return n_features_ + 1; }
    std::size_t row_length() const override { return width(); }
    std::size_t value_bytes() const { return is_float_ ? sizeof(float) : sizeof(double); }
    double constant() const { return constant_; }
    std::size_t class_of(std::size_t row) const { return std::size_t(classes_[row]); }
    double weight(std::size_t row) const { return weights_.empty() ? 1.0 : weights_[row]; }
    /// Those that have weight.
    const Indices& rows_of_class(std::size_t k) const { return class_rows_[k]; }
    /// The same, each with its weight.
    Combination terms_of_class(std::size_t k) const;
    /// The weighted sum of those rows' squared norms.
    double mass_of_class(std::size_t k) const { return class_masses_[k]; }
    /// Their weighted sum, which is kept if classes have many rows.
    bool has_class_sums() const { return !class_sums_.empty(); }
    const Vector& sum_of_class(std::size_t k) const { return class_sums_[k]; }

    /// The mean row at unit length, or zeros, and a row's product with it. Only for wide designs.
    const Vector& mean_direction() const { return mean_direction_; }
    double along_mean(std::size_t row) const { return along_mean_[row]; }
    /// Whether Newton steps cost enough to be worth saving.
    bool is_wide() const { return width() > 128; }

    ChosenRows choose(const std::size_t* rows, std::size_t count) const {
        // Short rows are seldom too many for the cache.
        return {values_, is_float_, n_features_, rows, count, n_features_ < 96 ? 0 : count};
    }

    void multiply(const Indices&, const Vector&, Vector& out, Worker&) const override;
    void add(const Combination&, Vector& sum, Worker&) const override;
    void add_projections(const Combination&, const Vector&, Vector& sum, Worker&) const override;
    void add_squares(const Combination&, Vector& sum, Worker&) const override;

private:
    void sort_by_class();
    void find_mean_direction(Worker& worker);
    void sum_classes(const Control& control);
    template <class Function>
    void in_batches(const Indices& rows, Worker& worker, Function function) const;

    std::size_t n_features_;
    bool is_float_;
    const void* values_;
    AlignedValues sorted_values_;
    std::vector<std::int32_t> classes_;
    Vector weights_;
    double constant_;
    std::vector<Indices> class_rows_;
    Vector class_masses_;
    std::vector<Vector> class_sums_;
    Vector mean_direction_, along_mean_;
};

}  // namespace ecoc::learners
