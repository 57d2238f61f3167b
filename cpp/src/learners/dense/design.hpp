// The training rows with the intercept's constant feature appended, and products with them.
#pragma once

#include <vector>

#include "ecoc/parallel.hpp"
#include "ecoc/training_set.hpp"
#include "learners/dense/aligned_values.hpp"
#include "learners/dense/kernels.hpp"

namespace ecoc::dense {

using Vector = std::vector<double>;
using Indices = std::vector<std::size_t>;

double dot(const Vector& a, const Vector& b);
/// sum += factor * vector
void add_multiple(double factor, const Vector& vector, Vector& sum);

/// Rows of the design, each with a factor.
struct Combination {
    Indices rows;
    Vector factors;

    std::size_t size() const { return rows.size(); }
    void clear() {
        rows.clear();
        factors.clear();
    }
    void append(std::size_t row, double factor) {
        rows.push_back(row);
        factors.push_back(factor);
    }
};

/// A list of places in a vector, found without a branch for each.
class Places {
public:
    void find_nonzeros(const Vector& values) { find(values, nullptr); }
    void find_differences(const Vector& values, const Vector& others) {
        find(values, others.data());
    }

    std::size_t size() const { return size_; }
    const std::size_t* begin() const { return places_.data(); }
    const std::size_t* end() const { return places_.data() + size_; }

private:
    void find(const Vector& values, const double* others) {
        places_.resize(values.size() + most_lanes);
        size_ = kernels().find_differences(values.data(), others, values.size(), places_.data());
    }

    Indices places_;
    std::size_t size_ = 0;
};

/// Rows are numbered as the design keeps them, which need not be as the training set does.
class Design {
public:
    /// Without an intercept the constant feature is 0, which keeps its weight at 0.
    Design(const TrainingSet& data, bool fit_intercept, const Control& control);

    std::size_t n_rows() const { return classes_.size(); }
    std::size_t n_classes() const { return class_rows_.size(); }
    /// The features and the constant.
    std::size_t width() const { return n_features_ + 1; }
    double constant() const { return constant_; }
    std::size_t class_of(std::size_t row) const { return std::size_t(classes_[row]); }
    double weight(std::size_t row) const { return weights_.empty() ? 1.0 : weights_[row]; }
    double squared_norm(std::size_t row) const { return squared_norms_[row]; }
    /// Those that have weight.
    const Indices& rows_of_class(std::size_t k) const { return class_rows_[k]; }
    /// The weighted sum of those rows' squared norms.
    double mass_of_class(std::size_t k) const { return class_masses_[k]; }

    ChosenRows choose(const std::size_t* rows, std::size_t count) const {
        return {values_, is_float_, n_features_, rows, count};
    }

    /// out[r] = rows[r] . vector
    void multiply(const Indices& rows, const Vector& vector, Vector& out, Worker& worker) const;
    void add(const Combination& terms, Vector& sum, Worker& worker) const;
    /// sum += the sum over terms of factor * (row . vector) * row
    void add_projections(const Combination& terms, const Vector& vector, Vector& sum,
                         Worker& worker) const;
    /// sum[i] += the sum over terms of factor * row[i]^2
    void add_squares(const Combination& terms, Vector& sum, Worker& worker) const;

private:
    void sort_by_class();
    template <class Function>
    void in_batches(const Indices& rows, Worker& worker, Function function) const;

    std::size_t n_features_;
    bool is_float_;
    const void* values_;
    AlignedValues sorted_values_;
    std::vector<std::int32_t> classes_;
    Vector weights_;
    double constant_;
    Vector squared_norms_;
    std::vector<Indices> class_rows_;
    Vector class_masses_;
};

}  // namespace ecoc::dense
