#include "ecoc/strategy.hpp"

#include <utility>

#include "base/require.hpp"

namespace ecoc {

ECOCStrategy::ECOCStrategy(std::shared_ptr<const Encoder> encoder,
                           std::shared_ptr<const Decoder> decoder)
    : encoder_(std::move(encoder)), decoder_(std::move(decoder)) {
    require(encoder_ && decoder_, "a strategy needs an encoder and a decoder");
}

ECOCStrategy::ECOCStrategy(const std::string& encoder, const std::string& decoder)
    : ECOCStrategy(create_encoder(encoder), create_decoder(decoder)) {}

}  // namespace ecoc
