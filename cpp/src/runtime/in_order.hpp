#pragma once

#include <algorithm>

#include "ecoc/code_matrix.hpp"
#include "ecoc/parallel.hpp"

namespace ecoc {

/// A plain loop over step(0) .. step(count - 1) that answers Ctrl-C between steps.
template <class Step>
void in_order(std::size_t count, const Control& control, Step step) {
    parallel_for(1, control, [&](std::size_t, Worker& worker) {
        for (std::size_t i = 0; i < count; ++i) {
            worker.checkpoint();
            step(i);
        }
    });
}

/// A code can take a gigabyte, which is too long to copy without answering Ctrl-C.
inline CodeMatrix copy_of(const CodeMatrix& code, const Control& control) {
    constexpr std::size_t piece = std::size_t{1} << 20;
    const std::size_t size = code.entries.size();
    CodeMatrix copy;
    copy.n_classes = code.n_classes;
    copy.n_columns = code.n_columns;
    copy.entries.reserve(size);
    in_order((size + piece - 1) / piece, control, [&](std::size_t i) {
        const std::int8_t* first = code.entries.data() + i * piece;
        copy.entries.insert(copy.entries.end(), first, first + std::min(piece, size - i * piece));
    });
    return copy;
}

}  // namespace ecoc
