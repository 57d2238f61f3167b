#include "learners/online/diagonal_columns.hpp"

#include <cmath>
#include <numeric>

#include "base/in_order.hpp"
#include "base/memory.hpp"
#include "learners/online/online_kernels.hpp"
#include "simd/dispatch.hpp"

namespace ecoc::learners {
namespace {

constexpr std::size_t most_lanes_a_task = 128;
// Common features can stand in for the intercept, so its curvature is far less than the diagonal's.
constexpr double intercept_share = 0.1;

// The inputs that a lesson reads, ready to be changed.
struct Lanes {
    std::vector<float*> weights, variances;  // of each input
    std::vector<std::size_t> columns;        // of each lane

    void learn(const Lesson& lesson, std::size_t first, std::size_t count, Worker& worker) const {
        static const OnlineKernels& kernels = simd::active_table<OnlineKernels>();
        float outputs[most_lanes_a_task];
        for (const Lesson::Row& row : lesson.rows) {
            worker.checkpoint();
            kernels.multiply(weights.data(), &lesson.inputs[row.first], &lesson.values[row.first],
                             row.end - row.first, first, count, outputs);
            const std::int8_t* sides = lesson.sides(row);
            for (std::size_t lane = first; lane < first + count; ++lane) {
                const double margin = float(sides[columns[lane]]) * outputs[lane - first];
                if (!lesson.is_taught_by(margin)) continue;
                if (const double cost = lesson.cost(row, columns[lane]); cost != 0)
                    update(lesson, row, lane, margin, cost);
            }
        }
    }

    // Each variance becomes what it would be on the diagonal of the whole update. That shrinks too
    // slowly to protect fitted weights of dense rows, which get the Hessian's own diagonal.
    void update(const Lesson& lesson, const Lesson::Row& row, std::size_t lane, double margin,
                double cost) const {
        double variance = 0;
        for (std::size_t p = row.first; p < row.end; ++p)
            variance += variances[lesson.inputs[p]][lane] * lesson.values[p] * lesson.values[p];
        const auto [length, curvature] = lesson.step(margin, variance, std::abs(cost));
        const double signed_length = cost > 0 ? length : -length;
        for (std::size_t p = row.first; p < row.end; ++p) {
            float& own = variances[lesson.inputs[p]][lane];
            const double gain = own * lesson.values[p], part = gain * lesson.values[p];
            weights[lesson.inputs[p]][lane] += float(signed_length * gain);
            const double rest =
                lesson.recalls_dense_rows() ? 1 : 1 + curvature * std::max(0.0, variance - part);
            const double added = curvature * part * (p == row.first ? intercept_share : 1);
            own = float(own * rest / (rest + added));
        }
    }
};

}  // namespace

DiagonalColumns::DiagonalColumns(std::size_t n_columns, const Scaling& scaling,
                                 const Weights& weights)
    : inputs_(scaling.mean.size() + 1), lanes_(n_columns), scaling_(scaling) {
    std::iota(lanes_.begin(), lanes_.end(), 0u);
    if (!weights.has_values()) return;
    require_room(inputs_.size());
    std::copy(weights.bias.begin(), weights.bias.end(), changed(0).weights.begin());
    in_order(weights.n_inputs, host_control(), [&](std::size_t i) {
        Input* input = nullptr;
        weights.for_each_of_input(i, [&](std::size_t j, double weight) {
            if (weight != 0) (input ? input : input = &changed(i + 1))->weights[j] = float(weight);
        });
    });
}

DiagonalColumns::DiagonalColumns(file::Reader& in, std::size_t n_columns, const Scaling& scaling)
    : inputs_(scaling.mean.size() + 1), scaling_(scaling) {
    in.get(lanes_);
    std::vector<std::uint32_t> every(n_columns);
    std::iota(every.begin(), every.end(), 0u);
    std::vector<std::uint32_t> sorted = lanes_;
    std::sort(sorted.begin(), sorted.end());
    expect_sound(sorted == every);
    for (auto& held : inputs_) {
        Input input;
        getting(in)(input.weights, input.variances);
        expect_sound(input.weights.size() == input.variances.size() &&
                     input.weights.size() <= n_columns);
        if (!input.weights.empty()) held = std::make_shared<Input>(std::move(input));
    }
}

void DiagonalColumns::write(file::Writer& out) const {
    out.put(lanes_);
    const Input none;
    for (const auto& held : inputs_) {
        const Input& input = held ? *held : none;
        putting(out)(input.weights, input.variances);
    }
}

DiagonalColumns::Input& DiagonalColumns::changed(std::size_t i) {
    const auto input = std::make_shared<Input>();
    const auto fill = [&](std::vector<float> Input::* field, float fresh) {
        std::vector<float>& values = *input.*field;
        values.reserve(lanes_.size());
        if (inputs_[i]) values = *inputs_[i].*field;
        values.resize(lanes_.size(), fresh);
    };
    fill(&Input::weights, 0);
    fill(&Input::variances, 1);
    inputs_[i] = input;
    return *input;
}

void DiagonalColumns::require_room(std::size_t n_inputs) const {
    require_memory(double(n_inputs) * (8 * double(lanes_.size()) + 128),
                   "learning " + std::to_string(lanes_.size()) + " columns of " +
                       std::to_string(n_inputs - 1) + " features chunk by chunk",
                   "use a shorter code or fewer features, or train on all the rows at once");
}

void DiagonalColumns::regroup(const std::vector<std::size_t>& sources,
                              const std::vector<std::int8_t>& signs) {
    const std::vector<std::uint32_t> old = std::move(lanes_);
    auto next = std::uint32_t(old.size());
    lanes_.assign(sources.size(), 0);
    for (std::size_t j = 0; j < sources.size(); ++j)
        lanes_[j] = signs[j] > 0 ? old[sources[j]] : next++;
    for (std::size_t j = 0; j < sources.size(); ++j)
        for (std::size_t i = 0; signs[j] < 0 && i < inputs_.size(); ++i) {
            if (!inputs_[i]) continue;
            Input& input = changed(i);
            input.weights[lanes_[j]] = -input.weights[old[sources[j]]];
            input.variances[lanes_[j]] = input.variances[old[sources[j]]];
        }
}

void DiagonalColumns::widen(const std::vector<std::size_t>& places, std::size_t n_features) {
    std::vector<std::shared_ptr<const Input>> inputs(n_features + 1);
    Scaling scaling{std::vector<double>(n_features), std::vector<double>(n_features, 1.0)};
    inputs[0] = std::move(inputs_[0]);
    for (std::size_t i = 0; i < places.size(); ++i) {
        inputs[places[i] + 1] = std::move(inputs_[i + 1]);
        scaling.mean[places[i]] = scaling_.mean[i];
        scaling.scale[places[i]] = scaling_.scale[i];
    }
    inputs_ = std::move(inputs);
    scaling_ = std::move(scaling);
}

void DiagonalColumns::rescale(const Scaling& scaling, bool has_intercept) {
    Input* intercepts = nullptr;
    for (std::size_t i = 0; i < scaling.mean.size(); ++i) {
        const Rescaling change{scaling.scale[i] / scaling_.scale[i]};
        const double shift = (scaling.mean[i] - scaling_.mean[i]) / scaling.scale[i];
        if (!inputs_[i + 1] || (change.ratio == 1 && shift == 0)) continue;
        if (!intercepts) intercepts = &changed(0);
        Input& input = changed(i + 1);
        for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
            const double weight = input.weights[lane] * change.ratio;
            const double curvature = 1 / double(input.variances[lane]);
            if (has_intercept) intercepts->weights[lane] += float(weight * shift);
            const double squares = change.ratio * change.ratio;
            const double next = (curvature - 1) / squares + 1;
            input.weights[lane] = float(weight * (curvature / squares) / next);
            input.variances[lane] = float(1 / next);
        }
    }
    scaling_ = scaling;
}

