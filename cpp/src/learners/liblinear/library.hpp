// The LIBLINEAR shared library. Only library.cpp knows the rest of its binary interface.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "ecoc/learners.hpp"

namespace ecoc::liblinear {

/// A row is its non-zeros with indices from 1, then the bias feature if any, then index -1.
struct FeatureNode {
    int index;
    double value;
};

struct LabelledRows {
    std::size_t n_features = 0;  // without the bias
    std::vector<const FeatureNode*> rows;
    std::vector<double> labels;  // -1 or +1; for train_classes, class indices
    std::vector<double> start;   // empty, or the weights and then the bias if any
};

struct Outcome {
    double intercept = 0;
    bool converged = true;
    std::uint32_t iterations = 0;
};

constexpr std::uint32_t passes_between_calls = 10;

class Library {
public:
    /// Throws std::invalid_argument unless `path` is LIBLINEAR 2.50 as its authors released it.
    explicit Library(const std::string& path);
    ~Library();

    /// Writes n_features weights to `coef`. The problem must have a row.
    Outcome train(const LabelledRows& problem, LiblinearSolver solver,
                  const LearnerSettings& settings, double* coef) const;

    /// Crammer and Singer's solver. Writes the weights and intercept of each class that has a row.
    /// `between_passes` must not throw.
    Outcome train_classes(const LabelledRows& problem, const LearnerSettings& settings,
                          const std::function<void()>& between_passes,
                          ColumnWeights& weights) const;

private:
    struct Functions;
    std::unique_ptr<const Functions> functions_;
};

}  // namespace ecoc::liblinear
