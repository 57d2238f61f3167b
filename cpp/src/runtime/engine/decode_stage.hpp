#pragma once

#include <cmath>

#include "base/require.hpp"
#include "ecoc/plan.hpp"
#include "runtime/engine/batch.hpp"
#include "runtime/engine/compiled_term.hpp"
#include "runtime/engine/plan_shapes.hpp"

namespace ecoc::detail {

/// The model's outputs to class scores.
template <class T>
class DecodeStage {
public:
    ECOC_SETUP DecodeStage(const Plan& plan, ScratchLayout& layout)
        : plan_(plan),
          is_identity_(is_identity(plan)),
          decisive_lead_(T(decisive_lead(plan))),
          constant_(padded_copy<T>(plan.constant)),
          terms_(plan.terms.size()) {
        if (is_identity_) return;
        const std::size_t K = plan.n_classes(), L = plan.n_columns;
        for (std::size_t t = 0; t < terms_.size(); ++t)
            terms_[t] = CompiledTerm<T>::create(plan.terms[t], K, L);
        spare_ = layout.reserve<T>(tile_length<T>(L) + tile_length<T>(K));
        scores_ = layout.reserve<T>(tile_length<T>(K));
    }

    ECOC_SETUP Cost cost() const {
        Cost total{80, 100 + 6 * float(plan_.n_classes())};
        for (const Term& term : plan_.terms) {
            const auto n = float(is_identity_ ? 0 : term.columns.size() + term.shared.size());
            total = total + Cost{1.5f * n, 4.6f * n};
        }
        return total;
    }

    /// With `winner_only`, the scores may leave out terms that can't change the winner.
    const T* scores(const T* margins, const simd::Layout<T>& layout, Scratch scratch,
                    bool winner_only) const {
        return is_identity_ ? margins : sum_terms(margins, layout, scratch, winner_only);
    }

private:
    const T* sum_terms(const T* margins, const simd::Layout<T>& layout, Scratch scratch,
                       bool winner_only) const {
        const std::size_t K = plan_.n_classes();
        T* scores = scores_.in(scratch);
        layout.repeat(constant_.data(), K, scores);
        for (std::size_t t = 0; t < terms_.size(); ++t) {
            if (t == 1 && winner_only && decisive_lead_ > 0 &&
                layout.leads(scores, K, decisive_lead_))
                break;
            terms_[t]->add_to(scores, margins, layout, spare_.in(scratch));
        }
        if (!plan_.table.empty()) look_up(scores, layout.width);
        return scores;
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

    const Plan& plan_;
    bool is_identity_;
    T decisive_lead_;
    std::vector<T> constant_;
    std::vector<std::unique_ptr<CompiledTerm<T>>> terms_;
    Buffer<T> spare_, scores_;
};

}  // namespace ecoc::detail
