// One-vs-one voting without evaluating every learner.
//
// The winner is the first class with the fewest lost games. A class need only play until it has
// lost more than the winner does, so a few games a class settle it.
#pragma once

#include <cmath>
#include <limits>
#include <memory>

#include "ecoc/plan.hpp"
#include "runtime/engine/plan_shapes.hpp"
#include "runtime/engine/scratch.hpp"

namespace ecoc::detail {

template <class T>
class Tournament {
public:
    static constexpr std::int32_t undecided = -1;

    /// Null unless the plan is a one-vs-one vote, and large enough for skipping to pay.
    ECOC_SETUP static std::unique_ptr<Tournament> create(const Plan& plan,
                                                         const simd::Affine<T>& affine,
                                                         ScratchLayout& layout) {
        const std::uint64_t K = plan.n_classes(), L = plan.n_columns, d = affine.n_inputs;
        // In cycles: about four games a class, against all the learners at full vector speed.
        const bool pays = 4 * K * (d / 4 + 60) < L * (d / 16 + 1);
        if (!pays || L != K * (K - 1) / 2 || plan.terms.empty() || !plan.table.empty())
            return nullptr;
        const double unit = vote_unit(plan.terms[0], plan.n_columns), lead = decisive_lead(plan);
        const bool only_votes_decide = plan.terms.size() == 1 || (lead > 0 && lead < 2 * unit);
        const auto& constant = plan.constant;
        const bool even_start =
            std::equal(constant.begin() + 1, constant.end(), constant.begin()) &&
            std::abs(constant[0]) < 0x1p20 * unit;
        if (unit == 0 || !only_votes_decide || !even_start || !plan.terms[0].shared.empty())
            return nullptr;
        auto tournament = std::unique_ptr<Tournament>(new Tournament(plan, affine));
        if (!tournament->find_games(plan.terms[0])) return nullptr;
        tournament->prepare(layout);
        return tournament;
    }

    /// The class that evaluating every learner would give, or `undecided`: the row isn't finite,
    /// or a later term has a tie to break.
    std::int32_t winner(const T* x, Scratch scratch) const {
        const std::size_t K = n_classes_;
        const T x_norm = std::sqrt(kernels_.dot(x, x, affine_.n_inputs)) + smallest_trusted_norm;
        if (!(x_norm < T(1e15))) return undecided;
        std::uint8_t* played = played_.in(scratch);
        std::uint32_t *losses = losses_.in(scratch), *next = next_.in(scratch);
        std::fill_n(played, affine_.n_outputs, std::uint8_t{0});
        std::fill_n(losses, K, 0u);
        std::fill_n(next, K, 0u);

        const auto play = [&](std::size_t a, std::size_t b) {
            const Game game = games_[a * K + b];
            if (a == b || played[game.column]) return;
            played[game.column] = 1;
            ++losses[is_positive(game.column, x, x_norm) == game.own_side_is_positive ? b : a];
        };

        // A knock-out round finds a strong class, whose games cost most others a further loss.
        std::size_t favourite = 0;
        for (std::size_t k = 1; k < K; ++k) {
            play(favourite, k);
            if (losses[k] == 0) favourite = k;
        }
        for (std::size_t k = 0; k < K; ++k) play(favourite, k);

        for (std::uint32_t allowed = 0;; ++allowed) {
            std::int32_t first = undecided;
            for (std::size_t k = 0; k < K; ++k) {
                while (losses[k] <= allowed && next[k] < K) play(k, next[k]++);
                if (losses[k] > allowed) continue;
                if (!breaks_ties_) return std::int32_t(k);
                if (first != undecided) return undecided;
                first = std::int32_t(k);
            }
            if (first != undecided) return first;
        }
    }

private:
    struct Game {
        std::uint32_t column = 0;
        bool own_side_is_positive = false;
        bool exists = false;
    };

    // Below this, squares underflow.
    static constexpr T smallest_trusted_norm = T(1e-15);

    Tournament(const Plan& plan, const simd::Affine<T>& affine)
        : affine_(affine), n_classes_(plan.n_classes()), breaks_ties_(plan.terms.size() > 1) {}

    ECOC_SETUP bool find_games(const Term& votes) {
        const std::size_t K = n_classes_, L = affine_.n_outputs;
        if (votes.columns.size() != 2 * L) return false;
        std::vector<std::size_t> positive(L, K), negative(L, K);
        for (std::size_t k = 0; k < K; ++k)
            for (std::size_t p = votes.class_starts[k]; p < votes.class_starts[k + 1]; ++p)
                if (votes.coefficients[p] != 0)
                    (votes.coefficients[p] > 0 ? positive : negative)[votes.columns[p]] = k;
        games_ = std::vector<Game>(K * K);
        for (std::size_t j = 0; j < L; ++j) {
            const std::size_t a = positive[j], b = negative[j];
            if (a == K || b == K || games_[a * K + b].exists) return false;
            games_[a * K + b] = {std::uint32_t(j), true, true};
            games_[b * K + a] = {std::uint32_t(j), false, true};
        }
        return true;
    }

    void prepare(ScratchLayout& layout) {
        const std::size_t d = affine_.n_inputs, L = affine_.n_outputs;
        by_learner_.resize(L * d);
        norms_.resize(L);
        for (std::size_t j = 0; j < L; ++j) {
            T* weights = &by_learner_[j * d];
            for (std::size_t i = 0; i < d; ++i)
                weights[i] = affine_.weights[i * affine_.stride + j];
            norms_[j] = std::sqrt(kernels_.dot(weights, weights, d)) + smallest_trusted_norm;
        }
        played_ = layout.reserve<std::uint8_t>(L);
        losses_ = layout.reserve<std::uint32_t>(n_classes_);
        next_ = layout.reserve<std::uint32_t>(n_classes_);
    }

    // The quick dot product rounds differently from the full evaluation. Both are within `doubt`
    // of each other, so only a margin that small is computed again, the full evaluation's way.
    bool is_positive(std::size_t column, const T* x, T x_norm) const {
        const std::size_t d = affine_.n_inputs;
        const T bias = affine_.bias[column];
        const T margin = bias + kernels_.dot(&by_learner_[column * d], x, d);
        const T doubt = T(d + 32) * std::numeric_limits<T>::epsilon() *
                        (norms_[column] * x_norm + std::abs(bias));
        if (std::abs(margin) > doubt) return margin > 0;
        T exact[simd::max_lanes];
        kernels_.row.affine({affine_.weights + column, affine_.bias + column, d, 1, affine_.stride},
                            x, exact, {});
        return exact[0] >= 0;
    }

    const simd::Kernels<T>& kernels_ = simd::kernels_for<T>();
    simd::Affine<T> affine_;
    std::size_t n_classes_;
    bool breaks_ties_;
    std::vector<Game> games_;    // K x K
    std::vector<T> by_learner_;  // L x d, so that one game reads neighbouring weights
    std::vector<T> norms_;
    Buffer<std::uint8_t> played_;
    Buffer<std::uint32_t> losses_, next_;
};

}  // namespace ecoc::detail
