// A learner solves one binary problem a column. With y[r] the column's entry for row r's class,
// rows with y[r] = 0 left out, and the intercept a regularised weight on a constant feature of 1:
//
//   minimise  |w|^2 / 2 + sum over rows r of C(y[r]) * weight[r] * loss(y[r] * w . x[r])
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "ecoc/code_matrix.hpp"
#include "ecoc/model.hpp"
#include "ecoc/parallel.hpp"
#include "ecoc/training_set.hpp"

namespace ecoc {

enum class Loss { squared_hinge, hinge, logistic };

struct LearnerSettings {
    double c_positive = 1;
    double c_negative = 1;
    bool fit_intercept = true;
    double tolerance = 1e-4;
    std::size_t max_iterations = 1000;
    std::uint64_t seed = 0;
    /// If not 0, the joint solver gives up on the hinge for sparse rows after this many passes of
    /// each kind of descent, and doesn't go on to Newton's method, which can take far longer.
    std::size_t max_hinge_passes = 0;

    /// Throws std::invalid_argument that names the setting at fault.
    void validate() const;
};

/// A trained column that isn't linear.
class BinaryClassifier {
public:
    virtual ~BinaryClassifier() = default;
    /// One for each row; positive on the side of +1.
    virtual std::vector<double> margins(const Rows& rows, const Control& control) const = 0;
};
using Classifiers = std::vector<std::shared_ptr<const BinaryClassifier>>;

struct ColumnWeights {
    std::size_t n_features = 0;
    std::vector<double> coef;               // L x n_features
    std::vector<double> intercept;          // L
    std::vector<std::uint8_t> converged;    // L
    std::vector<std::uint32_t> iterations;  // L
    Classifiers classifiers;  // L if the learner isn't linear, and n_features is then 0
    std::vector<SparseColumn> sparse = {};  // L in place of `coef`, from a learner that prunes

    ColumnWeights() = default;
    /// All zeros.
    ColumnWeights(std::size_t n_columns, std::size_t features)
        : n_features(features),
          coef(n_columns * features),
          intercept(n_columns),
          converged(n_columns),
          iterations(n_columns) {}

    /// All zeros, with `sparse` in place of `coef`.
    static ColumnWeights pruned(std::size_t n_columns, std::size_t features) {
        ColumnWeights weights(n_columns, 0);
        weights.n_features = features;
        weights.sparse.resize(n_columns);
        return weights;
    }

    std::size_t n_columns() const { return intercept.size(); }
    Weights as_weights() const;
    std::vector<std::size_t> unconverged() const;
    /// Makes column j the only column of `one`, which is as sparse as these.
    void set_column(std::size_t j, ColumnWeights one);
    /// Column j is signs[j] times column sources[j] of these.
    ColumnWeights gather(const std::vector<std::size_t>& sources,
                         const std::vector<std::int8_t>& signs = {}) const;
};

class Learner {
public:
    virtual ~Learner() = default;

    /// A column's weights are the same bits whatever columns accompany it, and on any number of
    /// threads. `start`, if not null, holds weights for the same columns that may be begun from.
    virtual ColumnWeights train(const TrainingSet& data, const CodeMatrix& columns,
                                const ColumnWeights* start, const Control& control) const = 0;
    /// Whether train() gives weights, rather than classifiers.
    virtual bool is_linear() const { return true; }
    /// Whether train() takes columns that have CodeMatrix::sparse in place of their entries.
    virtual bool reads_sparse_codes() const { return false; }

    /// Calls train() with the columns in a form that it takes.
    ColumnWeights train_any(const TrainingSet& data, const CodeMatrix& columns,
                            const ColumnWeights* start, const Control& control) const {
        if (!columns.sparse || reads_sparse_codes()) return train(data, columns, start, control);
        return train(data, columns.written_out(), start, control);
    }
};

}  // namespace ecoc
