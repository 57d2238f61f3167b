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
    /// Whether, under one-vs-rest, a score is a multiple of the class's margin plus something that
    /// all classes share. A trained model then scores by the margin alone, which ranks rows.
    virtual bool follows_margins() const { return false; }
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
