// The inverse Hessian is kept as U D U', with U unit upper triangular, and is updated by Bierman's
// method. Unlike the matrix itself, that form stays positive definite on features of any scale.
#include "learners/online/full_columns.hpp"

#include <cmath>

#include "base/memory.hpp"
#include "learners/common/vectors.hpp"
#include "learners/online/online_kernels.hpp"

namespace ecoc::learners {
namespace {

const OnlineKernels& kernels() {
    static const OnlineKernels& active = simd::active_table<OnlineKernels>();
    return active;
}

}  // namespace

struct FullColumns::Column {
    Scaling scaling;
    Vector weights, diagonal;
    Vector upper;  // U above its diagonal, column by column

    explicit Column(const Scaling& first_scaling)
        : scaling(first_scaling),
          weights(scaling.mean.size() + 1),
          diagonal(size(), 1.0),
          upper(size() * (size() - 1) / 2) {}

    template <class Self, class Visit>
    static void for_each_field(Self& self, Visit visit) {
        visit(self.scaling.mean, self.scaling.scale, self.weights, self.diagonal, self.upper);
    }

    std::size_t size() const { return weights.size(); }
    static std::size_t start_of(std::size_t i) { return (i * i - i) / 2; }

    double project(const double* x, Vector& image) const {
        return kernels().project(upper.data(), diagonal.data(), x, size(), image.data());
    }

    /// Adds length * inverse(H) x to the weights, and then curvature * x x' to H.
    void update(const Vector& image, double length, double curvature, Vector& direction) {
        direction.resize(size() + most_lanes);
        kernels().add_curvature(upper.data(), diagonal.data(), image.data(), curvature, size(),
                                direction.data());
        add_multiple(length, direction, weights);
    }

