// A column learns nothing until both of its sides have had rows. It then owes the rows that it
// missed, and pays with ghosts of them, at a pace that keeps its classes in proportion.
#pragma once

#include "learners/online/lesson.hpp"

namespace ecoc {

struct Rehearsal {
    std::vector<learners::ColumnShares> shares;  // L
    std::vector<double> ghost_shares;            // K: the most that any column wants of a class
    /// Columns that had learned before one of their classes came, and must now give way to it.
    std::vector<std::size_t> loosened;
    double forgotten_share = 0;  // of what those had learned, which they then owe
};

/// For a chunk whose classes weigh `fresh`, after rows that weighed `past`. `owed` is the weight
/// that each column owes on its negative and its positive side, and is brought up to date.
Rehearsal plan_rehearsal(const CodeMatrix& code, const std::vector<double>& past,
                         const std::vector<double>& fresh, std::vector<double>& owed);

/// For columns that have learned from rows of these weights, and have to recall their curvature.
Rehearsal plan_recall(const CodeMatrix& code, const std::vector<double>& weights);

/// The weight on each column's negative and positive side.
std::vector<double> side_weights(const CodeMatrix& code, const std::vector<double>& weights);

}  // namespace ecoc
