#pragma once

#include "ecoc/plan.hpp"
#include "runtime/engine/plan_shapes.hpp"
#include "runtime/engine/scratch.hpp"

namespace ecoc::detail {

enum class Layout { row, tile };

/// One term of a plan, stored the way that sums it fastest.
template <class T>
class CompiledTerm {
public:
    ECOC_SETUP CompiledTerm(const Term& term, std::size_t n_classes, std::size_t n_columns)
        : map_(term.map), n_classes_(n_classes), n_columns_(n_columns) {
        if (!term.scale.empty() || !term.shift.empty()) {
            scale_ =
                padded_copy<T>(term.scale.empty() ? std::vector<double>(n_columns, 1) : term.scale);
            shift_ = padded_copy<T>(term.shift, n_columns);
        }
        std::vector<double> shared = term.shared;
        shared.resize(n_columns);
        const std::uint64_t K = n_classes, n_entries = term.columns.size() + term.shared.size();
        // Counting votes can't share columns between classes, and reads every class's bit masks.
        const auto n_shared =
            std::uint64_t(n_columns - std::size_t(std::count(shared.begin(), shared.end(), 0.0)));
        if (n_columns <= simd::most_votes &&
            K * std::max<std::uint64_t>(n_words(), n_shared) <= 2 * n_entries)
            unit_ = T(vote_unit(term, n_columns));
        if (unit_ != 0)
            store_votes(term, shared);
        else if (K * n_columns <= 3 * n_entries)  // a sparse entry costs about three dense ones
            store_dense(term, shared);
        else
            store_sparse(term, shared);
    }

    template <Layout layout>
    void add_to(T* scores, const T* margins, T* mapped, T* sums, std::uint64_t* signs) const {
        constexpr bool tiled = layout == Layout::tile;
        if (unit_ != 0) {
            const simd::Votes<T> votes{vote_masks_.data(), starts_.data(), columns_.data(), unit_,
                                       n_classes_,         n_columns_,     n_words()};
            if (tiled)
                kernels_->vote_tile(votes, margins, mapped, scores);
            else
                kernels_->vote_row(votes, margins, signs, scores);
            return;
        }
        const simd::Mapping<T> mapping{map_, scale_.empty() ? nullptr : scale_.data(),
                                       shift_.data(), n_columns_};
        const simd::SparseSum<T> sum{starts_.data(), columns_.data(), coefficients_.data(),
                                     n_classes_};
        if (tiled && maps_each_entry())
            return kernels_->map_and_sum_tile(mapping, sum, margins, scores);
        if (map_ != Map::identity || !scale_.empty()) {
            (tiled ? kernels_->map_tile : kernels_->map_row)(mapping, margins, mapped);
            margins = mapped;
        }
        if (dense_.empty() && tiled) return kernels_->sum_tile(sum, margins, scores);
        if (dense_.empty()) {
            const simd::GroupedSum<T> groups{group_starts_.data(), group_columns_.data(),
                                             group_coefficients_.data()};
            return kernels_->sum_row(sum, groups, margins, scores);
        }
        const simd::Affine<T> product{dense_.data(), zeros_.data(), n_columns_, n_classes_,
                                      n_classes_};
        if (tiled)
            kernels_->affine_tile(product, margins, sums, margins);
        else
            kernels_->affine_row(product, margins, sums);
        const std::size_t n = n_classes_ * (tiled ? kernels_->tile_rows : 1);
        for (std::size_t i = 0; i < n; ++i) scores[i] += sums[i];
    }

private:
    // Where a margin is used only once or twice, storing its mapped value costs more than it saves.
    bool maps_each_entry() const {
        const bool is_cheap = map_ == Map::relu || map_ == Map::squared_relu || map_ == Map::clip;
        return is_cheap && !scale_.empty() && dense_.empty() && columns_.size() <= 2 * n_columns_;
    }

    std::size_t n_words() const { return (n_columns_ + 63) / 64; }

    template <class Function>
    void for_each_coefficient(const Term& term, const std::vector<double>& shared,
                              Function visit) const {
        for (std::size_t k = 0; k < n_classes_; ++k)
            for (std::size_t j = 0, p = term.class_starts[k]; j < n_columns_; ++j) {
                const bool is_stored = p < term.class_starts[k + 1] && term.columns[p] == j;
                visit(k, j, shared[j] + (is_stored ? term.coefficients[p++] : 0));
            }
    }

