// Takes rows from input to result a tile at a time, so that nothing grows with the batch.
#include "runtime/engine/engine.hpp"

#include "runtime/engine/decode_stage.hpp"
#include "runtime/engine/input_stage.hpp"
#include "runtime/engine/output_stage.hpp"
#include "runtime/engine/report_stage.hpp"
#include "runtime/engine/tournament.hpp"

namespace ecoc::detail {
namespace {

template <class T>
class TypedEngine final : public Engine {
public:
    ECOC_SETUP explicit TypedEngine(Model&& model)
        : Engine(std::move(model)),
          n_classes_(model_.n_classes()),
          output_(model_, layout_),
          decode_(model_.plan, layout_),
          report_(model_, layout_),
          outputs_(layout_.reserve<T>(padded(model_.weights.n_outputs) * kernels_.tile_rows)) {
        const bool is_plain = output_.is_plain() && model_.costs.empty();
        if (is_plain) tournament_ = Tournament<T>::create(model_.plan, output_.affine(), layout_);
        has_short_path_ = is_plain && !tournament_;
    }

    void run(const Rows& rows, std::size_t begin, std::size_t end, const Results& results,
             std::size_t origin, Scratch scratch) const override {
        const std::size_t width = kernels_.tile_rows;
        T* outputs = outputs_.in(scratch);
        const bool plays = tournament_ && results.classes && !results.outputs &&
                           !rows.is_sparse() && report_.is_idle(results);
        for (std::size_t first = begin; first < end; first += width) {
            const std::size_t stop = std::min(first + width, end);
            if (rows.is_sparse())
                for (std::size_t row = first; row < stop; ++row) rows.check_sparse_row(row);
            if (!plays && stop - first == width && output_.tile(rows, first, scratch, outputs) &&
                finish<Layout::tile>(first - origin, results, scratch))
                continue;
            // Also after a tile has failed, to find the row at fault.
            for (std::size_t row = first; row < stop; ++row) {
                if (plays) {
                    std::int32_t& winner = results.classes[row - origin];
                    winner = tournament_->winner(output_.read(rows, row, scratch), scratch);
                    if (winner != Tournament<T>::undecided) {
                        n_tournament_rows.fetch_add(1, std::memory_order_relaxed);
                        continue;
                    }
                }
                if (!output_.row(rows, row, scratch, outputs) ||
                    !finish<Layout::row>(row - origin, results, scratch))
                    throw NonFiniteRow(row);
            }
        }
    }

    std::int32_t predict_one(const float* row, Scratch scratch) const override {
        return predict_row(row, scratch);
    }
    std::int32_t predict_one(const double* row, Scratch scratch) const override {
        return predict_row(row, scratch);
    }

private:
    template <class Input>
    std::int32_t predict_row(const Input* row, Scratch scratch) const {
        std::int32_t best = 0;
        if constexpr (std::is_same_v<Input, T>) {
            T* outputs = outputs_.in(scratch);
            if (has_short_path_ && output_.plain_row(row, outputs) &&
                kernels_.best_row(decode_.template scores<Layout::row>(outputs, scratch, true),
                                  n_classes_, &best))
                return best;
        }
        Results results;
        results.classes = &best;
        run(Rows::dense(row, 1, model_.n_features), 0, 1, results, 0, scratch);
        return best;
    }

    template <Layout layout>
    bool finish(std::size_t first, const Results& results, Scratch scratch) const {
        const std::size_t width = layout == Layout::tile ? kernels_.tile_rows : 1;
        const T* outputs = outputs_.in(scratch);
        if (results.outputs)
            for (std::size_t r = 0; r < width; ++r)
                write_row(results.outputs, first + r, outputs + r, width, model_.weights.n_outputs);
        if (!results.classes && !results.scores && !results.probabilities && !results.top)
            return true;

        const bool winner_only = report_.is_idle(results);
        const T* scores = decode_.template scores<layout>(outputs, scratch, winner_only);
        const auto find_best = layout == Layout::tile ? kernels_.best_tile : kernels_.best_row;
        if (winner_only) return find_best(scores, n_classes_, results.classes + first);

        std::int32_t best[simd::max_tile_rows];
        bool finite = find_best(scores, n_classes_, best);
        for (std::size_t r = 0; finite && r < width; ++r)
            finite = report_.report(scores + r, width, best[r], first + r, results, scratch);
        return finite;
    }

    const simd::Kernels<T>& kernels_ = simd::kernels_for<T>();
    std::size_t n_classes_;
    OutputStage<T> output_;
    DecodeStage<T> decode_;
    ReportStage<T> report_;
    Buffer<T> outputs_;
    std::unique_ptr<Tournament<T>> tournament_;
    bool has_short_path_;
};

}  // namespace

ECOC_SETUP std::shared_ptr<const Engine> Engine::create(Model&& model) {
    if (!model.input.is_identity()) return with_input_stage(std::move(model));
    if (model.weights.precision == Precision::float64)
        return std::make_shared<TypedEngine<double>>(std::move(model));
    return std::make_shared<TypedEngine<float>>(std::move(model));
}

}  // namespace ecoc::detail
