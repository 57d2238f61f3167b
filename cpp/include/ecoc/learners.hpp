// The built-in learners.
#pragma once

#include <memory>
#include <string>

#include "ecoc/learner.hpp"

namespace ecoc {

/// LIBLINEAR's solvers, by its own numbers.
enum class LiblinearSolver {
    l2r_lr = 0,
    l2r_l2loss_svc_dual = 1,
    l2r_l2loss_svc = 2,
    l2r_l1loss_svc_dual = 3,
    /// Crammer and Singer's objective, over all classes at once. Each column must be one class
    /// against the rest, and gets that class's weights. The two costs must be equal.
    mcsvm_cs = 4,
    l1r_l2loss_svc = 5,
    l1r_lr = 6,
    l2r_lr_dual = 7,
};

/// The real LIBLINEAR 2.50, loaded from the shared library at `library_path`. It can't weigh rows.
/// Only mcsvm_cs heeds `max_iterations`, as passes rounded up to a multiple of ten.
std::shared_ptr<const Learner> liblinear_learner(const std::string& library_path,
                                                 LiblinearSolver solver,
                                                 const LearnerSettings& settings = {});

/// The time that this process has spent in LIBLINEAR's own `train`, summed over threads.
double seconds_inside_liblinear();

/// Reaches LIBLINEAR's optimum by training the columns together.
std::shared_ptr<const Learner> joint_learner(Loss loss, const LearnerSettings& settings = {});

/// Trains with `first`, and then afresh with `finisher` the columns that didn't converge.
std::shared_ptr<const Learner> finishing_learner(std::shared_ptr<const Learner> first,
                                                 std::shared_ptr<const Learner> finisher);

/// Which weights to drop from a column once it is trained.
struct Pruning {
    /// Those smaller in size than this.
    double threshold = 0;
    /// Instead, those that move a margin little, for the size of the rows and of the column.
    bool is_automatic = false;
};

/// Trains with a linear learner, a block of columns at a time, and returns ColumnWeights::sparse.
std::shared_ptr<const Learner> pruning_learner(std::shared_ptr<const Learner> learner,
                                               const Pruning& pruning);

/// For sparse rows and thousands of classes. A column that cuts a few rows from all the rest trains
/// on those few, and on the others that it finds hard, so it only comes near the optimum. Any other
/// column goes to the joint solver. It returns ColumnWeights::sparse.
std::shared_ptr<const Learner> mined_learner(Loss loss, const LearnerSettings& settings = {},
                                             const Pruning& pruning = {0, true});

}  // namespace ecoc
