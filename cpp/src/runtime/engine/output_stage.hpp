#pragma once

#include <cmath>
#include <optional>

#include "base/require.hpp"
#include "ecoc/model.hpp"
#include "ecoc/rows.hpp"
#include "runtime/engine/int8_stage.hpp"
#include "runtime/engine/scratch.hpp"

namespace ecoc::detail {

/// Input rows to the model's outputs, through its RBF map if it has one. Functions return false
/// for an input that isn't finite, or is so large that an output might overflow.
template <class T>
class OutputStage {
public:
    ECOC_SETUP OutputStage(const Model& model, ScratchLayout& layout)
        : n_features_(model.n_features),
          n_outputs_(model.weights.n_outputs),
          bias_(padded_copy<T>(model.weights.bias)),
          affine_{static_cast<const T*>(model.weights.values.get()), bias_.data(),
                  model.weights.n_inputs, n_outputs_, n_outputs_} {
        if (model.weights.precision == Precision::int8)
            int8_.emplace(model.weights, layout);
        else if (affine_.weights)
            align_small_weights();
        if (model.kernel) prepare_rbf(*model.kernel, layout);
        const std::size_t n_inputs = n_features_ + has_rbf();
        tiles_inputs_ = affine_.weights && !int8_ && n_inputs <= most_tiled_inputs;
        const std::size_t n_tiled = tiles_inputs_ ? n_inputs : 0;
        staged_stride_ = padded(std::max(n_tiled, n_outputs_));
        staged_ = layout.reserve<T>(staged_stride_ * kernels_.tile_rows);
        input_tile_ = layout.reserve<T>(n_tiled * kernels_.tile_rows);
        input_row_ = layout.reserve<T>(padded(n_inputs));
    }

    const simd::Affine<T>& affine() const { return affine_; }

    /// Whether the outputs are just real weights times the features.
    bool is_plain() const { return affine_.weights && !int8_ && !has_rbf(); }

    /// The row in this precision: in place, or else converted into scratch space.
    const T* read(const Rows& rows, std::size_t row, Scratch scratch) const {
        if (is_native(rows))
            return static_cast<const T*>(rows.values) + std::ptrdiff_t(row) * rows.row_stride;
        rows.read_row(row, input_row_.in(scratch));
        return input_row_.in(scratch);
    }

    bool plain_row(const T* values, T* out) const {
        kernels_.affine_row(affine_, values, out);
        return is_tame(out[0]);
    }

    bool row(const Rows& rows, std::size_t row, Scratch scratch, T* out) const {
        if constexpr (std::is_same_v<T, float>)
            if (int8_) return int8_->row(rows, row, scratch, out);
        if (!affine_.weights) {
            rows.read_row(row, out);
            std::fill(out + n_outputs_, out + padded(n_outputs_), T(0));
            return std::all_of(out, out + n_outputs_, [](T value) { return is_finite(value); });
        }
        if (has_rbf()) {
            T* similarities = similarities_.in(scratch);
            if (!stage_for_rbf(rows, row, input_row_.in(scratch))) return false;
            kernels_.affine_row(distances_, input_row_.in(scratch), similarities);
            kernels_.map_row(exponential_, similarities, similarities);
            return plain_row(similarities, out);
        }
        if (stays_sparse(rows)) return sparse_row(rows, row, out);
        return plain_row(read(rows, row, scratch), out);
    }

    /// A whole tile of rows from `first` on.
    bool tile(const Rows& rows, std::size_t first, Scratch scratch, T* out) const {
        if constexpr (std::is_same_v<T, float>)
            if (int8_ && !rows.is_sparse()) return int8_->tile(rows, first, scratch, out);
        const std::size_t width = kernels_.tile_rows;
        T* staged = staged_.in(scratch);
        if (!tiles_inputs_ || stays_sparse(rows)) {
            for (std::size_t r = 0; r < width; ++r)
                if (!row(rows, first + r, scratch, staged + r * staged_stride_)) return false;
            kernels_.transpose(staged, std::ptrdiff_t(staged_stride_), n_outputs_, out);
            return true;
        }

        T* inputs = input_tile_.in(scratch);
        const T* upcoming = inputs;
        if (is_native(rows) && !has_rbf()) {
            const T* values = read(rows, first, scratch);
            kernels_.transpose(values, rows.row_stride, n_features_, inputs);
            if (rows.row_stride == std::ptrdiff_t(n_features_) && first + 3 * width <= rows.n_rows)
                upcoming = values + 2 * width * n_features_;
        } else {
            for (std::size_t r = 0; r < width; ++r) {
                if (!has_rbf())
                    rows.read_row(first + r, staged + r * staged_stride_);
                else if (!stage_for_rbf(rows, first + r, staged + r * staged_stride_))
                    return false;
            }
            kernels_.transpose(staged, std::ptrdiff_t(staged_stride_), n_features_ + has_rbf(),
                               inputs);
        }
        if (has_rbf()) {
            T* similarities = similarities_.in(scratch);
            kernels_.affine_tile(distances_, inputs, similarities, inputs);
            kernels_.map_tile(exponential_, similarities, similarities);
            upcoming = inputs = similarities;
        }
        kernels_.affine_tile(affine_, inputs, out, upcoming);
        int n_tame = 0;
        for (std::size_t r = 0; r < width; ++r) n_tame += is_tame(out[r]);
        return n_tame == int(width);
    }

private:
    static constexpr std::size_t most_tiled_inputs = 16384;
    static constexpr std::size_t most_copied_weights = 16384;
    // Up to this width, CSR rows are faster written out in full.
    static constexpr std::size_t most_densified_features = 128;

