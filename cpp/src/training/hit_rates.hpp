#pragma once

#include <vector>

#include "ecoc/decoder.hpp"

namespace ecoc {

/// How often a decoder's scores for held-out rows pick the right class.
class HitRates {
public:
    HitRates(const Evidence& scores, std::size_t n_classes);

    /// Whether a rival could show a clear gain on these rows, and that it loses no class.
    bool can_be_beaten() const;
    bool clearly_beats(const HitRates& other) const;

private:
    double least_clear_gain() const;

    std::vector<double> recalls_;  // by class; negative for one without rows
    double accuracy_ = 0;
    std::size_t n_rows_;
};

}  // namespace ecoc
