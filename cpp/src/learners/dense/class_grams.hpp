// At zero weights every row has the same curvature, so a column's first Hessian is a sum of its
// classes' Gram matrices, which all columns share.
#pragma once

#include "learners/dense/gram.hpp"
#include "learners/dense/split.hpp"

namespace ecoc::learners {

/// Where a matrix for each class is too much, there is one for all the rows together.
class ClassGrams {
public:
    explicit ClassGrams(const DenseDesign& design);

    bool covers(const Split& split) const;
    /// Has compute() include what a covered split needs.
    void request(const Split& split);
    void compute(const Control& control);
    /// Adds factor * cost * row row' for each row of a requested split.
    void add_to(OuterProducts& gram, const Split& split, double factor) const;

private:
    const DenseDesign& design_;
    bool by_class_;
    std::vector<bool> requested_;
    std::vector<Vector> triangles_;
};

}  // namespace ecoc::learners
