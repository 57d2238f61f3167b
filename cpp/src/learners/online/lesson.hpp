// Each column keeps a quadratic model of its objective so far: its weights w0 and the Hessian H,
// which begins as the penalty's identity. A row x moves the weights to the minimum of
//
//   (w - w0)' H (w - w0) / 2 + cost * loss(y * w . x)
//
// which lies along inverse(H) x, and then adds its curvature to H. For the squared hinge that is
// AROW (Crammer, Kulesza and Dredze, 2009).
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "ecoc/learner.hpp"

namespace ecoc::learners {

/// What a row's cost is multiplied by in one column.
struct ColumnShares {
    double of_rows = 0;
    double of_ghosts[2] = {0, 0};  // on the negative side, and on the positive
};

/// Rows in the order of learning. Input 0 is the intercept's constant, and input i + 1 feature i.
struct Lesson {
    struct Row {
        std::size_t first, end;  // in `values`
        std::size_t class_index;
        double cost;
        bool is_ghost;
    };

    const CodeMatrix& code;  // with its entries
    const std::vector<ColumnShares>& shares;
    Loss loss;
    bool moves_weights;  // or else the rows only add their curvature
    bool is_dense;

    std::vector<Row> rows = {};
    std::vector<double> values = {};
    std::vector<std::uint32_t> inputs = {};  // of the values; empty if a row has one for each

    /// The row's entry in each column.
    const std::int8_t* sides(const Row& row) const {
        return code.entries.data() + row.class_index * code.n_columns;
    }
    /// With the sign of the row's side.
    double cost(const Row& row, std::size_t j) const {
        const int side = sides(row)[j];
        return side * row.cost * (row.is_ghost ? shares[j].of_ghosts[side > 0] : shares[j].of_rows);
    }
    bool recalls_dense_rows() const { return is_dense && !moves_weights; }
    /// Whether a row with this margin, y * w . x, has anything to teach.
    bool is_taught_by(double margin) const {
        // A few ghosts inside the margin would leave the Hessian of dense rows flat in most
        // directions, and nothing would keep later steps from undoing the rows just outside it.
        return margin < (loss == Loss::logistic ? 12 : recalls_dense_rows() ? 4 : 1);
    }

    struct Step {
        double length;  // along y * inverse(H) x
        double curvature;
    };
    /// `variance` is x' inverse(H) x.
    Step step(double margin, double variance, double cost) const;
};

/// The reciprocal of a curvature, once that share of what rows added to it is forgotten.
inline double loosened(double variance, double share) {
    return variance / (1 - share + share * variance);
}

/// How a column's weights and Hessian change when its inputs' scaling does, so that the penalty is
/// on the weights of the new inputs.
struct Rescaling {
    /// The new scale over the old. A weight is multiplied by it.
    double ratio;
    /// What the Hessian's diagonal then lacks of the penalty.
    double penalty() const { return 1 - std::min(1 / (ratio * ratio), 1e6); }
};

}  // namespace ecoc::learners