    // A NaN or infinite input reaches every output, even through a weight of zero, so one output
    // stands for all the inputs. The bound leaves room for the other outputs to be larger.
    static bool is_tame(T output) { return std::abs(output) < T(sizeof(T) == 4 ? 1e30 : 1e290); }

    static bool is_native(const Rows& rows) {
        return !rows.is_sparse() && rows.scalar == scalar_of<T>() && rows.feature_stride == 1;
    }
    bool has_rbf() const { return !rbf_scale_.empty(); }
    bool stays_sparse(const Rows& rows) const {
        return rows.is_sparse() && !has_rbf() && n_features_ > most_densified_features;
    }

    // A single row waits twice as long for a vector of weights that straddles two cache lines.
    ECOC_SETUP void align_small_weights() {
        const std::size_t stride = round_up(n_outputs_, simd::max_lanes),
                          n = affine_.n_inputs * stride;
        if (n > most_copied_weights) return;
        aligned_weights_.resize(n + cache_line);
        void* start = aligned_weights_.data();
        std::size_t space = cache_line;
        T* copy = static_cast<T*>(std::align(cache_line, 1, start, space));
        for (std::size_t i = 0; i < affine_.n_inputs; ++i)
            std::copy_n(affine_.weights + i * n_outputs_, n_outputs_, copy + i * stride);
        affine_.weights = copy;
        affine_.stride = stride;
    }

    bool sparse_row(const Rows& rows, std::size_t row, T* out) const {
        constexpr std::size_t capacity = 64;
        std::size_t inputs[capacity], n = 0;
        T values[capacity];
        std::copy_n(bias_.data(), padded(n_outputs_), out);
        rows.for_each_entry(row, [&](std::size_t input, double value) {
            inputs[n] = input;
            values[n] = T(value);
            if (++n < capacity) return;
            kernels_.add_sparse_row(affine_, inputs, values, n, out);
            n = 0;
        });
        if (n > 0) kernels_.add_sparse_row(affine_, inputs, values, n, out);
        return is_tame(out[0]);
    }

    // -|u - l|^2 = 2 l . u - |u|^2 - |l|^2 is an affine function of u with |u|^2 appended.
    ECOC_SETUP void prepare_rbf(const RbfMap& rbf, ScratchLayout& layout) {
        const std::size_t d = n_features_, m = affine_.n_inputs;
        rbf_offset_ = padded_copy<T>(rbf.offset);
        rbf_scale_ = padded_copy<T>(rbf.scale);
        landmarks_.resize((d + 1) * m + simd::max_lanes);
        landmark_bias_.resize(padded(m));
        for (std::size_t l = 0; l < m; ++l) {
            double norm = 0;
            for (std::size_t i = 0; i < d; ++i) {
                const double value = rbf.landmarks[l * d + i];
                landmarks_[i * m + l] = T(2 * value);
                norm += value * value;
            }
            landmarks_[d * m + l] = -1;
            landmark_bias_[l] = T(-norm);
        }
        distances_ = {landmarks_.data(), landmark_bias_.data(), d + 1, m, m};
        exponential_ = {Map::exp, nullptr, nullptr, m};
        similarities_ = layout.reserve<T>(padded(m) * kernels_.tile_rows);
    }

    bool stage_for_rbf(const Rows& rows, std::size_t row, T* u) const {
        rows.read_row(row, u);
        for (std::size_t i = 0; i < n_features_; ++i)
            u[i] = (u[i] - rbf_offset_[i]) * rbf_scale_[i];
        u[n_features_] = kernels_.dot(u, u, n_features_);
        return is_tame(u[n_features_]);
    }

    const simd::Kernels<T>& kernels_ = simd::kernels_for<T>();
    std::size_t n_features_, n_outputs_;
    std::vector<T> bias_, aligned_weights_;
    simd::Affine<T> affine_;
    std::optional<Int8Stage> int8_;

    std::vector<T> rbf_offset_, rbf_scale_, landmarks_, landmark_bias_;
    simd::Affine<T> distances_{};
    simd::Mapping<T> exponential_{};

    bool tiles_inputs_;
    std::size_t staged_stride_;
    Buffer<T> staged_, input_tile_, input_row_, similarities_;
};

}  // namespace ecoc::detail
