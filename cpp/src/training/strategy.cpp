#include "ecoc/strategy.hpp"

#include <utility>

#include "base/require.hpp"
#include "codes/registry.hpp"

namespace ecoc {

ECOCStrategy::ECOCStrategy(std::shared_ptr<const Encoder> encoder,
                           std::shared_ptr<const Decoder> decoder)
    : encoder_(std::move(encoder)), decoder_(std::move(decoder)) {}

ECOCStrategy::ECOCStrategy(const std::string& encoder, const std::string& decoder)
    : ECOCStrategy(is_auto(encoder) ? nullptr : create_encoder(encoder),
                   is_auto(decoder) ? nullptr : create_decoder(decoder)) {}

const Encoder& ECOCStrategy::encoder() const {
    require(encoder_ != nullptr, "the encoder \"auto\" depends on the rows; ask auto_encoder()");
    return *encoder_;
}

const Decoder& ECOCStrategy::decoder() const {
    require(decoder_ != nullptr, "the decoder \"auto\" depends on the code; ask auto_decoder()");
    return *decoder_;
}

}  // namespace ecoc
