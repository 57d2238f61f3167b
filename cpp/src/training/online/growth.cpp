#include "training/online/growth.hpp"

#include "base/require.hpp"

namespace ecoc {

ColumnOrigins column_origins(const std::string& encoder, const std::vector<std::int32_t>& classes) {
    if (encoder != "ovr" && encoder != "ovo")
        refuse("the code \"" + encoder +
               "\" can't grow to take a new class; only \"ovo\" and \"ovr\" can");
    const std::size_t K = classes.size();
    const auto n_old = std::size_t(
        std::count_if(classes.begin(), classes.end(), [](std::int32_t k) { return k >= 0; }));
    ColumnOrigins origins;
    const auto add = [&](std::size_t source, int sign) {
        origins.sources.push_back(source);
        origins.signs.push_back(std::int8_t(sign));
    };
    if (encoder == "ovr") {
        for (const std::int32_t k : classes) {
            const bool is_mirror = n_old == 2 && k == 1;  // two classes share one column
            add(k < 0 || is_mirror ? 0 : std::size_t(k), k < 0 ? 0 : is_mirror ? -1 : 1);
        }
        return origins;
    }
    require(K <= 500,
            "the code \"ovo\" can grow to 500 classes; for more, begin again with \"ovr\"");
    for (std::size_t a = 0, n_kept = 0; a < K; ++a)
        for (std::size_t b = a + 1; b < K; ++b) {
            const bool is_old = classes[a] >= 0 && classes[b] >= 0;
            add(is_old ? n_kept++ : 0, is_old);
        }
    return origins;
}

}  // namespace ecoc
