#include "runtime/engine/coordinates.hpp"

namespace ecoc::detail {

template <class T>
ECOC_SETUP Coordinates<T>::Coordinates(const RbfMap& rbf, ScratchLayout& layout)
    : n_dimensions_(rbf.n_dimensions()),
      projection_(rbf.is_projected() ? OutputStage<T>::create(rbf.projection, {}, layout)
                                     : nullptr),
      offset_(padded_copy<T>(rbf.offset)),
      scale_(padded_copy<T>(rbf.scale)),
      ones_(n_dimensions_ + simd::max_lanes, T(1)) {
    const std::size_t n = n_dimensions_ + simd::max_lanes;
    const std::size_t room = n_dimensions_ <= most_tiled_inputs ? tile_length<T>(n) : padded(n);
    spare_ = layout.reserve<T>(room);
    arranged_ = layout.reserve<T>(room);
}

template <class T>
const T* Coordinates<T>::of(const Batch<T>& batch, const RowReader<T>& reader) const {
    const simd::Layout<T>& layout = batch.layout;
    const std::size_t n = n_dimensions_;
    T *spare = spare_.in(batch.scratch), *u = arranged_.in(batch.scratch);
    if (projection_) {
        if (!projection_->run(batch, u)) return nullptr;
    } else {
        const simd::Samples<T> samples = reader.read(batch);
        const T *offset = offset_.data(), *scale = scale_.data();
        for (std::size_t r = 0; r < samples.n; ++r) {
            const T* x = samples.values + std::ptrdiff_t(r) * samples.stride;
            for (std::size_t i = 0; i < n; ++i) spare[r * n + i] = (x[i] - offset[i]) * scale[i];
        }
        layout.arrange({spare, std::ptrdiff_t(n), samples.n}, n, u);
    }
    static constexpr T zeros[simd::max_lanes] = {};
    T* square = u + n * layout.width;
    layout.map({Map::square, nullptr, nullptr, n}, u, spare);
    layout.affine({ones_.data(), zeros, n, 1, 1}, spare, square, {spare, 0});
    return are_tame(square, batch.n) ? u : nullptr;
}

template class Coordinates<float>;
template class Coordinates<double>;

}  // namespace ecoc::detail
