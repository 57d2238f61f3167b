#include "runtime/engine/compiled_term.hpp"

#include <utility>

#include "runtime/engine/plan_shapes.hpp"

namespace ecoc::detail {
namespace {

struct Coefficients {
    const Term& term;
    std::size_t n_classes, n_columns;

    double shared(std::size_t j) const { return term.shared.empty() ? 0 : term.shared[j]; }
    std::size_t n_words() const { return (n_columns + 63) / 64; }

    template <class Function>
    void for_each_of_class(std::size_t k, Function visit) const {
        for (std::size_t j = 0, p = term.class_starts[k]; j < n_columns; ++j) {
            const bool is_stored = p < term.class_starts[k + 1] && term.columns[p] == j;
            visit(j, shared(j) + (is_stored ? term.coefficients[p++] : 0));
        }
    }
};

struct VoteLists {
    std::vector<std::uint64_t> masks;
    std::vector<std::uint32_t> starts{0}, columns;

    explicit VoteLists(const Coefficients& matrix)
        : masks(2 * matrix.n_classes * matrix.n_words()) {
        for (std::size_t side = 0; side < 2 * matrix.n_classes; ++side) {
            const bool is_positive = side % 2 == 0;
            std::uint64_t* words = &masks[side / 2 * 2 * matrix.n_words()];
            matrix.for_each_of_class(side / 2, [&](std::size_t j, double value) {
                if (value == 0 || (value > 0) != is_positive) return;
                words[j / 64 * 2] |= std::uint64_t(is_positive) << (j % 64);
                words[j / 64 * 2 + 1] |= std::uint64_t{1} << (j % 64);
                columns.push_back(std::uint32_t(j));
            });
            starts.push_back(std::uint32_t(columns.size()));
        }
    }
};

template <class T>
class VoteTerm final : public CompiledTerm<T> {
public:
    ECOC_SETUP VoteTerm(const Coefficients& matrix, double unit)
        : lists_(matrix),
          votes_{lists_.masks.data(), lists_.starts.data(), lists_.columns.data(), T(unit),
                 matrix.n_classes,    matrix.n_columns,     matrix.n_words()} {}

    void add_to(T* scores, const T* margins, const simd::Layout<T>& layout,
                T* spare) const override {
        layout.vote(votes_, margins, spare, scores);
    }

private:
    VoteLists lists_;
    simd::Votes<T> votes_;
};

template <class T>
class MappedTerm : public CompiledTerm<T> {
protected:
    ECOC_SETUP explicit MappedTerm(const Coefficients& matrix)
        : mapping_{matrix.term.map, nullptr, nullptr, matrix.n_columns} {
        const Term& term = matrix.term;
        if (term.scale.empty() && term.shift.empty()) return;
        scale_ =
            padded_copy<T>(term.scale.empty() ? std::vector<double>(mapping_.n, 1) : term.scale);
        shift_ = padded_copy<T>(term.shift, mapping_.n);
        mapping_.scale = scale_.data();
        mapping_.shift = shift_.data();
    }

    const T* mapped(const T* margins, const simd::Layout<T>& layout, T* spare) const {
        if (mapping_.map == Map::identity && !mapping_.scale) return margins;
        layout.map(mapping_, margins, spare);
        return spare;
    }

    simd::Mapping<T> mapping_;

private:
    std::vector<T> scale_, shift_;
};

template <class T>
class DenseTerm final : public MappedTerm<T> {
public:
    ECOC_SETUP explicit DenseTerm(const Coefficients& matrix)
        : MappedTerm<T>(matrix),
          weights_(matrix.n_columns * matrix.n_classes + simd::max_lanes),
          zeros_(padded(matrix.n_classes)),
          product_{weights_.data(), zeros_.data(), matrix.n_columns, matrix.n_classes,
                   matrix.n_classes} {
        for (std::size_t k = 0; k < matrix.n_classes; ++k)
            matrix.for_each_of_class(k, [&](std::size_t j, double value) {
                weights_[j * matrix.n_classes + k] = T(value);
            });
    }

    void add_to(T* scores, const T* margins, const simd::Layout<T>& layout,
                T* spare) const override {
        T* sums = spare + padded(product_.n_inputs) * layout.width;
        layout.affine(product_, this->mapped(margins, layout, spare), sums, {spare, 0});
        for (std::size_t i = 0, n = product_.n_outputs * layout.width; i < n; ++i)
            scores[i] += sums[i];
    }

private:
    std::vector<T> weights_, zeros_;
    simd::Affine<T> product_;
};

// The two forms of simd::SparseSum's matrix.
struct SparseLists {
    std::vector<std::uint32_t> starts, columns, group_columns;
    std::vector<double> coefficients, group_coefficients;
    std::vector<std::size_t> group_starts{0};

