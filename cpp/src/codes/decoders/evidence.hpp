#pragma once

#include <vector>

#include "ecoc/decoder.hpp"

namespace ecoc::decoders {

/// For each class, the columns in which its entry isn't zero.
std::vector<std::vector<std::uint32_t>> own_columns(const Codebook& codebook);

/// Reads the margins of a row's own columns from evidence of either layout.
class MarginReader {
public:
    MarginReader(const Codebook& codebook, const Evidence& evidence);

    /// Where rows of class k keep column j, in which its entry isn't zero.
    std::size_t place(std::size_t k, std::size_t j) const;
    double at(std::size_t row, std::size_t place) const {
        return evidence_.margins[row * width_ + place];
    }

private:
    const Evidence& evidence_;
    std::size_t width_;
    std::vector<std::vector<std::uint32_t>> own_columns_;
};

/// How many rows each row stands for. Weights that average below 1 are taken as shares rather than
/// counts, and scaled up to average 1, so that priors don't outweigh them.
std::vector<double> row_counts(const Evidence& evidence);

}  // namespace ecoc::decoders
