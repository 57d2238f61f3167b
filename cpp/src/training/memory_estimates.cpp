// What a job will need, so that one which is too large is refused before it begins.
#include <algorithm>
#include <string>

#include "base/memory.hpp"
#include "ecoc/limits.hpp"
#include "ecoc/machine.hpp"
#include "runtime/code_counts.hpp"

namespace ecoc {

// Of one column. Pruned one-vs-rest keeps about as many weights in all as the rows have values.
double LinearMulticlassMachine::kept_weights(const Size& size, std::size_t width) const {
    if (!learner_->is_linear()) return 0;
    if (!settings_.prunes || size.n_sparse_values == 0) return double(width);
    return std::min(double(width), 2 * double(size.n_sparse_values) / double(size.n_classes));
}

// `width` counts the features that the learners see.
void LinearMulticlassMachine::require_room(const Size& size, std::size_t width,
                                           std::size_t n_columns, double decoding_bytes) const {
    const double n_weights = learner_->is_linear() ? double(width) : 0;
    // The weights exist in the solver, in its result and in the model.
    double column_bytes = 24 * (kept_weights(size, width) + 1) + 256;
    if (const std::string code = strategy_.encoder().name();
        !settings_.keeps_code_sparse || (code != "ovr" && code != "ovo"))
        column_bytes += 3 * std::min(double(size.n_classes),
                                     double(limits::max_codebook_entries) / double(n_columns));
    constexpr double feature_bytes = 160;  // its summary and scaling, in a few copies of the model
    if (settings_.prunes)                  // a block of columns is whole until it is pruned
        decoding_bytes +=
            8 * std::min(n_weights * double(std::min<std::size_t>(n_columns, 48)), 0x1p27);
    const std::string shorter_code = "\"similarity\" or \"random_dense\" with a small n_columns";
    require_memory(
        double(n_columns) * column_bytes + n_weights * feature_bytes + decoding_bytes,
        "training " + std::to_string(n_columns) + " columns for " + std::to_string(size.n_classes) +
            " classes and " + std::to_string(width) + " features",
        n_columns > size.n_classes ? "use the encoder \"ovr\" (" + std::to_string(size.n_classes) +
                                         " columns), or " + shorter_code
                                   : "use the encoder " + shorter_code);
}

double LinearMulticlassMachine::decoding_bytes(const TrainingSet& data, std::size_t width,
                                               const CodeMatrix& code) const {
    const Decoder& decoder = strategy_.decoder();
    const EvidenceKind kind = decoder.evidence_kind();
    double bytes = 0;
    const bool trains_folds = settings_.decoding.probability || kind == EvidenceKind::held_out;
    if (trains_folds && learner_->is_linear())
        bytes += 8 * double(settings_.decoding.n_folds) * (kept_weights(data, width) + 1) *
                 double(code.n_columns);
    if (settings_.decoding.probability && settings_.decoding.challenger)
        return bytes + 16 * double(data.n_rows()) * double(code.n_columns);
    if (kind == EvidenceKind::none) return bytes;
    std::size_t row_margins = code.n_columns;
    if (decoder.reads_only_own_columns()) {
        const std::vector<std::size_t> supports = row_supports(code, host_control());
        row_margins = *std::max_element(supports.begin(), supports.end());
    }
    return bytes + 16 * double(data.n_rows()) * double(row_margins);
}

}  // namespace ecoc
