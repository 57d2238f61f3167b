#pragma once

#include <memory>
#include <string>

#include "ecoc/decoder.hpp"
#include "ecoc/encoder.hpp"

namespace ecoc {

/// How classes become binary problems, and how their margins become a class again. A part that is
/// null, or is named "auto", is left for a machine to choose; see automatic.hpp.
class ECOCStrategy {
public:
    ECOCStrategy() = default;
    ECOCStrategy(std::shared_ptr<const Encoder> encoder, std::shared_ptr<const Decoder> decoder);
    /// Registered names, with default options.
    ECOCStrategy(const std::string& encoder, const std::string& decoder);

    // These two throw std::invalid_argument for a part that is still to be chosen.
    const Encoder& encoder() const;
    const Decoder& decoder() const;

private:
    friend class Budget;
    friend class LinearMulticlassMachine;
    friend class Trainer;

    std::shared_ptr<const Encoder> encoder_;
    std::shared_ptr<const Decoder> decoder_;
};

}  // namespace ecoc
