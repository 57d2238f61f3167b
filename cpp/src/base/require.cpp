#include "base/require.hpp"

namespace ecoc {

void refuse(const std::string& reason) { throw std::invalid_argument(reason); }

}  // namespace ecoc
