#pragma once

#include <cmath>

#include "base/require.hpp"
#include "ecoc/plan.hpp"
#include "runtime/engine/compiled_term.hpp"
#include "runtime/engine/scratch.hpp"

namespace ecoc::detail {

/// The model's outputs to class scores.
template <class T>
class DecodeStage {
public:
    ECOC_SETUP DecodeStage(const Plan& plan, ScratchLayout& layout)
        : plan_(plan),
          is_identity_(is_identity(plan)),
          decisive_lead_(T(decisive_lead(plan))),
          constant_(padded_copy<T>(plan.constant)) {
        if (is_identity_) return;
        const std::size_t K = plan.n_classes(), L = plan.n_columns, width = kernels_.tile_rows;
        for (const Term& term : plan.terms) terms_.emplace_back(term, K, L);
        constant_tile_.resize(K * width);
        for (std::size_t at = 0; at < K * width; ++at) constant_tile_[at] = constant_[at / width];
        mapped_ = layout.reserve<T>(padded(L) * width);
        sums_ = layout.reserve<T>(padded(K) * width);
        scores_ = layout.reserve<T>(padded(K) * width);
        signs_ = layout.reserve<std::uint64_t>(L / 64 + 1);
    }

    /// With `winner_only`, the scores may leave out terms that can't change the winner.
    template <Layout layout>
    const T* scores(const T* margins, Scratch scratch, bool winner_only) const {
        return is_identity_ ? margins : sum_terms<layout>(margins, scratch, winner_only);
    }

private:
    template <Layout layout>
    const T* sum_terms(const T* margins, Scratch scratch, bool winner_only) const {
        const std::size_t K = plan_.n_classes();
        const std::size_t width = layout == Layout::tile ? kernels_.tile_rows : 1;
        T* scores = scores_.in(scratch);
        if (layout == Layout::row)
            std::copy_n(constant_.data(), padded(K), scores);
        else
            std::copy(constant_tile_.begin(), constant_tile_.end(), scores);
        for (std::size_t t = 0; t < terms_.size(); ++t) {
            if (t == 1 && winner_only && decisive_lead_ > 0 && is_decided<layout>(scores)) break;
            terms_[t].template add_to<layout>(scores, margins, mapped_.in(scratch),
                                              sums_.in(scratch), signs_.in(scratch));
        }
        if (!plan_.table.empty()) look_up(scores, width);
        return scores;
    }

    template <Layout layout>
    bool is_decided(const T* scores) const {
        const std::size_t K = plan_.n_classes();
        if (layout == Layout::tile) return kernels_.leads_tile(scores, K, decisive_lead_);
        std::int32_t best;
        if (!kernels_.best_row(scores, K, &best)) return false;
        const T close = scores[best] - decisive_lead_;
        int n_close = 0;
        for (std::size_t k = 0; k < K; ++k) n_close += scores[k] >= close;
        return n_close == 1;
    }

    void look_up(T* scores, std::size_t width) const {
        for (std::size_t k = 0; k < plan_.n_classes(); ++k) {
            const double* table = plan_.table.data() + plan_.table_starts[k];
            const double last = plan_.table_starts[k + 1] - plan_.table_starts[k] - 1;
            for (T *score = scores + k * width, *end = score + width; score < end; ++score)
                if (is_finite(*score))
                    *score = T(table[std::uint32_t(std::clamp(double(*score), 0.0, last) + 0.5)]);
        }
    }

    const simd::Kernels<T>& kernels_ = simd::kernels_for<T>();
    const Plan& plan_;
    bool is_identity_;
    T decisive_lead_;
    std::vector<T> constant_, constant_tile_;
    std::vector<CompiledTerm<T>> terms_;
    Buffer<T> mapped_, sums_, scores_;
    Buffer<std::uint64_t> signs_;
};

}  // namespace ecoc::detail
