#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "ecoc/codebook.hpp"
#include "ecoc/options.hpp"
#include "ecoc/parallel.hpp"
#include "ecoc/plan.hpp"

namespace ecoc {

/// The learners' margins on labelled rows.
struct Evidence {
    std::vector<double> margins;        // n x L
    std::vector<std::int32_t> classes;  // n
    std::vector<double> weights;        // n, or empty for ones
    /// If not zero, a row holds only the margins of the columns in which its class's entry isn't
    /// zero, in order, and then zeros up to this width.
    std::size_t own_width = 0;

    /// Throws std::invalid_argument that names the row at fault.
    void validate(std::size_t n_classes, std::size_t n_columns) const;
};

/// Which rows a decoder learns from: none, the training rows, or rows that the learners never saw.
enum class EvidenceKind { none, training, held_out };

/// A part that all classes share changes no label, but keeps a class's scores from ranking rows.
/// This tells a trained model how to leave it out.
enum class ScoreKind {
    as_planned,
    /// Under one-vs-rest the largest margin wins, so each class's own margin is its score.
    margins,
    /// Only differences between the classes count, so the scores are centred on their mean.
    log_odds,
};

class Decoder {
public:
    virtual ~Decoder() = default;
    virtual std::string name() const = 0;
    virtual EvidenceKind evidence_kind() const { return EvidenceKind::none; }
    /// `evidence` may be null where evidence_kind() is none.
    virtual Plan plan(const Codebook& codebook, const Evidence* evidence,
                      const Control& control) const = 0;

    /// Throws what plan() would for a code that it can't take. Training asks before it starts.
    virtual void check(const Codebook&) const {}
    /// Whether training may save memory by passing evidence that has an `own_width`.
    virtual bool reads_only_own_columns() const { return false; }
    virtual ScoreKind score_kind() const { return ScoreKind::as_planned; }
};

/// The positive t for which softmax(t * scores) has the least log loss on held-out rows. Where
/// none of the n rows is wrong, each counts as wrong by a share of 1 / (n + 2), so t stays finite.
double fit_inverse_temperature(const Plan& plan, const Evidence& held_out, const Control& control);

using DecoderFactory = std::function<std::shared_ptr<const Decoder>(const Options&)>;

// Names and errors are as for encoders.
std::vector<std::string> decoder_names();
void register_decoder(const std::string& name, DecoderFactory factory);
std::shared_ptr<const Decoder> create_decoder(const std::string& name, const Options& options = {});

}  // namespace ecoc