    void rescale(const Scaling& next, bool has_intercept, Worker& worker) {
        const std::size_t n = size();
        Vector ratios(n, 1.0), shifts(n), image(n), direction;
        for (std::size_t i = 1; i < n; ++i) {
            const bool has_varied = weights[i] != 0 || diagonal[i] != 1;
            if (has_varied) ratios[i] = next.scale[i - 1] / scaling.scale[i - 1];
            if (has_intercept)
                shifts[i] = (next.mean[i - 1] - scaling.mean[i - 1]) / next.scale[i - 1];
        }
        for (std::size_t i = 1; i < n; ++i) {
            double* column = upper.data() + start_of(i);
            for (std::size_t above = 0; above < i; ++above)
                column[above] *= ratios[above] / ratios[i];
            column[0] += shifts[i] + vector_kernels().dot(column, shifts.data(), i);
            diagonal[i] *= ratios[i] * ratios[i];
            weights[i] *= ratios[i];
            weights[0] += shifts[i] * weights[i];
        }
        // A penalty is a row with one input, which pulls that weight towards zero.
        for (std::size_t i = 1; i < n; ++i) {
            if (ratios[i] == 1) continue;
            worker.checkpoint();
            Vector unit(n);
            unit[i] = 1;
            const double penalty = Rescaling{ratios[i]}.penalty(),
                         total = 1 + penalty * project(unit.data(), image);
            if (total > 1e-9) update(image, -penalty * weights[i] / total, penalty, direction);
        }
        scaling = next;
    }
};

double FullColumns::n_bytes(std::size_t n_columns, std::size_t n_features) {
    return double(n_columns) * (4 * (double(n_features) + 5) * (double(n_features) + 5) + 200);
}

FullColumns::FullColumns(std::size_t n_columns, const Scaling& scaling, const Weights& weights)
    : columns_(n_columns, std::make_shared<Column>(scaling)), scaling_(scaling) {
    for (std::size_t j = 0; j < n_columns && weights.has_values(); ++j) {
        const auto column = std::make_shared<Column>(scaling);
        column->weights[0] = weights.bias[j];
        for (std::size_t i = 0; i < weights.n_inputs; ++i)
            column->weights[i + 1] = weights.trained_values()[i * n_columns + j];
        columns_[j] = column;
    }
}

FullColumns::FullColumns(file::Reader& in, std::size_t n_columns, const Scaling& scaling)
    : scaling_(scaling), has_intercept_(in.get<std::uint8_t>() != 0) {
    const std::size_t d = scaling.mean.size();
    for (std::size_t j = 0; j < n_columns; ++j) {
        const auto column = std::make_shared<Column>(Scaling{});
        Column::for_each_field(*column, getting(in));
        expect_sound(column->scaling.mean.size() == d && column->scaling.scale.size() == d &&
                     column->size() == d + 1 && column->diagonal.size() == d + 1 &&
                     column->upper.size() == Column::start_of(d + 1));
        columns_.push_back(column);
    }
}

void FullColumns::write(file::Writer& out) const {
    out.put(std::uint8_t(has_intercept_));
    for (const auto& column : columns_) Column::for_each_field(*column, putting(out));
}

void FullColumns::regroup(const std::vector<std::size_t>& sources,
                          const std::vector<std::int8_t>& signs) {
    std::vector<std::shared_ptr<const Column>> next(sources.size(),
                                                    std::make_shared<Column>(scaling_));
    for (std::size_t j = 0; j < sources.size(); ++j) {
        if (signs[j] != 0) next[j] = columns_[sources[j]];
        if (signs[j] >= 0) continue;
        const auto negated = std::make_shared<Column>(*next[j]);
        for (double& weight : negated->weights) weight = -weight;
        next[j] = negated;
    }
    columns_ = std::move(next);
}

void FullColumns::rescale(const Scaling& scaling, bool has_intercept) {
    scaling_ = scaling;
    has_intercept_ = has_intercept;
}

void FullColumns::loosen(const std::vector<std::size_t>& columns, double share) {
    for (const std::size_t j : columns) {
        const auto column = std::make_shared<Column>(*columns_[j]);
        for (double& variance : column->diagonal) variance = loosened(variance, share);
        columns_[j] = column;
    }
}

void FullColumns::learn(const Lesson& lesson, const Control& control) {
    const std::size_t n = scaling_.mean.size() + 1;
    require_memory(n_bytes(columns_.size(), n),
                   "learning " + std::to_string(columns_.size()) + " columns chunk by chunk",
                   "use a shorter code, such as \"ovr\"");
    parallel_for(columns_.size(), control, [&](std::size_t j, Worker& worker) {
        std::shared_ptr<Column> own;
        const auto changed = [&]() -> Column& {
            if (!own) columns_[j] = own = std::make_shared<Column>(*columns_[j]);
            return *own;
        };
        Vector image, direction;
        for (const Lesson::Row& row : lesson.rows) {
            const double cost = lesson.cost(row, j), side = cost > 0 ? 1 : -1;
            if (cost == 0) continue;
            if (image.empty()) {
                image.resize(n);
                const Scaling& known = columns_[j]->scaling;
                if (known.mean != scaling_.mean || known.scale != scaling_.scale)
                    changed().rescale(scaling_, has_intercept_, worker);
            }
            const double* x = lesson.values.data() + row.first;
            const double margin = side * vector_kernels().dot(columns_[j]->weights.data(), x, n);
            if (!lesson.is_taught_by(margin)) continue;
            worker.checkpoint();
            const auto step = lesson.step(margin, columns_[j]->project(x, image), std::abs(cost));
            changed().update(image, side * step.length, step.curvature, direction);
        }
    });
}

Vector FullColumns::weights(std::size_t first, std::size_t count) const {
    Vector all;
    for (std::size_t j = first; j < first + count; ++j)
        all.insert(all.end(), columns_[j]->weights.begin(), columns_[j]->weights.end());
    return all;
}

const Scaling& FullColumns::scaling_of(std::size_t column) const {
    return columns_[column]->scaling;
}

}  // namespace ecoc::learners