void DiagonalColumns::loosen(const std::vector<std::size_t>& columns, double share) {
    if (columns.empty()) return;
    require_room(std::size_t(std::count_if(inputs_.begin(), inputs_.end(),
                                           [](const auto& input) { return input != nullptr; })));
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
        if (!inputs_[i]) continue;
        std::vector<float>& variances = changed(i).variances;
        for (const std::size_t j : columns) {
            float& variance = variances[lanes_[j]];
            variance = float(loosened(variance, share));
        }
    }
}

void DiagonalColumns::learn(const Lesson& lesson, const Control& control) {
    std::vector<std::uint8_t> is_read(inputs_.size());
    for (const std::uint32_t i : lesson.inputs) is_read[i] = 1;
    require_room(std::size_t(std::count(is_read.begin(), is_read.end(), 1)));
    Lanes lanes{std::vector<float*>(inputs_.size()), std::vector<float*>(inputs_.size()),
                std::vector<std::size_t>(lanes_.size())};
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
        if (!is_read[i]) continue;
        Input& input = changed(i);
        lanes.weights[i] = input.weights.data();
        lanes.variances[i] = input.variances.data();
    }
    const std::size_t L = lanes_.size();
    for (std::size_t j = 0; j < L; ++j) lanes.columns[lanes_[j]] = j;
    parallel_for((L - 1) / most_lanes_a_task + 1, control, [&](std::size_t task, Worker& worker) {
        const std::size_t first = task * most_lanes_a_task;
        lanes.learn(lesson, first, std::min(most_lanes_a_task, L - first), worker);
    });
}

std::vector<double> DiagonalColumns::weights(std::size_t first, std::size_t count) const {
    const std::size_t n = inputs_.size();
    std::vector<double> all(count * n);
    for (std::size_t i = 0; i < n; ++i)
        for (std::size_t j = 0; inputs_[i] && j < count; ++j)
            if (const std::size_t lane = lanes_[first + j]; lane < inputs_[i]->weights.size())
                all[j * n + i] = inputs_[i]->weights[lane];
    return all;
}

}  // namespace ecoc::learners
