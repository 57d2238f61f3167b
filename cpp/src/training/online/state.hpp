#pragma once

#include <variant>

#include "ecoc/online.hpp"
#include "learners/online/diagonal_columns.hpp"
#include "learners/online/full_columns.hpp"
#include "training/online/rehearsal.hpp"
#include "training/online/running_space.hpp"

namespace ecoc {

struct OnlineTrainer::State {
    using Columns = std::variant<learners::FullColumns, learners::DiagonalColumns>;

    struct Facts {
        std::uint32_t loss;
        double c;
        bool fit_intercept;
        std::uint64_t seed;
        std::string encoder;
        /// If it went on from a pruned model, the smallest weight that a typical column had kept.
        double least_kept = 0;
        std::uint64_t n_steps = 0;
        double row_length = 0, n_measured = 0;  // a typical mapped row's, and of how many
        std::vector<double> owed = {};          // see plan_rehearsal()

        template <class Self, class Visit>
        static void for_each_field(Self& self, Visit visit) {
            visit(self.loss, self.c, self.fit_intercept, self.seed, self.encoder, self.least_kept,
                  self.n_steps, self.row_length, self.n_measured, self.owed);
        }
    };

    Facts facts;
    ClassMoments moments;
    RunningSpace space;
    std::shared_ptr<const CodeMatrix> code = {};  // with its entries
    std::optional<Columns> columns = {};          // empty only while the state is being made

    /// Whether the mapped rows are.
    bool is_dense() const { return space.has_kernel() || !moments.is_sparse(); }
    /// Whether that many columns can keep the whole of their Hessians.
    bool has_room_for_full(std::size_t n_columns) const;
    /// Begins with these columns, from zero unless there are `trained` weights.
    void begin(const CodeMatrix& first_code, const Model* trained);
    /// Sets the columns' curvature to what rows like the ghosts give at the present weights.
    void recall(const TrainingSet& ghosts, const Control& control);
    /// Either set may be null.
    void teach(const TrainingSet* rows, const TrainingSet* ghosts, const Rehearsal& plan,
               const Control& control);
    std::uint64_t next_seed();
};

}  // namespace ecoc