    void store_dense(const Term& term, const std::vector<double>& shared) {
        dense_.resize(n_columns_ * n_classes_ + simd::max_lanes);
        zeros_.resize(padded(n_classes_));
        for_each_coefficient(term, shared, [&](std::size_t k, std::size_t j, double value) {
            dense_[j * n_classes_ + k] = T(value);
        });
    }

    ECOC_SETUP void store_sparse(const Term& term, const std::vector<double>& shared) {
        starts_ = term.class_starts;
        columns_ = term.columns;
        for (const double value : term.coefficients) coefficients_.push_back(T(value));
        for (std::size_t j = 0; j < n_columns_; ++j) {
            if (shared[j] == 0) continue;
            columns_.push_back(std::uint32_t(j));
            coefficients_.push_back(T(shared[j]));
        }
        starts_.push_back(std::uint32_t(columns_.size()));
        store_groups();
    }

    ECOC_SETUP void store_groups() {
        const std::size_t lanes = kernels_->tile_rows / 2;
        group_starts_ = {0};
        for (std::size_t first = 0; first < n_classes_; first += lanes) {
            for (std::size_t k = first; k < std::min(first + lanes, n_classes_); ++k) {
                const std::size_t length = starts_[k + 1] - starts_[k],
                                  begin = group_starts_.back();
                group_columns_.resize(std::max(group_columns_.size(), begin + length * lanes));
                group_coefficients_.resize(group_columns_.size());
                for (std::size_t p = 0; p < length; ++p) {
                    group_columns_[begin + p * lanes + k - first] = columns_[starts_[k] + p];
                    group_coefficients_[begin + p * lanes + k - first] =
                        coefficients_[starts_[k] + p];
                }
            }
            group_starts_.push_back(group_columns_.size());
        }
        for (std::size_t p = 0; p < group_columns_.size(); p += lanes)
            mark_if_consecutive(&group_columns_[p], &group_coefficients_[p], lanes);
    }

    // As they are for half of a one-vs-one code. Lanes that only fill up may read any column.
    void mark_if_consecutive(std::uint32_t* columns, const T* coefficients,
                             std::size_t lanes) const {
        std::size_t last = lanes - 1;
        while (last > 0 && coefficients[last] == 0) --last;
        if (columns[last] < last || columns[last] - last + lanes > n_columns_) return;
        const std::size_t first = columns[last] - last;
        for (std::size_t lane = 0; lane < last; ++lane)
            if (coefficients[lane] != 0 && columns[lane] != first + lane) return;
        columns[0] = std::uint32_t(first) | simd::GroupedSum<T>::consecutive;
    }

    void store_votes(const Term& term, const std::vector<double>& shared) {
        vote_masks_.resize(2 * n_classes_ * n_words());
        starts_ = {0};
        std::vector<std::uint32_t> sides[2];
        for_each_coefficient(term, shared, [&](std::size_t k, std::size_t j, double value) {
            std::uint64_t* masks = &vote_masks_[2 * (k * n_words() + j / 64)];
            masks[0] |= std::uint64_t(value > 0) << (j % 64);
            masks[1] |= std::uint64_t(value != 0) << (j % 64);
            if (value != 0) sides[value < 0].push_back(std::uint32_t(j));
            if (j + 1 < n_columns_) return;
            for (auto& side : sides) {
                columns_.insert(columns_.end(), side.begin(), side.end());
                starts_.push_back(std::uint32_t(columns_.size()));
                side.clear();
            }
        });
    }

    const simd::Kernels<T>* kernels_ = &simd::kernels_for<T>();
    Map map_;
    std::size_t n_classes_, n_columns_;
    std::vector<T> scale_, shift_;
    std::vector<T> dense_, zeros_;
    std::vector<std::uint32_t> starts_, columns_, group_columns_;
    std::vector<T> coefficients_, group_coefficients_;
    std::vector<std::size_t> group_starts_;
    T unit_ = 0;
    std::vector<std::uint64_t> vote_masks_;
};

}  // namespace ecoc::detail
