#include "ecoc/code_matrix.hpp"

#include "base/in_order.hpp"
#include "base/require.hpp"
#include "ecoc/limits.hpp"

namespace ecoc {

CodeMatrix::CodeMatrix(std::size_t classes, std::size_t columns)
    : n_classes(classes), n_columns(columns) {
    if (classes > limits::max_classes || columns > limits::max_columns ||
        std::uint64_t(classes) * columns > limits::max_codebook_entries)
        refuse("a codebook of " + std::to_string(classes) + " classes and " +
               std::to_string(columns) + " columns is too large: the limits are " +
               std::to_string(limits::max_classes) + " classes, " +
               std::to_string(limits::max_columns) + " columns and " +
               std::to_string(limits::max_codebook_entries) +
               " entries. The random_dense encoder needs only about 10 ln K columns");
    entries.reserve(classes * columns);
    in_pieces(classes * columns, 1, [&](std::size_t, std::size_t last) { entries.resize(last); });
}

CodeMatrix::CodeMatrix(const CodeMatrix& other)
    : n_classes(other.n_classes), n_columns(other.n_columns) {
    entries.reserve(other.entries.size());
    in_pieces(other.entries.size(), 1, [&](std::size_t first, std::size_t last) {
        entries.insert(entries.end(), other.entries.data() + first, other.entries.data() + last);
    });
}

CodeMatrix CodeMatrix::select_columns(const std::vector<std::size_t>& columns) const {
    CodeMatrix selected(n_classes, columns.size());
    in_pieces(n_classes, columns.size(), [&](std::size_t first, std::size_t last) {
        for (std::size_t k = first; k < last; ++k)
            for (std::size_t j = 0; j < columns.size(); ++j)
                selected(k, j) = (*this)(k, columns[j]);
    });
    return selected;
}

}  // namespace ecoc