    ECOC_SETUP SparseLists(const Coefficients& matrix, std::size_t lanes)
        : starts(matrix.term.class_starts),
          columns(matrix.term.columns),
          coefficients(matrix.term.coefficients) {
        for (std::size_t j = 0; j < matrix.n_columns; ++j) {
            if (matrix.shared(j) == 0) continue;
            columns.push_back(std::uint32_t(j));
            coefficients.push_back(matrix.shared(j));
        }
        starts.push_back(std::uint32_t(columns.size()));
        for (std::size_t first = 0; first < matrix.n_classes; first += lanes)
            add_group(first, std::min(first + lanes, matrix.n_classes), lanes);
        for (std::size_t p = 0; p < group_columns.size(); p += lanes)
            mark_if_consecutive(p, lanes, matrix.n_columns);
    }

private:
    void add_group(std::size_t first, std::size_t end, std::size_t lanes) {
        const std::size_t begin = group_starts.back();
        for (std::size_t k = first; k < end; ++k) {
            const std::size_t length = starts[k + 1] - starts[k];
            group_columns.resize(std::max(group_columns.size(), begin + length * lanes));
            group_coefficients.resize(group_columns.size());
            for (std::size_t p = 0; p < length; ++p) {
                group_columns[begin + p * lanes + k - first] = columns[starts[k] + p];
                group_coefficients[begin + p * lanes + k - first] = coefficients[starts[k] + p];
            }
        }
        group_starts.push_back(group_columns.size());
    }

    // As they are for half of a one-vs-one code. Lanes that only fill up may read any column.
    void mark_if_consecutive(std::size_t at, std::size_t lanes, std::size_t n_columns) {
        std::uint32_t* listed = &group_columns[at];
        const double* factors = &group_coefficients[at];
        std::size_t last = lanes - 1;
        while (last > 0 && factors[last] == 0) --last;
        if (listed[last] < last || listed[last] - last + lanes > n_columns) return;
        const std::size_t first = listed[last] - last;
        for (std::size_t lane = 0; lane < last; ++lane)
            if (factors[lane] != 0 && listed[lane] != first + lane) return;
        listed[0] = std::uint32_t(first) | simd::SparseSum<float>::consecutive;
    }
};

template <class T>
class SparseTerm final : public MappedTerm<T> {
public:
    ECOC_SETUP explicit SparseTerm(const Coefficients& matrix)
        : MappedTerm<T>(matrix),
          lists_(matrix, simd::kernels_for<T>().lanes()),
          coefficients_(padded_copy<T>(std::exchange(lists_.coefficients, {}))),
          group_coefficients_(padded_copy<T>(std::exchange(lists_.group_coefficients, {}))),
          sum_{lists_.starts.data(),      lists_.columns.data(),      coefficients_.data(),
               matrix.n_classes,          lists_.group_starts.data(), lists_.group_columns.data(),
               group_coefficients_.data()} {
        // Where a margin is used only once or twice, storing its mapped value doesn't pay.
        const Map map = matrix.term.map;
        maps_each_entry_ = (map == Map::relu || map == Map::squared_relu || map == Map::clip) &&
                           this->mapping_.scale && lists_.columns.size() <= 2 * matrix.n_columns;
    }

    void add_to(T* scores, const T* margins, const simd::Layout<T>& layout,
                T* spare) const override {
        if (maps_each_entry_)
            layout.map_and_sum(this->mapping_, sum_, margins, spare, scores);
        else
            layout.sum(sum_, this->mapped(margins, layout, spare), scores);
    }

private:
    SparseLists lists_;
    std::vector<T> coefficients_, group_coefficients_;
    simd::SparseSum<T> sum_;
    bool maps_each_entry_;
};

// Counting votes can't share columns between classes, and reads every class's bit masks.
bool votes_pay(const Coefficients& matrix, std::uint64_t n_entries) {
    std::uint64_t n_shared = 0;
    for (const double value : matrix.term.shared) n_shared += value != 0;
    return matrix.n_classes * std::max<std::uint64_t>(matrix.n_words(), n_shared) <= 2 * n_entries;
}

}  // namespace

template <class T>
ECOC_SETUP std::unique_ptr<CompiledTerm<T>> CompiledTerm<T>::create(const Term& term,
                                                                    std::size_t n_classes,
                                                                    std::size_t n_columns) {
    const Coefficients matrix{term, n_classes, n_columns};
    const std::uint64_t n_entries = term.columns.size() + term.shared.size();
    if (const double unit = votes_pay(matrix, n_entries) ? vote_unit(term, n_columns) : 0)
        return std::make_unique<VoteTerm<T>>(matrix, unit);
    // A sparse entry costs about three dense ones.
    if (std::uint64_t(n_classes) * n_columns <= 3 * n_entries)
        return std::make_unique<DenseTerm<T>>(matrix);
    return std::make_unique<SparseTerm<T>>(matrix);
}

template class CompiledTerm<float>;
template class CompiledTerm<double>;

}  // namespace ecoc::detail
